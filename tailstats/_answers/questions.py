"""The questions that a fit answers."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tailstats._answers.curves import ByCluster, Curves
from tailstats._answers.fitted import FittedTail
from tailstats._base.arguments import at_least, finite, positive, probability
from tailstats._base.durations import YEAR, format_duration, in_seconds
from tailstats._base.estimate import Estimate, signed
from tailstats._base.types import Floats
from tailstats._base.values import as_floats


def _spanning(found: Floats, shape: tuple[int, ...]) -> Estimate:
    """`found` holds each model's values, lows and highs."""
    parts = found[0, 0], found[:, 1].min(axis=0), found[:, 2].max(axis=0)
    return Estimate(*(part.reshape(shape) if shape else part.item() for part in parts))


def _levels(curves: Sequence[Curves], t: Floats) -> Estimate:
    return _spanning(np.array([one.level(np.ravel(t)) for one in curves]), np.shape(t))


def _chances(curves: Sequence[Curves], x: Floats) -> Estimate:
    return _spanning(np.array([one.survival(np.ravel(x)) for one in curves]), np.shape(x))


class Questions(FittedTail):
    """A fit that takes questions in the user's terms: signs, shares and lengths of time."""

    def _from_draws(self, draw: Callable[..., Floats], *arguments: Floats) -> Estimate:
        cases = np.broadcast(*arguments)
        listed = list(cases)
        found = [[one.summarise(draw(one, *case)) for case in listed] for one in self.curves]
        return _spanning(np.reshape(found, (len(found), -1, 3)).swapaxes(1, 2), cases.shape)

    @cached_property
    def _by_cluster(self) -> Sequence[Curves]:
        return self.curves if self.extremal_index == 1 else [ByCluster(c) for c in self.curves]

    def _other_tail(self, question: str, *arguments: float) -> ValueError:
        asked, meant = (f"{question}({argument:.12g})" for argument in arguments)
        if self.tail == "lower":
            return ValueError(f"{asked} lies in the upper tail; with tail='lower', ask {meant}")
        return ValueError(
            f"with tail='left' the answers are about -x, so {asked} lies among the gains. For "
            f"losses ask {meant}; or fit with tail='lower', whose answers are about x itself"
        )

    def hazard_at(self, q: ArrayLike, question: str = "quantile") -> Floats:
        share = probability("q", q)
        if self.tail in ("left", "lower") and share.size and np.all(self.sign * (share - 0.5) < 0):
            raise self._other_tail(question, share.flat[0], 1 - share.flat[0])
        return np.asarray(-np.log(share) if self.tail == "lower" else -np.log1p(-share))

    def _values_in(self, name: str, period: Any) -> Floats | None:
        """How many values come in a length of time; None if `period` is a plain number."""
        if (seconds := in_seconds(period)) is None:
            return None
        if self.calendar is None:
            raise ValueError(
                f"{name} is a length of time, but the values have no times; fit a dated Series or "
                "pass times= (--time), or give a number of values"
            )
        count = positive(name, seconds) * self.calendar.tail_rate
        if np.any(count < 0.99):
            step = format_duration(1 / self.calendar.tail_rate)
            raise ValueError(f"{name} must be at least the time between values, which is {step}")
        return np.maximum(count, 1)

    def _count(self, m: Any) -> Floats:
        count = self._values_in("m", m)
        return at_least("m", m, 1) if count is None else count

    def exceeded_once_in(self, count: Floats) -> Estimate:
        return signed(_levels(self.curves, np.log(count)), self.sign)

    def quantile(self, q: ArrayLike) -> Estimate:
        """The level that a value stays at or below with probability `q`."""
        return signed(_levels(self.curves, self.hazard_at(q)), self.sign)

    def return_level(self, period: Any, *, values_per_period: float | None = None) -> Estimate:
        """The level that is passed once in `period`, on average.

        Parameters
        ----------
        period : str, timedelta, float, or a list of them
            For dated values, a length of time such as "100y", "6mo" or "30d". A cluster of large
            values, such as a flood that lasts a week, then counts once. Otherwise, a number of
            values or of blocks.
        values_per_period : float, optional
            Makes `period` a number of periods with this many values each. Every value counts.
        """
        if values_per_period is None and (count := self._values_in("period", period)) is not None:
            if np.any(count * self.extremal_index < 0.99):
                raise ValueError(
                    f"extremes come in clusters of about {1 / self.extremal_index:.3g} values, "
                    "which is longer than this period; to count every value, pass values_per_period"
                )
            return signed(_levels(self._by_cluster, np.log(count)), self.sign)
        if in_seconds(period) is not None:
            raise ValueError("give a length of time or values_per_period, not both")
        count = positive("period", period)
        if values_per_period is not None:
            count = count * positive("values_per_period", values_per_period)
        elif self.calendar is not None and not (self.of_maxima and self.values_per_year == 1):
            raise ValueError(
                f"the values are dated, so the period needs its unit, as in '{count.flat[0]:g}y' "
                f"or '{count.flat[0]:g}d'; to count values, pass values_per_period=1"
            )
        return self.exceeded_once_in(at_least("the values in a period", count, 1))

    def return_period(self, x: ArrayLike) -> Estimate:
        """How long it takes on average to pass `x`: in years if dated, and in values if not."""
        curves = self.curves if self.calendar is None else self._by_cluster
        value, low, high = _chances(curves, self.sign * finite("x", x))
        rate = 1 if self.calendar is None else self.calendar.tail_rate * YEAR
        with np.errstate(divide="ignore", over="ignore"):
            periods = 1 / (rate * np.array([value, high, low]))
        return Estimate(*(periods if np.ndim(value) else periods.tolist()))

    def survival(self, x: ArrayLike) -> Estimate:
        """The probability that a value is beyond `x`: above it, or below it for the lower tail."""
        levels = finite("x", x)
        found = _chances(self.curves, self.sign * levels)
        has_losses = self.tail == "left" and self.recorded.sample.values[-1] > 0
        if has_losses and levels.size and np.all((levels < 0) & (found.value > 0.5)):
            raise self._other_tail("survival", levels.flat[0], -levels.flat[0])
        return found

    def expected_shortfall(self, q: ArrayLike) -> Estimate:
        """The mean of the values beyond ``quantile(q)``; infinite where ``alpha <= 1``."""
        t = self.hazard_at(q, "expected_shortfall")
        return signed(self._from_draws(Curves.shortfall, t), self.sign)

    def expected_maximum(self, m: Any) -> Estimate:
        """The mean of the most extreme of the next `m` values, or of a time such as "1y".

        It is infinite where ``alpha <= 1``.
        """
        return signed(self._from_draws(Curves.expected_maximum, self._count(m)), self.sign)

    def maximum_quantile(self, m: Any, q: ArrayLike = 0.5) -> Estimate:
        """The level that the next `m` values, or the next "1y", keep within with chance `q`."""
        found = self._from_draws(Curves.maximum_quantile, self._count(m), probability("q", q))
        return signed(found, self.sign)

    def layer(self, attachment: ArrayLike, limit: ArrayLike = np.inf) -> Estimate:
        """The expected loss to a layer, for one value.

        It is the mean of ``min(max(X - attachment, 0), limit)``; for the lower tail, of the same
        with ``attachment - X``.
        """
        width = as_floats(limit, "limit")
        positive("limit", np.where(width == np.inf, 1, width))
        return self._from_draws(Curves.layer, self.sign * finite("attachment", attachment), width)

    def rvs(self, size: int | tuple[int, ...], rng: Any = None, *, doubt: bool = False) -> Floats:
        """Independent draws from the fitted law, body and tail.

        Parameters
        ----------
        size : int or tuple of int
        rng : int or numpy.random.Generator, optional
        doubt : bool
            Draw each row from a different plausible law, and not all from the fitted one. With
            ``size=(years, claims)``, the claims of a year share a law.
        """
        shape = np.atleast_1d(size)
        if shape.dtype.kind not in "iu" or not shape.size or np.any(shape < 0):
            raise ValueError(f"size must be a whole number from 0 up, or several, not {size!r}")
        values = self.curves[0].sample(tuple(shape), np.random.default_rng(rng), doubt)
        return values if self.sign > 0 else np.subtract(0, values, out=values)
