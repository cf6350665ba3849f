"""The numbers of a fit, and the questions that it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tailstats._answers.curves import Curves
from tailstats._base.arguments import at_least, finite, positive, probability
from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.classical import threshold_paths
from tailstats._models.extrapolation import TailModel
from tailstats._sample.observations import Tail

Verdict: TypeAlias = Literal["heavy", "not heavy", "inconclusive"]


class Interval(NamedTuple):
    """The ends of a confidence interval."""

    low: float
    high: float


class Estimate(NamedTuple):
    """A value with its confidence interval: floats, or arrays where the question was an array."""

    value: Elementwise
    low: Elementwise
    high: Elementwise


def summarise_draws(draws: Floats, confidence_level: float) -> Estimate:
    outside = (1 - confidence_level) / 2
    # No interpolation, since draws can be infinite.
    quantiles = np.quantile(draws, [0.5, outside, 1 - outside], method="inverted_cdf")
    return Estimate(*quantiles.tolist())


def _inverse(xi: float) -> float:
    return 1 / xi if xi > 0 else np.inf


@dataclass(frozen=True, repr=False, eq=False)
class FittedTail:
    """The numbers of a `TailFit`, apart from how they are shown."""

    xi: float
    xi_interval: Interval
    verdict: Verdict
    n: int
    threshold: float
    k: int
    method: str
    tail: Tail
    confidence_level: float
    notes: tuple[str, ...]
    prepared: PreparedSample
    # Values come from the first model, and intervals span those of all.
    _models: tuple[TailModel, ...]

    @property
    def alpha(self) -> float:
        """The exponent of the survival function; infinite where ``xi <= 0``."""
        return _inverse(self.xi)

    @property
    def alpha_interval(self) -> Interval:
        """The interval for alpha."""
        return Interval(_inverse(self.xi_interval.high), _inverse(self.xi_interval.low))

    @property
    def extremal_index(self) -> float:
        """One over the mean size of a cluster of large values; 1 if no clustering was found."""
        return self.prepared.clustering.extremal_index

    @cached_property
    def curves(self) -> list[Curves]:
        return [Curves(self.prepared, model.extrapolate()) for model in self._models]

    @cached_property
    def estimates_against_k(self) -> dict[str, Floats]:
        """For Hill's method and one that allows any sign: a row of k, and a row of xi at each."""
        return threshold_paths(self.prepared)

    @property
    def C(self) -> float:
        """The constant that goes with `alpha`; NaN where ``xi <= 0``."""
        tail = self.curves[0].tail
        if self.xi <= 0 or tail.xi.max() <= 0:
            return np.nan
        # C moves with alpha, so pivot each draw to the reported alpha about the anchor.
        pivot = (self.alpha - 1 / tail.xi[tail.xi > 0]) * np.log(abs(tail.anchor) or 1)
        with np.errstate(over="ignore"):
            return float(np.exp(np.median(tail.log_c() + pivot)))

    @property
    def C_interval(self) -> Interval:
        """The interval for C; from 0 to infinity unless xi is surely positive."""
        if self.xi_interval.low <= 0:
            return Interval(0.0, np.inf)
        with np.errstate(over="ignore"):
            _, low, high = self._answer(lambda curves: np.exp(curves.log_c()))
        return Interval(min(low, self.C), max(high, self.C))

    def _answer(self, draw: Callable[..., Floats], *arguments: Floats) -> Estimate:
        def one(*scalars: float) -> tuple[float, float, float]:
            level = self.confidence_level
            found = [summarise_draws(draw(curves, *scalars), level) for curves in self.curves]
            return found[0].value, min(e.low for e in found), max(e.high for e in found)

        if not any(argument.ndim for argument in arguments):
            return Estimate(*one(*map(float, arguments)))
        with np.errstate(all="ignore"):  # vectorize repeats warnings that were silenced inside
            return Estimate(*np.vectorize(one, otypes=[float] * 3)(*arguments))

    def quantile(self, q: ArrayLike) -> Estimate:
        """The level that a value stays at or below with probability `q`."""
        return self._answer(Curves.level, -np.log1p(-probability("q", q)))

    def return_level(self, period: ArrayLike, *, values_per_period: float = 1) -> Estimate:
        """The level exceeded on average once in `period` periods.

        For the 100-year level of daily data, use ``return_level(100, values_per_period=365.25)``.
        """
        count = positive("period", period) * positive("values_per_period", values_per_period)
        return self._answer(Curves.level, np.log(at_least("the values in a period", count, 1)))

    def survival(self, x: ArrayLike) -> Estimate:
        """The probability that a value exceeds `x`."""
        return self._answer(Curves.survival, finite("x", x))

    def expected_shortfall(self, q: ArrayLike) -> Estimate:
        """The mean of the worst ``1 - q`` share of values; infinite where ``alpha <= 1``."""
        return self._answer(Curves.shortfall, -np.log1p(-probability("q", q)))

    def expected_maximum(self, m: ArrayLike) -> Estimate:
        """The expected maximum of the next `m` values; infinite where ``alpha <= 1``."""
        return self._answer(Curves.expected_maximum, at_least("m", m, 1))

    def maximum_quantile(self, m: ArrayLike, q: ArrayLike = 0.5) -> Estimate:
        """The level that the maximum of the next `m` values stays below with probability `q`."""
        return self._answer(Curves.maximum_quantile, at_least("m", m, 1), probability("q", q))

    def to_dict(self) -> dict[str, Any]:
        """The estimates, intervals and notes as plain Python values."""
        plain = ("n", "alpha", "xi", "C", "verdict", "method", "tail", "confidence_level")
        more = ("threshold", "k", "extremal_index")
        intervals = ("alpha_interval", "xi_interval", "C_interval")
        return (
            {name: getattr(self, name) for name in plain + more}
            | {name: getattr(self, name)._asdict() for name in intervals}
            | {"notes": list(self.notes)}
        )
