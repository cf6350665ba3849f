"""One likely event about uniform order statistics, on which every bound holds: Lemmas B and C.

Nothing here sees the data. The event depends only on their number, the assumption and delta.
"""

from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tailstats._base.types import Elementwise, Floats
from tailstats._proved.assumption import Assumption

# How delta is shared out. Any shares that add up to 1 at most give valid bounds.
_RATIO_SHARE, _THRESHOLD_SHARE, _LADDER_SHARE, ORDER_SHARE = 0.8, 0.1, 0.099, 1e-6
_LADDER_STEP = 1.25
_FINE_STEPS = 2 ** (np.arange(-2, 3) / 3)
_OUTWARD_STEPS = np.append(1 + np.geomspace(1e-15, 1, 26), np.inf)
MOST_VALUES = 10**15
FIRST_CHECKPOINT = 32
_EARLY_CHECKPOINTS = 20  # together they spend half of delta


class Pair(NamedTuple):
    """Ranks j < k from the top, with ranges for ``U_(k)`` and for the ratio ``U_(j) / U_(k)``."""

    j: Elementwise
    k: Elementwise
    low: Elementwise
    high: Elementwise
    ratio_low: Elementwise
    ratio_high: Elementwise

    def log_p_gap(self, assumption: Assumption) -> tuple[Elementwise, Elementwise]:
        """Lemma C: the least and the most by which log p at rank k can exceed log p at rank j."""
        least, most = assumption.log_p_range(
            np.array([self.high, self.high * self.ratio_low]),
            np.array([self.high, self.high * self.ratio_high]),
        )
        return least[0] - most[1], most[0] - least[1]


class Event(NamedTuple):
    """``U_(i)`` lies from `lows` to `highs` at each of the `ranks`. The last two are the pair's."""

    ranks: NDArray[np.int64]
    lows: Floats
    highs: Floats
    pair: Pair


def _beta_range(first: Elementwise, second: Elementwise, miss: float) -> tuple[Floats, Floats]:
    """A central range that a Beta variable misses with the probability `miss` at most.

    scipy's inverse is imprecise for huge shapes, and plainly wrong where the first is exactly 1000.
    So that shape is nudged, and each end moves out until the distribution function confirms it.
    """
    nudged, aim = first * (1 + 1e-12), miss / 2 * (1 - 1e-6)
    low, high = special.betaincinv(nudged, second, aim), special.betainccinv(nudged, second, aim)
    for step in _OUTWARD_STEPS:
        low_holds = special.betainc(first, second, low) <= miss / 2
        high_holds = special.betaincc(first, second, high) <= miss / 2
        if low_holds.all() and high_holds.all():
            break
        low = np.where(low_holds, low, np.fmax(low / step, 0))
        high = np.where(high_holds, high, np.fmin(high * step, 1))
    return low, high


def _pairs(js: Floats, ks: Floats, size: int, delta: float) -> Pair:
    """Every pair with one of these j under one of these k."""
    near, deep = np.nonzero(js[:, None] < ks)
    low, high = _beta_range(ks, size + 1 - ks, _THRESHOLD_SHARE * delta)
    j, k = js[near], ks[deep]
    return Pair(j, k, low[deep], high[deep], *_beta_range(j, k - j, _RATIO_SHARE * delta))


def _narrowest(pairs: Pair, assumption: Assumption) -> Pair:
    least, most = pairs.log_p_gap(assumption)
    # This is the ratio of the ends of the interval for h, if that is finite.
    sharpness = np.divide(least, most, out=np.full(most.shape, -np.inf), where=most < np.inf)
    return Pair(*(column[sharpness.argmax()] for column in pairs))


def _deepest_rank(size: int, assumption: Assumption, delta: float) -> int:
    """The largest k whose ``U_(k)`` is sure enough to lie within the assumption's depth."""

    def too_deep(k: int) -> bool:
        miss = special.betaincc(k, size + 1 - k, assumption.depth)
        return bool(miss >= _THRESHOLD_SHARE * delta / 2)

    return bisect_left(range(1, size + 1), True, key=too_deep)


def best_pair(size: int, assumption: Assumption, delta: float) -> Pair:
    """Of two or more values, the ranks that bound h best: from powers of 2, and then near those."""
    deepest = max(_deepest_rank(size, assumption, delta), 2)
    ranks = np.append(2.0 ** np.arange((deepest - 1).bit_length()), deepest)
    rough = _narrowest(_pairs(ranks, ranks, size, delta), assumption)
    js, ks = (np.unique((rank * _FINE_STEPS).round().clip(1, deepest)) for rank in rough[:2])
    return _narrowest(_pairs(js, ks, size, delta), assumption)


@lru_cache(maxsize=1024)
def likely_event(size: int, assumption: Assumption, delta: float) -> Event:
    """Lemma B's event, for two or more values."""
    steps = int(np.log(size) / np.log(_LADDER_STEP)) + 2
    ladder = np.unique(np.geomspace(1, size, steps).round().clip(1, size))
    lows, highs = _beta_range(ladder, size + 1 - ladder, _LADDER_SHARE * delta / ladder.size)
    pair = best_pair(size, assumption, delta)
    return Event(
        np.append(ladder, pair[:2]).astype(np.int64),
        np.append(lows, [pair.low * pair.ratio_low, pair.low]),
        np.append(highs, [pair.high * pair.ratio_high, pair.high]),
        pair,
    )


def checkpoints() -> Iterator[tuple[int, float]]:
    """The sizes at which anytime bounds are renewed, with shares of delta that add up to 1."""
    size = FIRST_CHECKPOINT
    for number in count(_EARLY_CHECKPOINTS):
        yield size, _EARLY_CHECKPOINTS / (number * (number + 1))
        size += -(-size // 4)


class Look(NamedTuple):
    """How many values a look at the data uses, with which delta, and when it next changes."""

    used: int
    delta: float
    next_size: int


def look_at(size: int, delta: float, anytime: bool) -> Look:
    if not anytime:
        return Look(size, delta, size + 1)
    used, share, sizes = 0, 1.0, checkpoints()
    while (coming := next(sizes))[0] <= size:
        used, share = coming
    return Look(used, delta * share, coming[0])


def is_enough(size: int, assumption: Assumption, delta: float) -> bool:
    """Whether a sample of this size bounds h, if it does not refute the assumption."""
    if size < 2:
        return False
    least, most = best_pair(size, assumption, delta).log_p_gap(assumption)
    return bool(least > 0 and most < np.inf)


def values_needed(size: int, assumption: Assumption, delta: float, anytime: bool) -> int | None:
    """A larger size that `is_enough`, just above one that is not; None past `MOST_VALUES`."""

    def enough(larger: int) -> bool:
        look = look_at(larger, delta, anytime)
        return is_enough(look.used, assumption, look.delta)

    while not enough(2 * size):
        if (size := 2 * size) > MOST_VALUES:
            return None
    sizes = range(size + 1, 2 * size + 1)
    return sizes[bisect_left(sizes, True, key=enough)]
