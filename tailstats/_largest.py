"""The largest values of a stream, and the quick estimates that need nothing else."""

import math
from collections.abc import Iterable

import numpy as np

from tailstats._types import Floats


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


def tail_count(size: int, b: float = 1) -> int:
    """``size^(2b/(2b+1))``: how many values to use, for the rate in the paper's equation (2)."""
    return max(1, round(math.pow(size, 2 * b / (2 * b + 1))))


def pareto_scale(largest: Floats, size: int, k: int, h: float) -> float:
    """The s in ``P(X > x) ≈ (x / s)^(-1/h)``, from the largest of `size` values, in falling order.

    It is ``X_(k+1) (k / size)^h``. Dividing by it makes C about 1, which equation (3) needs.
    """
    return float(largest[k]) * math.pow(k / size, h)
