"""Everything that is known about a sample before a method is chosen."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tailstats._base.types import Elementwise
from tailstats._diagnostics.clustering import Clustering, measure_clustering
from tailstats._diagnostics.lumps import lumpiness
from tailstats._sample.hazard import MINIMUM_SIZE, Hazard, empirical_hazard, pool_size
from tailstats._sample.ranked import Ranked
from tailstats._sample.timeline import Timeline


def _check_enough(sample: Ranked) -> None:
    needed = f"at least {MINIMUM_SIZE} are needed"
    if sample.size == 0:
        raise ValueError(f"too few values: the sample is empty, and {needed}")
    if sample.count_at(sample.values[0]) == sample.size and sample.size > 1:
        raise ValueError(
            f"all {sample.size:,.0f} values are the same ({sample.values[0]:g}): a constant has no "
            f"tail, and {needed} that vary"
        )
    if sample.size < MINIMUM_SIZE:
        raise ValueError(f"too few values: there are {sample.size:.0f}, and {needed}")
    if (pool := pool_size(sample)) < MINIMUM_SIZE:
        raise ValueError(f"too few values above zero: there are {pool:.0f}, and {needed}")


def _pile_at_top(sample: Ranked) -> float:
    """Return how many values sit at the maximum, if that is too many to be chance."""
    pile = float(sample.count_at(sample.values[-1]))
    if pile < 3:
        return 0
    next_down = sample.count_at(sample.largest(pile + np.arange(1, 11))).max()
    # In a tail, counts fall; a cap makes the last count clearly larger than its neighbour's.
    return pile if next_down == 1 or special.betainc(pile, next_down + 1, 0.55) < 1e-3 else 0


@dataclass(frozen=True)
class PreparedSample:
    """A ranked sample, its hazard and its clustering, with what was noticed in plain words."""

    sample: Ranked
    hazard: Hazard
    clustering: Clustering
    lumpiness: float
    notes: tuple[str, ...]

    @classmethod
    def gather(cls, sample: Ranked, timeline: Timeline | None, omitted: int) -> Self:
        _check_enough(sample)
        notes = [f"{omitted:,} missing or masked value(s) were left out."] if omitted else []
        if sample.censored is not None:
            notes.append(f"{sample.censored.size:,.0f} censored value(s) count as lower bounds.")
        elif pile := _pile_at_top(sample):
            sample = replace(sample, censored=Ranked.of(sample.values[-1:], np.array([pile])))
            notes.append(
                f"{pile:,.0f} values pile up at the maximum, {sample.values[-1]:g}. This is read "
                "as a cap: they count as censored, and answers describe the uncapped values."
            )
        hazard = empirical_hazard(sample)
        clustering = Clustering() if timeline is None else measure_clustering(timeline)
        notes += _notes_on_values(sample) + _notes_on_order(clustering)
        if (lumps := lumpiness(sample, hazard)) > 1:
            notes.append(
                "Values come in lumps, as duplicates or round numbers do. The fit treats their "
                f"spacings as {lumps:.1f} times as noisy."
            )
        return cls(sample, hazard, clustering, lumps, tuple(notes))

    def t_at_rank(self, rank: ArrayLike) -> Elementwise:
        """The empirical cumulative hazard at the value of this rank."""
        return np.interp(special.digamma(rank), self._depths, self.hazard.t[::-1])

    def rank_at_t(self, t: ArrayLike) -> Elementwise:
        return np.exp(np.interp(np.asarray(t), self.hazard.t, self._depths[::-1])) + 0.5

    def t_spread(self, t: ArrayLike) -> Elementwise:
        """The standard error of the empirical cumulative hazard, allowing for clustering."""
        variance = np.interp(np.asarray(t), self.hazard.t, self.hazard.variance)
        return np.sqrt(variance * self.clustering.count_factor(self.rank_at_t(t)))

    @cached_property
    def _depths(self) -> Elementwise:
        return special.digamma(self.hazard.ranks[::-1])

    @cached_property
    def step(self) -> float:
        """The spacing of the lattice that the values lie on, such as 1 for counts, or else 0."""
        gaps = np.diff(np.unique(self.sample.largest(np.floor(self.hazard.ranks))))
        step = float(gaps.min())
        if step < 1e-7 * gaps.max():
            return 0.0
        return step if np.allclose(gaps / step, np.round(gaps / step), rtol=0, atol=1e-3) else 0.0


def _notes_on_values(sample: Ranked) -> list[str]:
    notes = []
    zeros, negatives = sample.count_at(0.0), sample.size - sample.count_at_least(0.0)
    if pool_size(sample) < sample.size:
        kinds = {"zero(s)": zeros, "negative value(s)": negatives}
        found = " and ".join(f"{count:,.0f} {kind}" for kind, count in kinds.items() if count)
        notes.append(f"{found} stay in n; the shape of the tail comes from the positive values.")
    probes = sample.largest(np.linspace(0.1, 0.9, 30) * pool_size(sample))
    if np.mean(sample.is_tied(probes)) > 0.3:
        notes.append("Values are tied, as counts or rounded data are: each stands for its cell.")
    return notes


def _notes_on_order(clustering: Clustering) -> list[str]:
    notes = []
    if clustering.looks_sorted:
        notes.append("The values run in sorted stretches; order inside a stretch is ignored.")
    if clustering.found:
        notes.append(
            "The order of the values shows serial dependence or drift, which multiplies the "
            f"variance by up to {max(clustering.shape_factors):.1f} (extremal index "
            f"{clustering.extremal_index:.2f}). Intervals and maxima allow for it."
        )
    return notes
