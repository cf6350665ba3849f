"""Draws of the whole survival curve: the sample itself up to an anchor, and a model beyond it."""

import numpy as np

from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.extrapolation import Extrapolation, even_normals

# Means are trapezoid sums over a Gumbel variable, which converge very fast.
_STEP = 0.25
_GUMBEL = np.arange(-4, 40, _STEP)
_GUMBEL_WEIGHTS = _STEP * np.exp(-_GUMBEL - np.exp(-_GUMBEL))


class Curves:
    """Each method returns one value a draw. The cumulative hazard is ``t = -log P(X > x)``."""

    def __init__(self, prepared: PreparedSample, tail: Extrapolation) -> None:
        self._prepared, self.tail = prepared, tail
        self._count_noise = even_normals(1)[:, None]
        clustering = prepared.clustering
        spread = np.exp(clustering.log_extremal_index_sd * even_normals(2))
        self._extremal_index = np.minimum(clustering.extremal_index * spread, 1)[:, None]

    def _noise(self, t: Elementwise) -> Elementwise:
        """How far the true hazard lies from the empirical one."""
        return self._count_noise * self._prepared.t_spread(np.minimum(t, self.tail.anchor_t))

    def _levels(self, t: Elementwise) -> Floats:
        prepared, tail = self._prepared, self.tail
        empirical = t - self._noise(t)
        # The value of rank k is the quantile for each t between those of ranks k ± 1/2.
        body = prepared.sample.largest(prepared.rank_at_t(empirical))
        beyond = tail.level(np.maximum(empirical - tail.anchor_t, 0))
        if step := prepared.step:
            origin = prepared.sample.values[0]
            beyond = origin + step * np.round((beyond - origin) / step)
        return np.where(empirical < tail.anchor_t, body, beyond)

    def level(self, t: float) -> Floats:
        return self._levels(t)[:, 0]

    def survival(self, x: float) -> Floats:
        prepared, tail = self._prepared, self.tail
        if step := prepared.step:
            origin = prepared.sample.values[0]
            x = origin + step * (np.floor((x - origin) / step + 1e-9) + 0.5)
        if x < tail.anchor:
            t = prepared.t_at_rank(prepared.sample.count_above(x) + 0.5)
        else:
            t = tail.anchor_t + tail.hazard(x)[:, None]
        return np.asarray(np.exp(-np.maximum(t + self._noise(t), 0))[:, 0])

    def _mean(self, t: Elementwise) -> Floats:
        """Average the levels at `t`, which holds the hazard at each Gumbel node."""
        xi = self.tail.xi
        with np.errstate(all="ignore"):
            terms = self._levels(t) * _GUMBEL_WEIGHTS
            # Beyond the last node the terms fall geometrically.
            total = terms.sum(axis=1) + terms[:, -1] / np.expm1((1 - xi) * _STEP)
        return np.where(xi < 1, total, np.inf)

    def _t_of_maximum(self, m: float, minus_log_level: Elementwise) -> Elementwise:
        clusters = np.maximum(m * self._extremal_index, 1)
        return -np.log(-np.expm1(-minus_log_level / clusters))

    def shortfall(self, t: float) -> Floats:
        return self._mean(t + self._t_of_maximum(1, np.exp(-_GUMBEL)))

    def expected_maximum(self, m: float) -> Floats:
        return self._mean(self._t_of_maximum(m, np.exp(-_GUMBEL)))

    def maximum_quantile(self, m: float, q: float) -> Floats:
        return self._levels(self._t_of_maximum(m, -np.log(q)))[:, 0]

    def log_c(self) -> Floats:
        return np.asarray(self.tail.log_c() - self._noise(np.inf)[self.tail.xi > 0, 0])
