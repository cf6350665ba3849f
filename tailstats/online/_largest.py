"""The largest values of a stream."""

import math
from collections.abc import Iterable

import numpy as np

from tailstats._base.types import Floats


class Largest:
    """The `capacity` largest values seen so far, at constant cost a value.

    Examples
    --------
    >>> top = Largest(2, [3.0, 9.0, 4.0])
    >>> top.add(5.0)
    >>> top.values().tolist()
    [9.0, 5.0]
    """

    __slots__ = ("_sorted", "_waiting", "capacity", "floor")

    def __init__(self, capacity: int, values: Iterable[float] = ()) -> None:
        self.capacity = capacity
        self.floor = -math.inf if capacity else math.inf
        """Values at or below this cannot be among the largest."""
        self._sorted: Floats = np.empty(0)
        self._waiting = list(values)

    def add(self, value: float) -> None:
        """Offer one value."""
        if value > self.floor:
            self._waiting.append(value)
            if len(self._waiting) > self.capacity:
                self.values()

    def extend(self, values: Floats) -> None:
        """Offer many values."""
        self._waiting += values[values > self.floor].tolist()
        if len(self._waiting) > self.capacity:
            self.values()

    def values(self) -> Floats:
        """The values kept, largest first, as a read-only array."""
        if self._waiting:
            merged = np.concatenate([self._sorted, self._waiting])
            merged.sort()
            self._sorted, self._waiting = merged[: -self.capacity - 1 : -1].copy(), []
            self._sorted.flags.writeable = False
            if self._sorted.size == self.capacity:
                self.floor = float(self._sorted[-1])
        return self._sorted
