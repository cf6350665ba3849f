"""Score tests, on the ranks of a fit's residuals, for a curve or a step in an effect."""

from collections.abc import Iterator

import numpy as np
import scipy
from scipy import special

from tailstats._base.types import Floats
from tailstats._sample.bend import Bend

_KNOT_COUNTS = 3, 5, 8
_LEAST_NEW = 0.01  # the share of a bend's variance that the other terms must leave
_LEAST_SIDE = 0.05, 8  # of a step: as a share of the rows, and as a count
_PLACES = 40  # the best of all places for a step is as the best of this many independent tests


class BendTests:
    """Each test looks at the location and at the spread, and gives the log of its p-value."""

    def __init__(self, terms: Floats, residuals: Floats, dependence: float) -> None:
        self._used = used = ~np.isnan(residuals)
        self._basis = basis = np.linalg.qr(np.column_stack([np.ones(used.sum()), terms[used]]))[0]
        ranks = special.ndtri(scipy.stats.rankdata(residuals[used]) / (len(basis) + 1))
        scores = np.column_stack([ranks, ranks**2])
        scores -= basis @ (basis.T @ scores)
        self._scores = scores / (scores.std(axis=0) * dependence**0.5 + 1e-300)

    def curves(self, every: Floats, column: int) -> Iterator[tuple[float, Bend]]:
        levels = np.unique(every[:, column])
        for count in _KNOT_COUNTS:
            bend = Bend.of(every, column, np.quantile(levels, np.linspace(0.05, 0.95, count)))
            x = bend.at(every)[self._used]
            new, sizes, _ = np.linalg.svd(x - self._basis @ (self._basis.T @ x), False)
            if levels.size >= count and sizes[-1] ** 2 > _LEAST_NEW * len(x):
                # The chi-square's tail, in a form that cannot underflow.
                half, powers = np.sum((new.T @ self._scores) ** 2) / 2, np.arange(bend.width)
                yield np.log(np.sum(half**powers / special.factorial(powers))) - half, bend

    def step(self, every: Floats, column: int) -> tuple[float, Bend]:
        order = np.argsort(x := every[self._used, column])
        x, below = x[order], np.arange(1, x.size)
        seen, old = (
            np.sum(np.cumsum(one[order], axis=0)[:-1] ** 2, axis=1)
            for one in (self._scores, self._basis)
        )
        side = np.minimum(below, x.size - below)
        allowed = (np.diff(x) > 0) & (below - old > _LEAST_NEW * side)
        allowed &= side >= max(_LEAST_SIDE[0] * x.size, _LEAST_SIDE[1])
        best = np.argmax(half := seen / 2 / np.where(allowed, below - old, np.inf))
        knot = x[best : best + 2].mean(keepdims=True)
        return np.log(_PLACES) - half[best], Bend.of(every, column, knot)
