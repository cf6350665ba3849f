"""The front door: fit the tail of a sample."""

from dataclasses import replace
from typing import Any

from tailstats._diagnostics.prepared import PreparedSample
from tailstats._fitting.options import Options
from tailstats._fitting.pipeline import fit_prepared
from tailstats._report.result import TailFit
from tailstats._sample.observations import NanPolicy, Observations, Tail, check_reading, observe
from tailstats._sample.ranked import Ranked
from tailstats._sample.timeline import Timeline


def _gather(data: Observations, independent: bool) -> PreparedSample:
    ordered = data.counts is None and not independent
    timeline = Timeline().extended(data.values) if ordered else None
    censored = None
    if data.censored is not None and data.censored.any():
        counts = None if data.counts is None else data.counts[data.censored]
        censored = Ranked.of(data.values[data.censored], counts)
    sample = replace(Ranked.of(data.values, data.counts), censored=censored)
    return PreparedSample.gather(sample, timeline, data.omitted)


def fit(
    x: Any,
    *,
    confidence_level: float = 0.95,
    tail: Tail = "right",
    weights: Any = None,
    censored: Any = None,
    nan_policy: NanPolicy = "raise",
    independent: bool = False,
    method: str = "average",
    b: float | None = None,
    k: int | None = None,
    threshold: float | None = None,
) -> TailFit:
    """Estimate how heavy the tail of `x` is, with intervals that allow for bias.

    Ties, zeros, signs, a cap and serial dependence are noticed and dealt with. The result does not
    depend on the unit of `x`, and the same call always gives the same result.

    Parameters
    ----------
    x : array_like
        At least 30 values, in time order if they have one: a list, an array, a masked array, a
        pandas or polars column, or a Dask array or series. Durations are read as seconds.
    confidence_level : float
        The level of every interval, from 0.01 to 0.999.
    tail : {"right", "left", "both"}
        "left" fits -x, and "both" fits abs(x).
    weights : array_like, optional
        How many times each value was seen.
    censored : array_like of bool, optional
        True where the real value lies further out in the tail than the recorded one.
    nan_policy : {"raise", "omit"}
        What to do about NaN and missing values. Masked values are always left out.
    independent : bool
        Skip the check for serial dependence, where the order of `x` is not time.
    method : {"average", "carpentier-kim", "hill", "corrected-hill", "moment", "gpd"}
        The default averages over tail models. The others fit one model above one threshold.
    b : float, optional
        A lower bound on the second-order parameter beta: the tail is assumed to reach its limit
        at least as fast as ``P(X > x)^b``. The default method takes 1/3. The others use
        ``n^(2b/(2b+1))`` values if it is given, and Lepski's rule if not.
    k, threshold : int or float, optional
        For the other methods: use the k largest values, or those above the threshold.

    Raises
    ------
    ValueError
        If the values are not finite numbers, or are too few or too alike to show a tail.

    Examples
    --------
    >>> import tailstats
    >>> result = tailstats.fit(tailstats.laws.frechet(2).rvs(5000, random_state=0))
    >>> result.verdict
    'heavy'
    >>> result.alpha_interval.low < 2 < result.alpha_interval.high
    True
    """
    options = Options(confidence_level, method, b, k, threshold)
    check_reading(tail, nan_policy)
    if hasattr(x, "__dask_graph__"):
        from tailstats._fitting.on_dask import sketch_on_workers

        prepared = sketch_on_workers(x, weights, censored, tail, nan_policy)._gather(independent)
    else:
        prepared = _gather(observe(x, weights, censored, tail, nan_policy), independent)
    return fit_prepared(prepared, options, tail)
