"""Draws of the whole survival curve: the sample itself up to an anchor, and a model beyond it.

The cumulative hazard is ``t = -log P(X > x)``.
"""

from functools import cached_property

import numpy as np
from scipy import special

from tailstats._answers.drawing import draw
from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.extrapolation import TailModel, even_normals

# Means are trapezoid sums over a Gumbel variable, which converge very fast.
_STEP = 0.25
_GUMBEL = np.arange(-4, 40, _STEP)
_GUMBEL_WEIGHTS = _STEP * np.exp(-_GUMBEL - np.exp(-_GUMBEL))


class Curves:
    """One model's draws, and the questions that are read from them."""

    def __init__(self, prepared: PreparedSample, model: TailModel) -> None:
        self._prepared, self.anchor_t = prepared, model.anchor_t
        self.nodes, self._scale, self.heights, self._noise, self.xi = draw(prepared, model)

    def _level(self, height: Floats) -> Floats:
        return np.minimum(
            self._prepared.on_lattice(self._scale.level(height)), self._prepared.bound
        )

    @cached_property
    def _ordered(self) -> Floats:
        return np.sort(self.heights, axis=0)

    def _bands(self, shares: Floats) -> Floats:
        rows = np.minimum(shares * len(self.heights), len(self.heights) - 1).astype(int)
        return self._ordered.take(rows, axis=0)

    def _levels(self, heights: Floats, noise: Floats, t: Floats) -> Floats:
        """Read each row of `heights` at its row of `t`."""
        t = np.broadcast_to(t, (len(heights), t.shape[-1]))
        piece = np.clip(np.searchsorted(self.nodes, t) - 1, 0, self.nodes.size - 2)
        share = (t - self.nodes[piece]) / np.diff(self.nodes)[piece]
        low, high = (np.take_along_axis(heights, piece + side, 1) for side in (0, 1))
        levels = self._level(low + share * (high - low))
        if (body := t < self.nodes[0]).any():
            own = self._prepared.own_level(t[body], np.broadcast_to(noise, t.shape)[body])
            at_first_node = np.broadcast_to(self._level(heights[:, :1]), t.shape)
            levels[body] = np.minimum(own, at_first_node[body])
        return levels

    def level(self, t: Floats, shares: Floats) -> Floats:
        """For each of the `shares`, that quantile over the draws of the level at each `t`."""
        return self._levels(self._bands(shares), special.ndtri(shares)[:, None], t)

    def survival(self, x: Floats, shares: Floats) -> Floats:
        """For each of the `shares`, that quantile over the draws of the chance to exceed `x`."""
        prepared, nodes, noise = self._prepared, self.nodes, special.ndtri(shares)[:, None]
        t = prepared.t_at_rank(prepared.sample.rank_at_level(x, noise))
        t = np.maximum(t - noise * prepared.t_spread(t), 0)
        height = self._scale.height(prepared.end_of_cell(x))
        for row, band in zip(t, self._bands(shares), strict=True):
            piece = np.clip(np.searchsorted(band, height, side="right") - 1, 0, nodes.size - 2)
            rise = np.maximum(band[piece + 1] - band[piece], 1e-300)
            with np.errstate(over="ignore"):
                fitted = nodes[piece] + (height - band[piece]) / rise * np.diff(nodes)[piece]
            row[:] = np.where(height >= band[0], fitted, np.minimum(row, nodes[0]))
        return np.where(x < prepared.bound, np.exp(-t), 0)

    # The answers below have one value a draw.

    def draws(self, t: Floats) -> Floats:
        return self._levels(self.heights, self._noise, t)

    def _mean(self, t: Floats) -> Floats:
        """Average the levels at `t`, which holds the hazard at each Gumbel node."""
        with np.errstate(all="ignore"):
            terms = self.draws(t) * _GUMBEL_WEIGHTS
            # Beyond the last node the terms fall geometrically.
            total = terms.sum(axis=1) + terms[:, -1] / np.expm1((1 - self.xi) * _STEP)
        return np.where(self.xi < 1, total, np.inf)

    def _t_of_maximum(self, m: float, minus_log_level: Elementwise) -> Floats:
        clustering = self._prepared.clustering
        spread = np.exp(clustering.log_extremal_index_sd * even_normals(2))[:, None]
        clusters = np.maximum(m * np.minimum(clustering.extremal_index * spread, 1), 1)
        return np.asarray(-np.log(-np.expm1(-minus_log_level / clusters)))

    def order_statistics(self, t: Floats) -> Floats:
        """Where the values expected at each `t` may fall in another sample."""
        scatter = even_normals(3)[:, None] * self._prepared.t_spread(t)
        return self.draws(np.maximum(t + scatter, 0))

    def shortfall(self, t: float) -> Floats:
        return self._mean(t - np.log(-np.expm1(-np.exp(-_GUMBEL))))

    def expected_maximum(self, m: float) -> Floats:
        return self._mean(self._t_of_maximum(m, np.exp(-_GUMBEL)))

    def maximum_quantile(self, m: float, q: float) -> Floats:
        return self.draws(self._t_of_maximum(m, -np.log(q)))[:, 0]
