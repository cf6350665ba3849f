"""Notice a row of totals at the foot of a table."""

from collections import defaultdict

import numpy as np

from tailstats._base.types import Floats


class TotalsGuard:
    """Refuses a last row that is the sum of the others, which would pass for the largest value."""

    def __init__(self) -> None:
        self._sums: dict[str, float] = defaultdict(float)
        self._latest: dict[str, Floats] = {}

    def see(self, name: str, values: Floats) -> None:
        with np.errstate(all="ignore"):
            total = values.sum()
            self._sums[name] += np.nansum(values) if np.isnan(total) else total
        self._latest[name] = values

    def check(self) -> None:
        for name, values in self._latest.items():
            *others, last = values[~np.isnan(values)][-30:].tolist() or [0.0]
            large = len(others) > 1 and abs(last) > max(map(abs, others))
            doubles = large and last == 2 * others[-1]  # as the edges of logarithmic bins do
            if large and not doubles and abs(self._sums[name] - 2 * last) < 1e-4 * abs(last):
                raise ValueError(
                    f"the last value of column {name!r}, {last:g}, is the sum of the others; "
                    "remove the row of totals"
                )
