"""The empirical cumulative hazard ``t = -log P(X > x)``, at a few hundred levels.

This is all that the default method reads, so ties, counts and censoring are dealt with here once.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from tailstats._base.types import Floats
from tailstats._sample.ranked import Ranked

MINIMUM_SIZE = 30
_SHARE_USED = 0.7
_KNOT_RATIO = 1.02
_BIN_RATIO = 1.25
_BIN_COUNT = (8, 40)
EVENTS_PER_BIN = 3.4


@dataclass(frozen=True)
class Hazard:
    """Ascending levels with their rank, and the cumulative hazard, its variance and its events."""

    levels: Floats
    ranks: Floats
    t: Floats
    variance: Floats
    events: Floats

    def __getitem__(self, knots: slice | list[int]) -> "Hazard":
        columns = (self.levels, self.ranks, self.t, self.variance, self.events)
        return Hazard(*(column[knots] for column in columns))


def pool_size(sample: Ranked) -> float:
    """Count the values that can belong to the tail: the positive ones, unless they are rare."""
    positives = float(sample.count_above(0.0))
    negatives = sample.size - float(sample.count_at_least(0.0))
    if negatives == 0 or positives >= max(MINIMUM_SIZE, negatives / 10):
        return positives
    return sample.size


def _geometric_ranks(top: float) -> Floats:
    return np.geomspace(1, top, int(np.log(top) / np.log(_KNOT_RATIO)) + 2)


def empirical_hazard(sample: Ranked) -> Hazard:
    """Estimate the cumulative hazard at order statistics, and at the lower edges of ties.

    The k-th largest of n values lies at ``t = digamma(n + 1) - digamma(k)`` on average, with
    variance ``trigamma(k) - trigamma(n + 1)``. Censored values leave without adding hazard.
    """
    from_top = _geometric_ranks(sample.size)
    wanted = np.concatenate([from_top, sample.size + 1 - from_top[::4]])
    values = np.unique(sample.largest(wanted))
    at_least, distinct = np.unique(sample.count_at_least(values), return_index=True)
    values, at_least = values[distinct][::-1], at_least[::-1]
    tied = at_least - sample.count_above(values) > 1
    levels = np.where(tied, sample.lower_edge(values), values)
    levels[0] = values[0]
    # Cells can overlap where many values differ only by rounding error.
    rising = np.append(True, levels[1:] > np.maximum.accumulate(levels)[:-1])
    values, levels, tied = values[rising], levels[rising], tied[rising]
    ranks = at_least[rising] + tied / 2

    before = np.append(sample.size + 1, ranks[:-1])
    passed = events = before - ranks
    if (censored := sample.censored) is not None:
        waiting = np.where(tied, censored.count_at_least(values), censored.count_above(values))
        events = np.maximum(passed + np.diff(waiting, prepend=censored.size), 0)
    observed = events / passed
    t = np.cumsum(observed * (special.digamma(before) - special.digamma(ranks)))
    variance = np.cumsum(observed * (special.zeta(2, ranks) - special.zeta(2, before)))
    return Hazard(levels, ranks, t, variance, np.cumsum(events))


def upper_part(hazard: Hazard, pool: float) -> Hazard:
    # The smallest value has no lower edge to measure from.
    return hazard[max(1, int(np.searchsorted(-hazard.ranks, -_SHARE_USED * pool))) :]


def cut(tail: Hazard, count: int, fewest_events: Floats) -> Hazard:
    """Keep the knots that cut `tail` into about `count` bins of geometrically growing counts."""
    depth = np.log(tail.ranks[0] / tail.ranks)
    nearest = np.interp(np.linspace(depth[-1], 0, count + 1), depth, np.arange(depth.size))
    kept = [depth.size - 1]
    for knot in nearest.round().astype(int).tolist():
        if tail.events[kept[-1]] - tail.events[knot] >= fewest_events[knot]:
            kept.append(knot)
    return tail[kept[::-1]]


def _below_top_clusters(tail: Hazard, cluster: Floats) -> Hazard:
    """Leave out the last few clusters, whose narrow inner spacings would pass for an end point."""
    last = max(2, int(np.argmax(np.append(tail.ranks < 3 * (cluster - 1), True))) - 1)
    if last == tail.ranks.size - 1:
        return tail
    knots = [int(np.clip(np.searchsorted(tail.t, tail.t[last] - 2), 1, last - 1)), last, -1]
    rise_below, rise_above = np.diff(np.log(tail.levels[knots] - tail.levels[0]))
    run_below, run_above = np.diff(tail.t[knots])
    # Wide spacings are real evidence, whatever the clusters.
    return tail if rise_above * run_below > 2 * rise_below * run_above else tail[: last + 1]


def tail_bins(hazard: Hazard, pool: float, cluster_size: Callable[[Floats], Floats]) -> Hazard:
    """Cut the top of the pool into bins, each worth a few independent values if it can be."""
    tail = upper_part(hazard, pool)
    if tail.ranks.size > 2:
        count = int(
            np.clip(np.log(tail.ranks[0] / tail.ranks[-1]) / np.log(_BIN_RATIO), *_BIN_COUNT)
        )
        for share in (1, 0.25, 0):
            cluster = np.maximum(share * cluster_size(tail.ranks), 1)
            bins = cut(_below_top_clusters(tail, cluster), count, EVENTS_PER_BIN * cluster)
            if bins.ranks.size > (3 if share else 2):
                return bins
    raise ValueError(
        "too few distinct uncensored values in the tail: it needs at least three levels above "
        "the smallest value, with four or more values between each and the next"
    )
