"""The front door for block maxima."""

from dataclasses import replace
from typing import Any

import numpy as np

from tailstats._base.durations import YEAR
from tailstats._base.estimate import Interval
from tailstats._base.text import format_number
from tailstats._base.types import Floats
from tailstats._diagnostics.clustering import Clustering
from tailstats._diagnostics.piles import read_pile
from tailstats._diagnostics.prepare import (
    check_bounds,
    check_codes,
    note_on_omitted,
    with_pile_read,
)
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._diagnostics.trends import note_on_trend
from tailstats._fitting.options import check_confidence_level
from tailstats._models.maxima.likelihood import Likelihood
from tailstats._models.maxima.model import MaximaModel
from tailstats._models.maxima.posterior import MaximaPosterior
from tailstats._models.maxima.profile import MaximumLikelihood
from tailstats._report.result import TailFit
from tailstats._sample.calendar import calendar_of_blocks
from tailstats._sample.hazard import empirical_hazard
from tailstats._sample.observations import (
    NanPolicy,
    Tail,
    check_choice,
    check_reading,
    direction,
    observe,
    oriented_bounds,
)
from tailstats._sample.ranked import Ranked
from tailstats._sample.record import read_record

METHOD_NAMES = ("average", "mle")
_FEWEST, _FEWEST_A_TERM, _FEWEST_DISTINCT, _MOST = 10, 5, 5, 100_000
_FENCE = 3  # interquartile ranges; no such law reaches so far down unless xi is under -0.5


def _check_enough(values: Floats, terms: int) -> None:
    if values.size < (needed := _FEWEST + _FEWEST_A_TERM * terms):
        asked = f" for {terms} covariate term(s)" if terms else ""
        raise ValueError(f"too few maxima{asked}: there are {values.size}, and {needed} are needed")
    if values.size > _MOST:
        raise ValueError(f"there are {values.size:,} maxima, and the limit is {_MOST:,}; use `fit`")
    if (distinct := np.unique(values).size) < _FEWEST_DISTINCT:
        raise ValueError(
            f"the maxima take only {distinct} distinct value(s), and {_FEWEST_DISTINCT} are needed"
        )


def _floor(values: Floats) -> float:
    """The lowest ordinary value. Dry years and broken records say nothing about the extremes."""
    low, high = np.quantile(values, [0.25, 0.75])
    ordinary = values >= low - _FENCE * (high - low)
    if np.count_nonzero(values == values.min()) >= max(3, values.size / 10):
        ordinary &= values > values.min()
    return float(values[ordinary].min())


def _as_prepared(values: Floats, bound: float) -> PreparedSample:
    ranked = Ranked.of(values.copy())
    return PreparedSample(ranked, empirical_hazard(ranked), Clustering(), 1.0, bound, ())


def fit_maxima(
    x: Any,
    *,
    confidence_level: float = 0.95,
    tail: Tail = "right",
    times: Any = None,
    covariates: Any = None,
    missing: Any = None,
    bounds: tuple[float | None, float | None] | None = None,
    nan_policy: NanPolicy = "raise",
    method: str = "average",
) -> TailFit:
    """Fit the maxima of years, or of other blocks, with the generalised extreme value law.

    The result answers the questions of any fit, about one block's maximum.

    Parameters
    ----------
    x : array_like
        At least 10 maxima, and 5 more for each covariate term. For minima, pass ``tail="lower"``.
    times : array_like, optional
        The date or year of each block. Without them, blocks are taken to be years.
    method : {"average", "mle"}
        The default averages over xi with a mild prior, which keeps short records sane. "mle" is
        the textbook fit, with profile intervals.
    confidence_level, tail, covariates, missing, bounds, nan_policy
        As in `fit`.

    Examples
    --------
    >>> peaks = [412, 655, 380, 530, 948, 471, 602, 359, 720, 515, 433, 1130, 566, 490]
    >>> flood = fit_maxima(peaks).return_level("100y")
    >>> flood.low < 1130 < flood.value < flood.high
    True
    """
    check_confidence_level(confidence_level)
    check_choice("method", method, METHOD_NAMES)
    check_reading(tail, nan_policy)
    ends, sign = oriented_bounds(bounds, tail), direction(tail)
    data = observe(x, tail, nan_policy, missing=missing)
    data, seconds, _, design = read_record(x, data, times, covariates, nan_policy)
    values = data.values
    terms = np.empty((values.size, 0)) if design is None else design.matrix
    _check_enough(values, terms.shape[1])
    calendar, recorded = calendar_of_blocks(seconds, values.size), _as_prepared(values, ends[1])
    check_bounds(recorded.sample, ends, sign)
    check_codes(recorded.sample, ends[1], sign)
    notes = [*note_on_omitted(data.omitted), *calendar.notes]

    model: MaximaModel
    if method == "mle":
        model = MaximumLikelihood(Likelihood(values, terms))
    else:
        floor, cap = _floor(values), values.max() if read_pile(recorded.sample) else np.inf
        _, bound, on_pile = with_pile_read(recorded.sample, ends[1], sign)
        recorded = replace(recorded, bound=bound)
        notes += on_pile
        model = MaximaPosterior(Likelihood(values, terms, floor, cap), values.min() >= 0)
        if below := np.count_nonzero(values < floor):
            notes.append(
                f"{below} block(s) stand apart at the mild end, and count only as falling short "
                f"of {format_number(sign * floor)}."
            )
    in_order = seconds is not None or len(set(np.sign(np.diff(values))) - {0}) > 1
    if design is None and in_order:
        notes += note_on_trend(
            values, np.arange(values.size, dtype=float) * YEAR if seconds is None else seconds
        )

    xi = model.xi(confidence_level)
    prepared = (
        recorded if design is None else _as_prepared(model.standardised(values), recorded.bound)
    )
    result = TailFit(
        xi=xi.value,
        xi_interval=Interval(xi.low, xi.high),
        n=values.size,
        k=values.size,
        method=method,
        tail=tail,
        confidence_level=confidence_level,
        notes=(*notes, *model.notes()),
        b=None,
        prepared=prepared,
        recorded=recorded,
        lowest_used=float(prepared.sample.values[0]),
        posterior=None,
        models=(model,),
        calendar=calendar,
    )
    if design is None:
        return result
    model.design = design
    return replace(result, regression=model)
