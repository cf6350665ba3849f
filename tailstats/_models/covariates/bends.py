"""Score tests, on the ranks of a fit's residuals, for a curve or a step in an effect."""

from collections.abc import Iterator

import numpy as np
import scipy
from scipy import linalg, special

from tailstats._base.types import Floats
from tailstats._base.values import random_shares
from tailstats._sample.bend import Bend

_KNOT_COUNTS = 3, 5, 9, 17  # each set of knots holds the one before
_ROWS_A_KNOT = 10
_LEAST_NEW = 0.01  # the share of a bend's variance that the other terms must leave
_LEAST_SIDE = 0.05, 8  # of a step: as a share of the rows, and as a count
_PLACES = 40  # the best of all places for a step is as the best of this many independent tests


class BendTests:
    """Each test looks at the location and at the spread, and gives the log of its p-value.

    `terms` were fitted, and bends are made from the columns of `every`.
    """

    def __init__(self, every: Floats, terms: Floats, residuals: Floats, dependence: float) -> None:
        used = ~np.isnan(residuals)
        self._every, self._dependence = every[used], dependence
        self._basis = basis = linalg.orth(np.column_stack([np.ones(used.sum()), terms[used]]))
        ranks = special.ndtri(scipy.stats.rankdata(residuals[used]) / (len(basis) + 1))
        scores = np.column_stack([ranks, ranks**2])
        scores -= basis @ (basis.T @ scores)
        self._scores = scores / (scores.std(axis=0) + 1e-300)

    def _log_p(self, bend: Bend) -> float:
        x = bend.at(self._every)
        new, sizes, _ = np.linalg.svd(x - self._basis @ (self._basis.T @ x), False)
        if not (new := new[:, sizes**2 > _LEAST_NEW * len(x)]).size:
            return 0
        seen = new.T @ self._scores
        # A series that wanders goes on doing so about the bend, and a true bend leaves noise.
        order = np.lexsort([random_shares(len(x)), self._every[:, bend.column]])
        left = (self._scores - new @ seen)[order]
        alike = np.sum(left[1:] * left[:-1], axis=0) / (np.sum(left**2, axis=0) + 1e-300)
        alike *= 1 + 2 * (len(seen) + 2) / len(x)  # each smooth term takes up some of it
        alike = alike.clip(max=1 - 1 / len(x))
        half = np.sum(seen**2 / np.maximum((1 + alike) / (1 - alike), self._dependence)) / 2
        powers = np.arange(len(seen))  # the chi-square's tail, in a form that cannot underflow
        return float(np.log(np.sum(half**powers / special.factorial(powers))) - half)

    def curves(self, column: int) -> Iterator[tuple[float, Bend]]:
        levels = np.unique(self._every[:, column])
        for count in _KNOT_COUNTS:
            if count <= min(levels.size, len(self._every) / _ROWS_A_KNOT):
                bend = Bend.of(self._every, column, np.quantile(levels, np.linspace(0, 1, count)))
                yield self._log_p(bend), bend

    def step(self, column: int) -> Iterator[tuple[float, Bend]]:
        order = np.argsort(x := self._every[:, column])
        x, below = x[order], np.arange(1, x.size)
        seen, old = (
            np.sum(np.cumsum(one[order], axis=0)[:-1] ** 2, axis=1)
            for one in (self._scores, self._basis)
        )
        side = np.minimum(below, x.size - below)
        allowed = (np.diff(x) > 0) & (below - old > _LEAST_NEW * side)
        allowed &= side >= max(_LEAST_SIDE[0] * x.size, _LEAST_SIDE[1])
        if allowed.any():
            best = np.argmax(seen / np.where(allowed, below - old, np.inf))
            bend = Bend.of(self._every, column, x[best : best + 2].mean(keepdims=True))
            yield self._log_p(bend) + np.log(_PLACES), bend
