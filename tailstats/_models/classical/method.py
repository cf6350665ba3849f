"""What the classical estimators share: the values above a threshold, and its choice."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
from scipy import special

from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.extrapolation import EVEN_LEVELS, Extrapolation, PowerLaw, even_normals
from tailstats._paper.tail_index import hill_from_logs, tail_count
from tailstats._sample.hazard import Hazard, pool_size

FEWEST_EXCEEDANCES = 5


class Place(NamedTuple):
    """A threshold, the number of values above it, and its cumulative hazard."""

    threshold: float
    k: float
    t: float


@dataclass(frozen=True)
class Exceedances:
    """The k values above a threshold. Those tied with it are in k, but not in `values`."""

    place: Place
    values: Floats
    counts: Floats
    censored_values: Floats
    censored_counts: Floats
    variance_factor: float

    @property
    def uncensored(self) -> float:
        return self.place.k - float(self.censored_counts.sum())

    @property
    def information(self) -> float:
        """How many independent, fully observed values these are worth."""
        return self.uncensored / self.variance_factor

    @property
    def log_excesses(self) -> Floats:
        return np.log(self.values / self.place.threshold)

    @property
    def hill(self) -> float:
        return float(hill_from_logs(self.counts @ self.log_excesses, self.place.k, 0))


@dataclass(frozen=True)
class ThresholdFit:
    """A generalised Pareto law above a threshold, with normal errors in xi and the log scale."""

    place: Place
    xi: float
    xi_sd: float
    scale: float = np.nan
    log_scale_sd: float = np.nan
    correlation: float = np.nan
    margins: ClassVar[tuple[float, float]] = 1, 1

    def xi_quantile(self, level: Elementwise) -> Elementwise:
        return self.xi + self.xi_sd * special.ndtri(level)

    def _scale_draws(self) -> Floats:
        shared, own = special.ndtri(EVEN_LEVELS), even_normals(3)
        noise = self.correlation * shared + np.sqrt(1 - self.correlation**2) * own
        return np.asarray(self.scale * np.exp(self.log_scale_sd * noise))

    @property
    def anchor_t(self) -> float:
        return self.place.t

    def power_law(self) -> PowerLaw:
        xi = self.xi_quantile(EVEN_LEVELS)
        level, t = np.full(xi.size, self.place.threshold), np.full(xi.size, self.place.t)
        return PowerLaw(*(c[xi > 0] for c in (xi, level, self._scale_draws() / xi, t)))

    def extrapolate(self, nodes: Floats) -> Extrapolation:
        xi, scale = self.xi_quantile(EVEN_LEVELS), self._scale_draws()
        anchor, anchor_t = np.full(xi.size, self.place.threshold), np.full(xi.size, self.place.t)
        return Extrapolation(
            anchor, anchor_t, xi / scale, np.outer(scale, np.ones(nodes.size - 1)), xi
        )


@dataclass(frozen=True)
class ParetoFit(ThresholdFit):
    """A pure power of x. For Hill's estimate this Gamma interval is exact."""

    def xi_quantile(self, level: Elementwise) -> Elementwise:
        shape = (self.xi / self.xi_sd) ** 2
        return shape * self.xi / special.gammainccinv(shape, level)

    def _scale_draws(self) -> Floats:
        return np.asarray(self.place.threshold * self.xi_quantile(EVEN_LEVELS))


def lepski_choice(estimates: Floats, errors: Floats, size: float) -> int:
    """Lepski's rule: the last estimate that agrees with all the noisier ones before it.

    Agreement is within ``sqrt(2.1 log log n)`` standard errors, after Boucheron and Thomas (2015).
    """
    reach = np.sqrt(2.1 * np.log(np.log(size))) * errors
    too_low = estimates < np.maximum.accumulate(estimates - reach)
    too_high = estimates > np.minimum.accumulate(estimates + reach)
    return int(np.argmax(np.append(too_low | too_high, True))) - 1


class ThresholdMethod(ABC):
    """An estimator at one threshold. A subclass writes `estimate`, and gets the rest."""

    name: ClassVar[str]
    needs_positive_threshold: ClassVar[bool] = True
    allows_censoring: ClassVar[bool] = False

    def __init__(self, prepared: PreparedSample) -> None:
        if prepared.sample.censored is not None and not self.allows_censoring:
            raise ValueError(
                f"{self.name} cannot use censored or capped values; "
                "the default method, 'hill' and 'gpd' can"
            )
        if prepared.sample.importance is not None or prepared.sample.is_histogram:
            raise ValueError(
                f"{self.name} cannot use sample_weights or buckets; the default method can"
            )
        self.prepared = prepared

    @abstractmethod
    def estimate(self, above: Exceedances) -> ThresholdFit: ...

    def at_threshold(self, threshold: float, k: float | None = None) -> ThresholdFit:
        sample = self.prepared.sample
        if self.needs_positive_threshold and threshold <= 0:
            raise ValueError(
                f"{self.name} needs a threshold above zero, not {threshold:g}; "
                "use fewer values, or the method 'gpd'"
            )
        values, counts = sample.above(threshold)
        none = np.empty(0), np.empty(0)
        censored = none if sample.censored is None else sample.censored.above(threshold)
        if (found := counts.sum() - censored[1].sum()) < FEWEST_EXCEEDANCES:
            raise ValueError(
                f"too few uncensored values above {threshold:g}: there are {found:.0f}, "
                f"and at least {FEWEST_EXCEEDANCES} are needed"
            )
        k = float(counts.sum()) if k is None else k
        place = Place(threshold, k, self.prepared.t_at_rank(k + 0.5))
        factor = self.prepared.clustering.shape_factor(k)
        return self.estimate(Exceedances(place, values, counts, *censored, factor))

    def at_k(self, k: int) -> ThresholdFit:
        """Use the k largest values, with the next one as the threshold."""
        size = self.prepared.sample.size
        if not (FEWEST_EXCEEDANCES <= k < size and k == int(k)):
            raise ValueError(
                f"k must be a whole number from {FEWEST_EXCEEDANCES} to {size - 1:,.0f}, not {k}"
            )
        return self.at_threshold(float(self.prepared.sample.largest(k + 1)), k)

    def _candidates(self, fewest: int) -> Hazard:
        """Return the thresholds that split no tie and leave at least `fewest` values above."""
        hazard, pool = self.prepared.hazard[1:], pool_size(self.prepared.sample)
        usable = (hazard.events[-1] - hazard.events >= min(fewest, pool / 3)) & (
            hazard.ranks <= pool
        )
        if self.needs_positive_threshold:
            usable &= hazard.levels > 0
        if not usable.any():
            raise ValueError(f"{self.name} finds no usable threshold: too few positive values")
        return hazard[np.flatnonzero(usable).tolist()]

    def path(self, fewest: int = 30) -> list[ThresholdFit]:
        """Fit at a ladder of thresholds, from the highest down."""
        knots = self._candidates(fewest)
        rungs = np.floor(np.log(self.prepared.hazard.events[-1] - knots.events) / np.log(1.15))
        return list(map(self.at_threshold, knots.levels[np.unique(rungs, return_index=True)[1]]))

    def choose(self, b: float | None) -> ThresholdFit:
        """Choose the threshold: for a known `b` at the paper's rate, else by Lepski's rule."""
        pool = pool_size(self.prepared.sample)
        if b is not None:
            knots = self._candidates(2 * FEWEST_EXCEEDANCES)
            nearest = np.argmin(np.abs(knots.ranks - 1 - tail_count(round(pool), b)))
            return self.at_threshold(knots.levels[nearest])
        fits = self.path()
        estimates, errors = np.array([(fit.xi, fit.xi_sd) for fit in fits]).T
        return fits[lepski_choice(estimates, errors, pool)]
