"""The data as the likelihood sees it: the tail in bins, each with a noisy log rate.

The equation numbers in this folder are those of docs/mathematics.md.
"""

import numpy as np
from scipy import special

from tailstats._base.types import Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.default import constants
from tailstats._sample.hazard import Hazard, pool_size
from tailstats._sample.ranked import Ranked

_WIDEST_RANGE = 1e250
_ENOUGH_BINS = 3


def _tail_pool(sample: Ranked) -> float:
    """The values that the upper tail is a tail of: in a two-sided law, the upper half."""
    pool = pool_size(sample)
    low, median, high = sample.largest(pool * np.array([0.9, 0.5, 0.1]))
    balance = (median - low) / (high - median) if high > median else 1
    return float(pool * np.interp(balance, constants.TWO_SIDED, [1, 0.5]))


def _edges(hazard: Hazard, pool: float, dispersion: float) -> Hazard:
    """Cut the top of the pool into bins, each worth a few independent values if it can be."""
    deepest = max(constants.SHARE_USED * pool, min(pool, constants.FEWEST_USED))
    # Coarse or scarce data must give more of itself, and then smaller bins.
    for rank, cluster, events in (
        (deepest, dispersion, constants.EVENTS_PER_BIN),
        (np.inf, dispersion, 1),
        (np.inf, 1, 1),
    ):
        tail = hazard.from_rank(rank)
        # Inside the top cluster, spacings are narrow as at the end of a bounded tail.
        tail = tail[: np.count_nonzero(tail.ranks > 0.6 * cluster)]
        if tail.ranks.size > 2:
            count = np.log(tail.ranks[0] / tail.ranks[-1]) / constants.BIN_WIDTH
            edges = tail.cut(int(np.clip(count, *constants.BIN_COUNT)), events * cluster)
            if edges.ranks.size > (2 if cluster == events == 1 else _ENOUGH_BINS):
                return edges
    raise ValueError(
        "too few distinct uncensored values in the tail: it needs at least three levels"
    )


class Bins:
    """Equations (3) to (5).

    Attributes
    ----------
    edges : Hazard
    dispersion : float
        How many values are worth one independent value.
    clock : float
        The hazard at the foot of the pool, from which `t` and `middles` count.
    base, spread : float
        The lowest edge, and the rise over about one unit of hazard from it: the origin and the
        unit of `excess`.
    """

    def __init__(self, prepared: PreparedSample) -> None:
        pool, bursts = _tail_pool(prepared.sample), prepared.clustering.burst_size
        discount = np.interp(np.log(bursts), np.log(constants.BURSTS), [0, 1])
        self.dispersion = max(prepared.lumpiness, float(bursts**discount))
        self.edges = edges = _edges(prepared.hazard, pool, self.dispersion)
        self.clock = min(float(prepared.t_at_rank(pool + 0.5)), edges.t[0])
        self.t = edges.t - self.clock
        self.middles = (self.t[1:] + self.t[:-1]) / 2

        self.base, widths, steps = float(edges.levels[0]), np.diff(edges.levels), np.diff(edges.t)
        if (edges.levels[-1] - self.base) / _WIDEST_RANGE > widths.min():
            raise ValueError(
                "the tail spans more than 250 powers of ten; fit the logarithms of the values"
            )
        above = edges.levels[1:] - self.base
        self.spread = float(
            np.exp(np.interp(1, self.t[1:] - self.t[0], np.log(above / (self.t[1:] - self.t[0]))))
        )
        self.excess, self._widths = (edges.levels - self.base) / self.spread, widths / self.spread

        events = steps**2 / np.diff(edges.variance)
        shape = np.maximum(events / self.dispersion, np.minimum(events, 2))
        self.variance = special.zeta(2, shape) * shape * self.dispersion / events
        self.variance += (edges.slack[1:] / widths) ** 2 + 1e-8
        self._offset = np.log(steps) + special.digamma(shape) - np.log(shape)

    def log_rates(self, origins: Floats) -> tuple[Floats, Floats]:
        """Return the log rates and the log Jacobians, as origins by bins.

        `origins` are in the units of `excess`. Bins that reach down to one get NaN.
        """
        distance = self.excess - origins[:, None]
        beyond = (origins > self.excess[-1])[:, None]
        nearer = np.where(beyond, -distance[:, 1:], distance[:, :-1])
        nearer[nearer <= 0] = np.nan
        log_widths = np.log(np.log1p(self._widths / nearer))
        return log_widths - self._offset, -log_widths - np.log(nearer + ~beyond * self._widths)
