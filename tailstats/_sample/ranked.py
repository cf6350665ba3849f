"""A sample in order of size, whether it came as raw values, as counts or from a sketch."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from tailstats._base.types import Elementwise, Floats

# Values this close are one value that met rounding error on its way here.
_TIE_TOLERANCE = 1e-13


@dataclass(frozen=True)
class Ranked:
    """Ascending entries, each of which stands for one value or for several.

    An entry covers ``values[i]`` to ``highs[i]``, which differ only in a sketch's bins.
    ``cumulative[i]`` counts the values before entry i, and is None where each entry is one value.
    `censored` holds those of the values that are only lower bounds, and ``importance[i]`` is the
    sampling weight of each of entry i's values. `unplaced` counts further values, known only to
    be under a mark, whose weight the entries under it have taken. If `open_below`, the first
    entry is a bucket whose lower edge is a guess.
    """

    values: Floats
    highs: Floats
    cumulative: Floats | None = None
    censored: "Ranked | None" = None
    importance: Floats | None = None
    unplaced: float = 0.0
    open_below: bool = False
    is_histogram: ClassVar[bool] = False
    _LEVELS: ClassVar[tuple[str, ...]] = "values", "highs"

    @classmethod
    def of(cls, x: Floats, counts: Floats | None = None, importance: Floats | None = None) -> Self:
        """Rank values or (value, count) pairs. To save memory, bare values are sorted in place."""
        if counts is None and importance is None:
            x.sort()
            return cls(x, x)
        order = np.argsort(x)
        values = x[order]
        cumulative = None if counts is None else np.append(0.0, np.cumsum(counts[order]))
        return cls(
            values, values, cumulative, None, None if importance is None else importance[order]
        )

    @property
    def size(self) -> float:
        return float(self.values.size if self.cumulative is None else self.cumulative[-1])

    def _from_entry(self, entry: Elementwise) -> Elementwise:
        return self.size - (entry if self.cumulative is None else self.cumulative[entry])

    def _first_tied(self, x: ArrayLike) -> Elementwise:
        return self.values.searchsorted(np.subtract(x, _TIE_TOLERANCE * np.abs(x)))

    def _first_above(self, x: ArrayLike) -> Elementwise:
        return self.values.searchsorted(np.add(x, _TIE_TOLERANCE * np.abs(x)), "right")

    def count_at_least(self, x: ArrayLike) -> Elementwise:
        return self._from_entry(self._first_tied(x))

    def count_above(self, x: ArrayLike) -> Elementwise:
        return self._from_entry(self._first_above(x))

    def count_at(self, x: ArrayLike) -> Elementwise:
        return self.count_at_least(x) - self.count_above(x)

    def is_tied(self, x: Floats) -> Elementwise:
        """Whether several values equal each recorded value `x`, rather than share its bin."""
        return (self.count_at(x) > 1) & (self.highs[self._first_tied(x)] <= x)

    def largest(self, rank: ArrayLike) -> Elementwise:
        """Return the order statistic of this rank, where rank 1 is the maximum."""
        below = self.size - np.minimum(np.maximum(np.rint(rank), 1), self.size)
        if self.cumulative is None:
            return self.values[below.astype(np.intp)]
        return self.values[np.searchsorted(self.cumulative, below, side="right") - 1]

    def extent(self, x: Floats) -> tuple[Floats, Floats]:
        """The least and the most that each recorded value `x` may be."""
        return x, self.highs[self._first_above(x) - 1]

    def in_cell(self, x: Floats) -> Elementwise:
        """Whether each recorded value `x` stands for a range, as tied and binned values do."""
        return self.count_at(x) > 1

    def lower_edge(self, x: Floats) -> Floats:
        """Return where the rounding cell of each recorded value `x` is taken to begin."""
        first, following = self._first_tied(x), self._first_above(x)
        last = self.values.size - 1
        gap_below = np.where(first > 0, x - self.highs[first - 1], np.inf)
        above = self.values[np.minimum(following, last)] - self.highs[following - 1]
        gap = np.minimum(gap_below, np.where(following <= last, above, np.inf))
        return np.asarray(x - gap / 2)

    def mapped(self, rising: Callable[[Floats], Floats]) -> Self:
        levels: Any = {name: rising(getattr(self, name)) for name in self._LEVELS}
        return replace(self, censored=self.censored and self.censored.mapped(rising), **levels)

    def above(self, level: float) -> tuple[Floats, Floats]:
        """Return the entries above `level`, descending, and how many values each stands for."""
        first = int(self._first_above(level))
        values = self.values[first:] + (self.highs[first:] - self.values[first:]) / 2
        if self.cumulative is None:
            return values[::-1], np.ones(values.size)
        return values[::-1], np.diff(self.cumulative[first:])[::-1]
