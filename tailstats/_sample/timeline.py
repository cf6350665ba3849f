"""What is kept of the order of a series: its opening stretch, and when its largest values came."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tailstats._base.types import Floats

OPENING_SIZE = 16_384
PEAK_COUNT = 8_192
_SLICE = 65_536


@dataclass(frozen=True)
class Timeline:
    """The first values of a series, and all those above `floor` with their positions."""

    size: int = 0
    opening: Floats = field(default_factory=lambda: np.empty(0))
    floor: float = -np.inf
    peaks: Floats = field(default_factory=lambda: np.empty(0))
    times: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))

    def then(self, later: Self) -> Self:
        """Return the timeline of this series followed by another."""
        peaks = np.concatenate([self.peaks, later.peaks])
        times = np.concatenate([self.times, later.times + self.size])
        floor = max(self.floor, later.floor)
        if peaks.size > PEAK_COUNT:
            floor = max(floor, np.partition(peaks, -PEAK_COUNT - 1)[-PEAK_COUNT - 1])
        opening = np.append(self.opening, later.opening[: OPENING_SIZE - self.opening.size])
        kept = peaks > floor
        return type(self)(self.size + later.size, opening, float(floor), peaks[kept], times[kept])

    def extended(self, values: Floats) -> Self:
        """Return the timeline of this series followed by `values`."""
        timeline, start = self, 0
        while start < values.size:
            # Slices grow as the floor rises, so that each brings a bounded number of peaks.
            piece = values[start : start + min(_SLICE + timeline.size, 32 * _SLICE)]
            times = np.flatnonzero(piece > timeline.floor)
            timeline = timeline.then(
                type(self)(piece.size, piece, timeline.floor, piece[times], times)
            )
            start += piece.size
        return timeline
