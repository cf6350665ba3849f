"""Notice when the few largest values lie far beyond the tail of the rest.

No smooth model reaches them, so without this a fit would call impossible what has been seen.
"""

import numpy as np
from scipy import special

from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.classical.method import ParetoFit, Place
from tailstats._sample.hazard import pool_size, upper_part

_TOPS = np.array([1, 2, 3, 5, 8, 12])  # how many independent values are tested, in turn
_REFERENCE = 40
_LEVEL = 1e-3  # for each of those tests
_FEWEST_FITTED = 8


def far_tail(prepared: PreparedSample) -> ParetoFit | None:
    """Return a power law through the largest values, if their spacings are far wider than the next.

    In any generalised Pareto tail, spacings of the log excess times their rank are exponential,
    with a mean that does not grow towards the top.
    """
    tail = upper_part(prepared.hazard, pool_size(prepared.sample))
    origin, tail = tail.levels[0], tail[:0:-1]
    cluster = max(float(prepared.clustering.count_factor(_REFERENCE)), prepared.lumpiness)
    counts = (tail.events[0] - tail.events) / cluster
    ends = np.searchsorted(counts, np.array([_TOPS, _TOPS + _REFERENCE]) - 1e-9)
    top, end = np.minimum(ends, counts.size - 1)
    usable = (counts[top] > 0) & (counts[end] - counts[top] >= _FEWEST_FITTED)
    if not usable.any():
        return None
    top, end = top[usable], end[usable]
    at_risk = (tail.ranks[:-1] + tail.ranks[1:] - 1) / 2 / cluster
    sums = np.append(0, np.cumsum(-np.diff(np.log(tail.levels - origin)) * at_risk))
    p_values = special.betainc(counts[end] - counts[top], counts[top], 1 - sums[top] / sums[end])
    if p_values.min() > _LEVEL:
        return None
    knot = max(top[p_values.argmin()], int(np.searchsorted(counts, _FEWEST_FITTED - 1e-9)))
    xi = float(sums[knot] / counts[knot])
    place = Place(tail.levels[knot], tail.ranks[knot] - 1, tail.t[knot])
    return ParetoFit(place, xi, xi / np.sqrt(counts[knot]), origin=origin)
