"""Draws of the whole survival curve: the sample itself up to an anchor, and a model beyond it.

The cumulative hazard is ``t = -log P(X > x)``. The equations are those of docs/mathematics.md.
"""

from functools import cached_property

import numpy as np
from scipy import special

from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.extrapolation import EVEN_LEVELS, TailModel, even_normals

# Means are trapezoid sums over a Gumbel variable, which converge very fast.
_STEP = 0.25
_GUMBEL = np.arange(-4, 40, _STEP)
_GUMBEL_WEIGHTS = _STEP * np.exp(-_GUMBEL - np.exp(-_GUMBEL))

_NODE_STEP = 0.15
_BEYOND_THE_DATA = np.cumsum(np.geomspace(_NODE_STEP, 9, 28))
_SURE = 2.8  # standard errors, beyond which the sample's own counts rule a curve out
_FREAK = 0.1  # of the usual chance that the maximum is as large as it is
_FEWEST_KEPT = 0.01  # so that a few lucky curves cannot become all of them
_OVERFLOW = 700.0


class Curves:
    """Levels at nodes of t, with one row a draw, on a scale on which they are nearly straight."""

    def __init__(self, prepared: PreparedSample, model: TailModel) -> None:
        self._prepared, self._noise = prepared, even_normals(1)[:, None]
        self.anchor_t = model.anchor_t
        start = max(model.anchor_t - 3.3 * min(float(prepared.t_spread(model.anchor_t)), 0.5), 0)
        last = max(prepared.hazard.t[-1], model.anchor_t) + 1
        inside = np.linspace(start, last, min(int((last - start) / _NODE_STEP) + 2, 50))
        self.nodes = np.append(inside, last + _BEYOND_THE_DATA)
        self._centre = float(prepared.level_at_t(start / 2))
        self._unit = float(prepared.level_at_t(model.anchor_t + 1) - self._centre) / 8 or float(
            np.ptp(prepared.hazard.levels)
        )
        self.heights, self.xi = self._draw(model)

    def _height(self, x: Elementwise) -> Elementwise:
        with np.errstate(over="ignore"):
            return np.minimum(np.arcsinh((x - self._centre) / self._unit), _OVERFLOW)

    def _level(self, height: Floats) -> Floats:
        with np.errstate(over="ignore"):
            x = self._centre + self._unit * np.sinh(np.where(height < _OVERFLOW, height, np.inf))
        return np.minimum(self._prepared.on_lattice(x), self._prepared.bound)

    def _in_sample(self, t: Elementwise, noise: Elementwise) -> Elementwise:
        """The sample's level at t, if its count is out by `noise` standard errors."""
        return self._prepared.level_at_t(t + noise * self._prepared.t_spread(t), noise)

    def _reaching_the_maximum(self, heights: Floats) -> Elementwise:
        """Equation (17): draw again, thinning the curves under which the maximum is a freak."""
        hazard = self._prepared.hazard
        short = np.count_nonzero(
            heights < self._height(hazard.levels[-1] - hazard.slack[-1]), axis=1
        )
        reached = np.append(self.nodes[0], self.nodes)[short]
        weights = np.clip(np.exp(hazard.t[-1] - reached) / _FREAK, _FEWEST_KEPT, 1)
        # A stretch of a dependent series may be a wild one, so its maximum says less.
        total = np.cumsum(weights ** (1 / self._prepared.clustering.count_factor(1)))
        return np.searchsorted(total, EVEN_LEVELS * total[-1])

    def _draw(self, model: TailModel) -> tuple[Floats, Floats]:
        """Equation (16)."""
        prepared, nodes, tail = self._prepared, self.nodes, model.extrapolate(self.nodes)
        start = tail.anchor_t[:, None] - self._noise * prepared.t_spread(tail.anchor_t)[:, None]
        z = np.zeros((start.size, nodes.size))
        with np.errstate(over="ignore", invalid="ignore"):
            np.cumsum(
                tail.slopes * np.maximum(nodes[1:] - np.maximum(nodes[:-1], start), 0),
                axis=1,
                out=z[:, 1:],
            )
            z += tail.slopes[:, :1] * np.maximum(nodes[0] - start, 0)
            theta = np.where(tail.theta == 0, 1e-300, tail.theta)[:, None]
            levels = tail.anchor[:, None] + np.expm1(theta * z) / theta
        draw, node = np.nonzero(nodes < start)
        spreads, noise = prepared.t_spread(nodes), self._noise[draw, 0]
        own = prepared.level_at_t(nodes[node] + noise * spreads[node], noise)
        levels[draw, node] = np.minimum(own, tail.anchor[draw])
        heights = self._height(levels)
        kept = self._reaching_the_maximum(heights)
        heights, xi, self._noise = heights[kept], tail.xi[kept], self._noise[kept]

        # The model's part is widened, and the sample's part is not.
        middle = np.median(heights, axis=0)
        down, up = 1 + np.outer(
            np.subtract(model.margins, 1), np.clip(nodes - model.anchor_t, 0, 1)
        )
        widening = np.where(heights < middle, down, up)
        heights = np.where(heights < _OVERFLOW, middle + widening * (heights - middle), _OVERFLOW)
        floor = self._height(self._in_sample(nodes, -_SURE))
        cluster = max(prepared.lumpiness, prepared.clustering.burst_size)
        seen = nodes + _SURE * spreads < prepared.t_at_rank(cluster)
        ceiling = np.where(seen, self._height(self._in_sample(nodes, _SURE)), np.inf)
        heights = np.maximum.accumulate(np.clip(heights, floor, ceiling), axis=1)
        return heights, xi if prepared.bound == np.inf else np.minimum(xi, 0)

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
            own = self._in_sample(t[body], np.broadcast_to(noise, t.shape)[body])
            levels[body] = np.minimum(
                own, np.broadcast_to(self._level(heights[:, :1]), t.shape)[body]
            )
        return levels

    def level(self, t: Floats, shares: Floats) -> Floats:
        """For each of the `shares`, that quantile over the draws of the level at each `t`."""
        return self._levels(self._bands(shares), special.ndtri(shares)[:, None], t)

    def survival(self, x: Floats, shares: Floats) -> Floats:
        """For each of the `shares`, that quantile over the draws of the chance to exceed `x`."""
        prepared, nodes, noise = self._prepared, self.nodes, special.ndtri(shares)[:, None]
        t = prepared.t_at_rank(prepared.sample.rank_at_level(x, noise))
        t = np.maximum(t - noise * prepared.t_spread(t), 0)
        height = self._height(prepared.end_of_cell(x))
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
