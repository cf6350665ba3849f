"""The numbers of a fit, and the questions that it answers."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tailstats._answers.curves import Curves
from tailstats._answers.verdict import Verdict, judge
from tailstats._base.arguments import at_least, finite, positive, probability
from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.classical import threshold_paths
from tailstats._models.default.families import CUT_OFF, POWER_LAW
from tailstats._models.default.posterior import Posterior
from tailstats._models.extrapolation import EVEN_LEVELS, TailModel, even_normals
from tailstats._sample.observations import Tail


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
    n: int
    threshold: float
    k: int
    method: str
    tail: Tail
    confidence_level: float
    notes: tuple[str, ...]
    b: float | None
    prepared: PreparedSample
    # The default method's, whatever `method` is; None only where it cannot fit the sample.
    posterior: Posterior | None
    # Values come from the first model, and intervals span those of all.
    _models: tuple[TailModel, ...]

    @property
    def alpha(self) -> float:
        """The exponent of the survival function, below any cut-off; infinite where ``xi <= 0``."""
        return _inverse(self.xi)

    @property
    def alpha_interval(self) -> Interval:
        """The interval for alpha."""
        return Interval(_inverse(self.xi_interval.high), _inverse(self.xi_interval.low))

    @property
    def extremal_index(self) -> float:
        """One over the mean size of a cluster of large values; 1 if no clustering was found."""
        return self.prepared.clustering.extremal_index

    @property
    def shapes(self) -> dict[str, float]:
        """The probability of each kind of tail, by the default method.

        The kinds are "power law", "cut-off power law", "lognormal-like", "exponential-like" and
        "bounded". Where there is a second component, it is the kind of the upper one.
        """
        return {} if self.posterior is None else dict(self.posterior.shapes)

    @cached_property
    def cutoff(self) -> Estimate | None:
        """The level at which the power law is cut off, if that is the likeliest shape."""
        if self.posterior is None or max(self.shapes, key=self.shapes.__getitem__) != CUT_OFF:
            return None
        return summarise_draws(self.posterior.cutoffs(), self.confidence_level)

    @cached_property
    def verdict(self) -> Verdict:
        """Whether the tail is "heavy" or "not heavy", or else "inconclusive".

        It is heavy if it is a power law, cut off or not, or if its levels surely grow faster than
        those of a tail with xi = 0.1. It is the default method's verdict for every `method`, since
        Hill's estimate is always positive.
        """
        if (posterior := self.posterior) is None:
            return "inconclusive"
        own = self._models[-1] is posterior
        curves = self.curves[-1] if own else Curves(self.prepared, posterior)
        return judge(self.prepared, curves, posterior.xi_quantile(0.025))

    @cached_property
    def curves(self) -> list[Curves]:
        return [Curves(self.prepared, model) for model in self._models]

    @cached_property
    def estimates_against_k(self) -> dict[str, Floats]:
        """For Hill's method and one that allows any sign: a row of k, and a row of xi at each."""
        return threshold_paths(self.prepared)

    @property
    def C(self) -> float:
        """The constant that goes with `alpha`; NaN where ``xi <= 0``."""
        law = self._models[0].power_law()
        if self.xi <= 0 or law.xi.size == 0:
            return np.nan
        distance, t, beyond = law.distance, law.t, self.prepared.hazard.t[-1:] + 1
        uncut = self._models[0] is self.posterior and self.shapes[POWER_LAW] > self.shapes[CUT_OFF]
        if uncut and self.prepared.bound == np.inf:
            # Pass through the fitted curve just beyond the data, so that the two agree there.
            distance = distance + np.maximum(self.return_level(np.exp(beyond)).value - law.level, 0)
            t = beyond
        with np.errstate(over="ignore"):
            return float(np.exp(np.median(self.alpha * np.log(distance) - t)))

    @property
    def C_interval(self) -> Interval:
        """The interval for C; from 0 to infinity unless xi is surely positive."""
        if self.xi_interval.low <= 0:
            return Interval(0.0, np.inf)
        ends = [self.C]
        for law in (model.power_law() for model in self._models):
            noise = even_normals(1)[: law.t.size] * self.prepared.t_spread(law.t)
            with np.errstate(over="ignore"):
                draws = np.exp(np.log(law.distance) / law.xi - law.t + noise)
            ends += summarise_draws(draws, self.confidence_level)[1:]
        return Interval(min(ends), max(ends))

    def _spanning(self, found: Floats, shape: tuple[int, ...]) -> Estimate:
        """`found` holds each model's values, lows and highs."""
        parts = found[0, 0], found[:, 1].min(axis=0), found[:, 2].max(axis=0)
        return Estimate(*(part.reshape(shape) if shape else part.item() for part in parts))

    def _from_bands(self, read: Callable[..., Floats], argument: Floats) -> Estimate:
        outside = (1 - self.confidence_level) / 2
        shares = np.array([0.5, outside, 1 - outside])
        found = [read(curves, np.ravel(argument), shares) for curves in self.curves]
        return self._spanning(np.array(found), np.shape(argument))

    def _from_draws(self, draw: Callable[..., Floats], *arguments: Floats) -> Estimate:
        cases = np.broadcast(*arguments)
        listed, level = list(cases), self.confidence_level
        found = [[summarise_draws(draw(c, *case), level) for case in listed] for c in self.curves]
        return self._spanning(np.reshape(found, (len(found), -1, 3)).swapaxes(1, 2), cases.shape)

    def quantile(self, q: ArrayLike) -> Estimate:
        """The level that a value stays at or below with probability `q`."""
        return self._from_bands(Curves.level, -np.log1p(-probability("q", q)))

    def return_level(self, period: ArrayLike, *, values_per_period: float = 1) -> Estimate:
        """The level exceeded on average once in `period` periods.

        For the 100-year level of daily data, use ``return_level(100, values_per_period=365.25)``.
        """
        count = positive("period", period) * positive("values_per_period", values_per_period)
        return self._from_bands(Curves.level, np.log(at_least("the values in a period", count, 1)))

    def survival(self, x: ArrayLike) -> Estimate:
        """The probability that a value exceeds `x`."""
        return self._from_bands(Curves.survival, finite("x", x))

    def expected_shortfall(self, q: ArrayLike) -> Estimate:
        """The mean of the worst ``1 - q`` share of values; infinite where ``alpha <= 1``."""
        return self._from_draws(Curves.shortfall, -np.log1p(-probability("q", q)))

    def expected_maximum(self, m: ArrayLike) -> Estimate:
        """The expected maximum of the next `m` values; infinite where ``alpha <= 1``."""
        return self._from_draws(Curves.expected_maximum, at_least("m", m, 1))

    def maximum_quantile(self, m: ArrayLike, q: ArrayLike = 0.5) -> Estimate:
        """The level that the maximum of the next `m` values stays below with probability `q`."""
        return self._from_draws(Curves.maximum_quantile, at_least("m", m, 1), probability("q", q))

    def xi_draws(self) -> Floats:
        """Ascending, evenly spread draws of xi, from which fits are compared."""
        return np.sort(np.concatenate([model.xi_quantile(EVEN_LEVELS) for model in self._models]))

    def to_dict(self) -> dict[str, Any]:
        """The estimates, intervals and notes as plain Python values."""
        plain = ("n", "alpha", "xi", "C", "verdict", "method", "tail", "confidence_level")
        more = ("threshold", "k", "extremal_index")
        intervals = ("alpha_interval", "xi_interval", "C_interval")
        return (
            {name: getattr(self, name) for name in plain + more}
            | {name: getattr(self, name)._asdict() for name in intervals}
            | {"shapes": self.shapes, "cutoff": self.cutoff and self.cutoff._asdict()}
            | {"notes": list(self.notes)}
        )
