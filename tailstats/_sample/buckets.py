"""A histogram as a ranked sample, whose values are known only to a bucket."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from tailstats._base.types import Elementwise, Floats
from tailstats._base.values import column
from tailstats._sample.observations import LARGEST_VALUE, checked_counts
from tailstats._sample.ranked import Ranked

# A level that is a share f through its bucket in hazard is f^p through it in x. The spread of
# log p admits both a flat density and a power law, in buckets that span a factor of ten.
_WARP_SD = 0.45


@dataclass(frozen=True)
class Buckets(Ranked):
    """Each entry is the middle of a bucket that holds values. An open bucket is censored."""

    lower_edges: Floats = field(kw_only=True)
    upper_edges: Floats = field(kw_only=True)
    is_histogram: ClassVar[bool] = True

    def in_cell(self, x: Floats) -> Elementwise:
        return np.ones(np.shape(x), dtype=bool)

    def lower_edge(self, x: Floats) -> Floats:
        return self.lower_edges.take(np.searchsorted(self.values, x))

    def _log_ranks(self) -> Elementwise:
        """At each bucket's lower edge, and at the last one's upper edge."""
        return np.log(np.append(self.count_at_least(self.values), 0) + 0.5)

    def level_at_rank(self, rank: Elementwise, doubt: Elementwise) -> Elementwise:
        place = np.interp(-np.log(rank), -self._log_ranks(), np.arange(self.values.size + 1))
        bucket = np.minimum(place.astype(np.intp), self.values.size - 1)
        low, high = self.lower_edges[bucket], self.upper_edges[bucket]
        return low + (high - low) * (place - bucket) ** np.exp(-_WARP_SD * doubt)

    def rank_at_level(self, x: Floats, doubt: Elementwise) -> Elementwise:
        bucket = np.maximum(np.searchsorted(self.lower_edges, x, side="right") - 1, 0)
        low, high = self.lower_edges[bucket], self.upper_edges[bucket]
        inside = np.clip(x, low, high) - low
        share = (inside / np.where(high > low, high - low, 1)) ** np.exp(_WARP_SD * doubt)
        return np.exp(np.interp(bucket + share, np.arange(self.values.size + 1), self._log_ranks()))


def read_histogram(edges: Any, counts: Any, cumulative: bool) -> Buckets:
    bounds, totals = column("edges", edges), column("counts", counts)
    if bounds.size != totals.size + 1 or totals.size == 0:
        raise ValueError(
            f"there must be one edge more than counts, not {bounds.size:,} edges and "
            f"{totals.size:,} counts; where only upper edges are kept, put the lowest one, "
            "such as 0, in front"
        )
    closed = bounds[:-1] if bounds[-1] == np.inf else bounds
    if not np.all(np.abs(closed) <= LARGEST_VALUE) or np.any(np.diff(bounds) <= 0):
        raise ValueError("edges must rise, and only the last may be infinite")
    if cumulative and np.any(np.diff(totals) < 0):
        raise ValueError("with cumulative=True the counts are running totals, and must not fall")
    inside = checked_counts("counts", np.diff(totals, prepend=0) if cumulative else totals)
    if (
        not cumulative
        and totals.size > 3
        and np.all(np.diff(totals) >= 0)
        and totals[-3] > 0.9 * totals[-1] > totals[0]
    ):
        raise ValueError("the counts rise and level off as running totals do; pass cumulative=True")
    held = inside > 0
    lows, highs, inside = bounds[:-1][held], bounds[1:][held], inside[held]
    if inside.size == 1:
        raise ValueError("all values lie in one bucket, which shows no tail")
    censored = None
    if held[-1] and highs[-1] == np.inf:
        highs[-1] = lows[-1]
        censored = Ranked.of(lows[-1:], inside[-1:])
    middles = lows + (highs - lows) / 2
    running = np.append(0.0, np.cumsum(inside))
    return Buckets(middles, middles, running, censored, lower_edges=lows, upper_edges=highs)
