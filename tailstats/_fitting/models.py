"""From a sample to a result, by the method that was asked for."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Self

import numpy as np

from tailstats._answers.parts import Digest, Part, thinned
from tailstats._base.arguments import at_least, check_choice, check_confidence_level, finite
from tailstats._base.errors import ArgumentError, TailError
from tailstats._diagnostics.records import sample_of_blocks, sample_of_values
from tailstats._law.law import Law
from tailstats._models.bounds import within_bound
from tailstats._models.classical import METHODS
from tailstats._models.classical.fit import fit_classical
from tailstats._models.classical.goodness import Trial
from tailstats._models.classical.method import Choice
from tailstats._models.covariates.checked import Reader, fit_checked
from tailstats._models.covariates.standardise import fit_standardised
from tailstats._models.default import fit_default
from tailstats._models.default.prior import Prior
from tailstats._models.fitted import Fitted
from tailstats._models.maxima import fit_blocks, fit_l_moments, fit_textbook
from tailstats._models.maxima.posterior import MaximaPrior
from tailstats._models.rate import measure_rate
from tailstats._models.sharing.maxima import learn_from_maxima
from tailstats._models.sharing.values import learn_from_values
from tailstats._report.result import TailFit
from tailstats._sample.description import Description
from tailstats._sample.record import Record
from tailstats._sample.sample import Sample
from tailstats._sample.side import SIDES


@dataclass(frozen=True)
class ValuesModel:
    """The choices for a fit of values, checked before any data is read."""

    confidence_level: float = 0.95
    method: str = "average"
    b: float | None = None
    k: int | None = None
    threshold: float | None = None
    prior: Prior = field(default_factory=Prior)
    METHODS = ("average", *METHODS)

    def __post_init__(self) -> None:
        check_choice("method", self.method, self.METHODS)
        check_confidence_level(self.confidence_level)
        if self.b is not None:
            at_least("b", self.b, 0.05)
        if self.threshold is not None:
            object.__setattr__(self, "threshold", float(finite("threshold", self.threshold)))
        if self.k is not None and self.threshold is not None:
            raise ArgumentError("give k or threshold, not both")
        if self.method == "average" and (self.k, self.threshold) != (None, None):
            raise ArgumentError(
                "the default method has no single threshold; with k or threshold, "
                f"choose a method from {', '.join(map(repr, METHODS))}"
            )

    def _tail(self, sample: Sample) -> Fitted:
        prior = replace(self.prior, b=self.b or self.prior.b)
        if self.method == "average":
            return fit_default(sample, prior)
        level = None if self.threshold is None else SIDES[sample.tail].sign * self.threshold
        method, choice = METHODS[self.method](sample), Choice(self.b, self.k, level)
        found, chosen, default = method.fit(choice), self.k is None and level is None, None
        with nullcontext() if chosen else suppress(TailError):  # a given threshold can do without
            default = within_bound(partial(fit_default, prior=prior), sample)
        fitted = fit_classical(sample, found, default, chosen)
        return fitted._replace(trial=Trial.of(method, choice, found))

    def taught(self, samples: Sequence[Sample]) -> tuple[Self, str]:
        """With a prior that these series have taught, and what it was, in words."""
        prior, words = learn_from_values(samples, replace(self.prior, b=self.b or self.prior.b))
        return replace(self, prior=prior), words

    def _rows(self, sample: Sample) -> Fitted:
        model = partial(fit_standardised, self._tail) if sample.record else self._tail
        return within_bound(model, sample) if self.method == "average" else model(sample)

    def fit(self, sample: Sample) -> TailFit:
        return _result(
            sample, fit_checked(self._rows, _like(sample, sample_of_values), sample), self
        )


@dataclass(frozen=True)
class MaximaModel:
    """The same for block maxima."""

    confidence_level: float = 0.95
    method: str = "average"
    prior: MaximaPrior = field(default_factory=MaximaPrior)
    METHODS = ("average", "mle", "lmoments")

    def __post_init__(self) -> None:
        check_choice("for maxima, method", self.method, self.METHODS)
        check_confidence_level(self.confidence_level)

    def taught(self, samples: Sequence[Sample]) -> tuple[Self, str]:
        prior, words = learn_from_maxima(samples, self.prior)
        return replace(self, prior=prior), words

    def fit(self, sample: Sample) -> TailFit:
        if self.method != "average":
            return _result(
                sample, (fit_textbook if self.method == "mle" else fit_l_moments)(sample), self
            )
        model = partial(within_bound, partial(fit_blocks, self.prior))
        return _result(sample, fit_checked(model, _like(sample, sample_of_blocks), sample), self)


def _like(sample: Sample, read: Callable[[Record, Description], Sample]) -> Reader:
    """A way to read some of a sample's rows, within its bounds."""
    low, high = sample.support[:2]
    bounds = (low, high) if SIDES[sample.tail].direction > 0 else (-high, -low)
    return lambda record: read(record, Description(sample.tail, bounds=bounds))


def _part(fitted: Fitted) -> Part:
    return Part(*(getattr(fitted, name) for name in Part._fields))


def _result(sample: Sample, fitted: Fitted, model: ValuesModel | MaximaModel) -> TailFit:
    ranges, (number, edges, apart) = sample.ranges, fitted.apart or (0, np.empty(0), {})
    whole, parts = thinned(_part(fitted), {name: _part(one) for name, one in apart.items()})
    rate = measure_rate(sample, fitted.laws if isinstance(fitted.laws, Law) else None)
    extreme = float(ranges.extent(ranges.values[-1:])[1][0])
    exact = bool(ranges.lows[-1] == ranges.highs[-1] or extreme == sample.support.high)
    return TailFit(
        n=round(ranges.size + ranges.unplaced),
        method=model.method,
        tail=sample.tail,
        confidence_level=model.confidence_level,
        findings=fitted.findings,
        _digest=Digest(extreme, exact, sample.calendar, rate),
        _whole=whole,
        _apart=(number, edges, parts) if parts else None,
        _source=(sample, model),
        _trial=fitted.trial,
    )
