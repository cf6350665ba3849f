"""The result of a fit, and the questions that it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from tailstats import _summary
from tailstats._arguments import at_least, finite, positive, probability
from tailstats._curves import Curves
from tailstats._evidence import Evidence
from tailstats._extrapolation import TailModel
from tailstats._observations import Tail
from tailstats._types import Elementwise, Floats

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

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
class TailFit:
    """A fitted tail, ``P(X > x) ≈ C x^(-alpha)``. Make one with `fit`; print it for a summary.

    Answers are about x for the right tail, -x for the left tail and abs(x) for both. Each takes
    a number or an array, and its interval says how well the answer is known.

    Attributes
    ----------
    xi, xi_interval : float, Interval
        The extreme value index, 1/alpha. Zero for exponential-type tails, negative if bounded.
    verdict : {"heavy", "not heavy", "inconclusive"}
        "heavy" if the default method's interval for xi lies above 0, and "not heavy" if it reaches
        0 and lies below 0.1. It is the default method's, since Hill's estimate is always positive.
    n : int
        The number of values, zeros and negatives included.
    threshold, k : float, int
        The lowest level that the method used, and the number of values above it.
    notes : tuple of str
        What was noticed in the data, and what was done about it.
    """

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
    _evidence: Evidence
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
        return self._evidence.clustering.extremal_index

    @cached_property
    def _curves(self) -> list[Curves]:
        return [Curves(self._evidence, model.extrapolate()) for model in self._models]

    @property
    def C(self) -> float:
        """The constant that goes with `alpha`; NaN where ``xi <= 0``."""
        tail = self._curves[0].tail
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
            found = [summarise_draws(draw(curves, *scalars), level) for curves in self._curves]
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

    def summary(self) -> str:
        """The fit in plain words, which is also what printing it shows."""
        return _summary.describe(self).text()

    def __repr__(self) -> str:
        return self.summary()

    def _repr_html_(self) -> str:
        return _summary.describe(self).html()

    def plot(self, *, title: str | None = None) -> "Figure":
        """Draw the four panels below on one page."""
        from tailstats import _plots

        return _plots.diagnosis(self, title)

    def plot_survival(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the survival curve of the data, with the fit and its band."""
        from tailstats import _plots

        return _plots.survival(self, ax)

    def plot_stability(self, ax: "Axes | None" = None) -> "Axes":
        """Draw classical estimates of xi against the number k of values that they use."""
        from tailstats import _plots

        return _plots.stability(self, ax)

    def plot_qq(self, ax: "Axes | None" = None) -> "Axes":
        """Draw the largest values against the fitted quantiles."""
        from tailstats import _plots

        return _plots.qq(self, ax)

    def plot_return_levels(self, ax: "Axes | None" = None) -> "Axes":
        """Draw return levels, out to 100 times the length of the sample."""
        from tailstats import _plots

        return _plots.return_levels(self, ax)
