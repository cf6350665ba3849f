"""The power laws that agree with a sample on the likely event: Proposition 1 of docs/proofs.md.

A power law is the line ``log x = log_scale - h log p``, where ``log_scale = h log C``. Two order
statistics, with a range for the log p of each, confine the point (h, log_scale) to a polygon.
"""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from tailstats._base.types import Floats
from tailstats._proved.assumption import Assumption
from tailstats._proved.event import Event, likely_event


class Region(NamedTuple):
    """Points whose convex hull is the polygon."""

    h: Floats
    log_scale: Floats


class Limits(NamedTuple):
    """The range of log p at each rank of an event, and of its gap between the pair's ranks.

    `corners` has a row for each of those two ranks, and its columns span the pairs of log p that
    are possible. It is None if the ranges leave h with no upper bound.
    """

    least: Floats
    most: Floats
    gap: tuple[float, float]
    corners: Floats | None

    @classmethod
    def of(cls, event: Event, assumption: Assumption) -> Self:
        least, most = assumption.log_p_range(event.lows, event.highs)
        narrow, wide = event.pair.log_p_gap(assumption)
        if not (narrow > 0 and wide < np.inf):
            return cls(least, most, (narrow, wide), None)
        near, deep = np.repeat([least[-2], most[-2]], 2), np.tile([least[-1], most[-1]], 2)
        # The gap's range cuts two corners off the box, which leaves a hexagon.
        corners = np.hstack(
            [
                [near, deep.clip(near + narrow, near + wide)],
                [near.clip(deep - wide, deep - narrow), deep],
            ]
        )
        return cls(least, most, (narrow, wide), corners)

    def region(self, log_near: Floats, log_deep: Floats) -> Region | None:
        """The lines through the pair's two order statistics, given as logs, at each corner.

        With several of each, it holds the polygons of them all.
        """
        if self.corners is None:
            return None
        near, deep = self.corners
        h = (log_near - log_deep)[:, None] / (deep - near)
        return Region(h.ravel(), (log_deep[:, None] + h * deep).ravel())


@lru_cache(maxsize=1024)
def usual_limits(size: int, assumption: Assumption, delta: float) -> Limits:
    return Limits.of(likely_event(size, assumption, delta), assumption)
