"""Everything that is known about a sample before a method is chosen."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.clustering import Clustering
from tailstats._sample.hazard import Hazard
from tailstats._sample.ranked import Ranked


@dataclass(frozen=True)
class PreparedSample:
    """A ranked sample, its hazard and its clustering, with what was noticed in plain words.

    `lumpiness` is the factor by which duplicates and heaps inflate the variance of spacings, and
    no value can exceed `bound`.
    """

    sample: Ranked
    hazard: Hazard
    clustering: Clustering
    lumpiness: float
    bound: float
    notes: tuple[str, ...]

    @property
    def ends_at_its_top(self) -> bool:
        """Whether several values lie at the bound, as at the top of a scale, and not by a cap."""
        return (
            self.sample.censored is None
            and self.bound < np.inf
            and self.sample.count_at(self.bound) > 1
        )

    def t_at_rank(self, rank: ArrayLike) -> Elementwise:
        """The empirical cumulative hazard at the value of this rank."""
        return np.interp(special.digamma(rank), self._depths, self.hazard.t[::-1])

    def rank_at_t(self, t: ArrayLike) -> Elementwise:
        return np.exp(np.interp(np.asarray(t), self.hazard.t, self._depths[::-1])) + 0.5

    def level_at_t(self, t: ArrayLike, doubt: Elementwise = 0.0) -> Elementwise:
        """The sample's own level. The value of rank k holds from the t of k + 1/2 to k - 1/2."""
        return self.sample.level_at_rank(self.rank_at_t(t), doubt)

    def own_level(self, t: Floats, noise: Elementwise) -> Elementwise:
        """The sample's level at t, if its count is out by `noise` standard errors."""
        return self.level_at_t(t + noise * self.t_spread(t), noise)

    def t_spread(self, t: ArrayLike) -> Elementwise:
        """The standard error of the empirical cumulative hazard, allowing for clustering."""
        variance = np.interp(np.asarray(t), self.hazard.t, self.hazard.variance)
        factor = np.maximum(self.clustering.count_factor(self.rank_at_t(t)), self.lumpiness)
        # However they cluster, the values above a level are worth at least one.
        return np.sqrt(np.minimum(variance * factor, np.pi**2 / 6))

    def recordable(self, x: Floats) -> Floats:
        """Round to the values that can be recorded, as counts are whole, and keep to the bound."""
        if step := self.step:
            origin = self.sample.values[0]
            with np.errstate(over="ignore"):
                x = origin + step * np.round((x - origin) / step)
            x = np.where(np.abs(x) < 1e-6 * step, 0, x)  # a zero that met rounding error
        return np.minimum(x, self.bound)

    def end_of_cell(self, x: Floats) -> Floats:
        """The level of the underlying continuous law that is exceeded as often as `x`."""
        origin, step = self.sample.values[0], self.step
        with np.errstate(over="ignore"):
            return origin + step * (np.floor((x - origin) / step + 1e-9) + 0.5) if step else x

    @cached_property
    def _depths(self) -> Elementwise:
        return special.digamma(self.hazard.ranks[::-1])

    @cached_property
    def step(self) -> float:
        """The spacing of the lattice that the values lie on, such as 1 for counts, or else 0."""
        if self.sample.is_histogram:
            return 0.0
        gaps = np.diff(np.unique(self.sample.largest(np.floor(self.hazard.ranks))))
        step = float(gaps.min())
        if step < 1e-7 * gaps.max():
            return 0.0
        return step if np.allclose(gaps / step, np.round(gaps / step), rtol=0, atol=1e-3) else 0.0
