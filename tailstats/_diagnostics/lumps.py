"""Find duplicated records and heaps on round numbers, whatever the order of the data."""

import numpy as np

from tailstats._base.types import Floats
from tailstats._sample.hazard import Hazard
from tailstats._sample.ranges import Ranges

_TOP_LEVELS = 30


def _typical(ratios: Floats) -> float:
    return float(np.mean(np.minimum(ratios, 10 * np.median(ratios))))  # a gap is not a lump


def roughness(hazard: Hazard, pool: float) -> float:
    """How much noisier neighbouring bins are than independent values would make them."""
    tail = hazard.from_rank(min(0.7 * pool, 4000))  # curvature shows in larger bins
    if tail.ranks.size < 30:
        return 1.0
    bins = tail.cut(80, 3.4)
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


def copies(ranges: Ranges) -> float:
    """How many times the largest values occur, if rounding cannot be the cause."""
    if np.diff(ranges.largest(np.arange(1, _TOP_LEVELS))).all():
        return 1.0
    top = np.unique(ranges.largest(np.geomspace(1, ranges.size, 500)))[-_TOP_LEVELS - 1 : -1]
    if (
        top.size < _TOP_LEVELS
        or not ranges.is_exact(top).all()
        or ranges.censored_from(top[0]) > ranges.count_above(top[-1])
    ):
        return 1.0
    counts, gaps = ranges.count_at(top), np.diff(top)
    lower, upper = np.split(counts, 2)
    # Rounding leaves even gaps, or counts that grow away from the top.
    if np.median(upper) < 2 or lower.sum() > 2 * upper.sum() or gaps.max() < 20 * gaps.min():
        return 1.0
    return float(counts @ counts / counts.sum())
