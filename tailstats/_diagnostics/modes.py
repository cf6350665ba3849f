"""Find a wide gap that sets the largest values apart from the rest."""

from typing import NamedTuple

import numpy as np
from scipy import special

from tailstats._sample.hazard import Hazard

_NEIGHBOURS = 12  # knots on each side of a gap
_LEVEL = 3e-4  # over the rank, since more gaps are tested at each size further down
_WIDTH = 0.5  # the least gap, as a share of the way from the median to its lower end


class Gap(NamedTuple):
    """The levels on each side of a gap, and the number of values above it."""

    below: float
    above: float
    size: int


def widest_gap(hazard: Hazard, pool: float, cluster: float) -> Gap | None:
    """Test each spacing of the log excess against those before it, which no tail makes narrower.

    `cluster` is the number of values that are worth one independent value.
    """
    tail = hazard.from_rank(pool / 2)
    if tail.levels.size < 2 * _NEIGHBOURS:
        return None
    origin, tail = tail.levels[0], tail[1:]
    logs = np.log(tail.levels - origin)
    exposure = np.append(0, np.cumsum(np.diff(logs) * (tail.ranks[1:] + tail.ranks[:-1] - 1) / 2))
    end = np.arange(_NEIGHBOURS + 1, logs.size)
    knots = np.array([end - _NEIGHBOURS - 1, end - 1, end])
    (before, inside), (usual, own) = (
        np.diff(tail.events[knots], axis=0),
        np.diff(exposure[knots], axis=0),
    )
    shapes = np.maximum(before / cluster, 1e-9), np.maximum(inside / cluster, 1)
    p_values = special.betainc(*shapes, usual / np.maximum(usual + own, 1e-300))
    widths = np.where(p_values < _LEVEL / tail.ranks[end], np.diff(logs)[end - 1], 0)
    if widths.max() < np.log1p(_WIDTH):
        return None
    knot = end[widths.argmax()]
    return Gap(float(tail.levels[knot - 1]), float(tail.levels[knot]), int(tail.ranks[knot]))
