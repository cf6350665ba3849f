"""The empirical cumulative hazard ``t = -log P(X > x)``, at a few hundred levels.

This is all that the default method reads, so ties, counts and censoring are dealt with here once.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from tailstats._ranked import Ranked
from tailstats._types import Floats

MINIMUM_SIZE = 30
_SHARE_USED = 0.7
_KNOT_RATIO = 1.02
_BIN_RATIO = 1.25
_BIN_COUNT = (8, 40)
_EVENTS_PER_BIN = 3.4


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


def _tail(hazard: Hazard, pool: float) -> Hazard:
    # The smallest value has no lower edge to measure from.
    return hazard[max(1, int(np.searchsorted(-hazard.ranks, -_SHARE_USED * pool))) :]


def _cut(tail: Hazard, count: int, fewest_events: Floats) -> Hazard:
    """Keep the knots that cut `tail` into about `count` bins of geometrically growing counts."""
    depth = np.log(tail.ranks[0] / tail.ranks)
    nearest = np.interp(np.linspace(depth[-1], 0, count + 1), depth, np.arange(depth.size))
    kept = [depth.size - 1]
    for knot in nearest.round().astype(int).tolist():
        if tail.events[kept[-1]] - tail.events[knot] >= fewest_events[knot]:
            kept.append(knot)
    return tail[kept[::-1]]


def tail_bins(hazard: Hazard, pool: float, dispersion: Callable[[Floats], Floats]) -> Hazard:
    """Cut the top of the pool into bins, each worth a few independent values if it can be."""
    tail = _tail(hazard, pool)
    if tail.ranks.size > 2:
        count = int(
            np.clip(np.log(tail.ranks[0] / tail.ranks[-1]) / np.log(_BIN_RATIO), *_BIN_COUNT)
        )
        for share in (1, 0.25, 0):
            cluster = np.maximum(share * dispersion(tail.ranks), 1)
            # The very top is one cluster, whose inner spacings say nothing about the tail.
            end = max(3, int(np.count_nonzero(tail.ranks >= cluster[-1] / 2)))
            bins = _cut(tail[:end], count, _EVENTS_PER_BIN * cluster)
            if bins.ranks.size > (3 if share else 2):
                return bins
    raise ValueError(
        "too few distinct uncensored values in the tail: it needs at least three levels above "
        "the smallest value, with four or more values between each and the next"
    )


def _typical(ratios: Floats) -> float:
    return float(np.mean(np.minimum(ratios, 10 * np.median(ratios))))  # a gap is not a lump


def lumpiness(hazard: Hazard, pool: float) -> float:
    """How much noisier neighbouring bins are than independent values would make them.

    Duplicated records and heaping on round numbers show here whatever the order of the data.
    """
    tail = _tail(hazard, pool)
    tail = tail[int(np.searchsorted(-tail.ranks, -4000)) :]  # curvature shows in larger bins
    if tail.ranks.size < 30:
        return 1.0
    bins = _cut(tail, 80, np.full(tail.ranks.size, _EVENTS_PER_BIN))
    steps = np.diff(bins.t)
    widths = np.diff(np.log(bins.levels) if bins.levels[0] > 0 else bins.levels)
    log_rates = np.log(np.maximum(widths, np.finfo(float).tiny) / steps)
    variances = np.diff(bins.variance) / steps**2
    # Compare each bin with the line through two others that share no edge with it.
    t = bins.t[1:] - steps / 2
    reach = t[4:] - t[:-4]
    share = (t[2:-2] - t[:-4]) / reach
    misses = log_rates[2:-2] - (1 - share) * log_rates[:-4] - share * log_rates[4:]
    noise = variances[2:-2] + (1 - share) ** 2 * variances[:-4] + share**2 * variances[4:]
    ratios = misses**2 / noise
    narrow = ratios[reach < 0.7]
    if narrow.size < 15 or (found := _typical(narrow)) < np.exp(0.2 + 5 / np.sqrt(narrow.size)):
        return 1.0
    # Lumps in the body alone must not discount the top. Bins inside the top lump show nothing.
    beyond_top_lump = max(15, int(np.count_nonzero(bins.ranks[3:-2] > found)))
    return max(1.0, min(found, 1.5 * _typical(ratios[:beyond_top_lump][-15:])))
