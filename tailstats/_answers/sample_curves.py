"""Curves that are the sample itself up to an anchor, and a model beyond it."""

from functools import cached_property

import numpy as np
from scipy import special

from tailstats._answers.curves import Curves
from tailstats._answers.drawing import draw
from tailstats._base.types import Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.extrapolation import TailModel


class SampleCurves(Curves):
    def __init__(self, prepared: PreparedSample, confidence_level: float, model: TailModel) -> None:
        super().__init__(prepared, confidence_level)
        self._nodes, self._scale, self._heights, self._noise, self.xi = draw(prepared, model)

    def _level(self, height: Floats) -> Floats:
        return self.recordable(self._scale.level(height))

    @cached_property
    def _ordered(self) -> tuple[Floats, Floats]:
        """The heights of the value and of the interval's ends, and the noise of each."""
        outside = (1 - self.confidence_level) / 2
        shares = np.array([0.5, outside, 1 - outside])
        rows = np.minimum(shares * len(self._heights), len(self._heights) - 1).astype(int)
        return np.sort(self._heights, axis=0)[rows], special.ndtri(shares)[:, None]

    def _levels(self, heights: Floats, noise: Floats, t: Floats) -> Floats:
        """Read each row of `heights` at its row of `t`."""
        t = np.broadcast_to(t, (len(heights), t.shape[-1]))
        piece = np.clip(np.searchsorted(self._nodes, t) - 1, 0, self._nodes.size - 2)
        share = (t - self._nodes[piece]) / np.diff(self._nodes)[piece]
        low, high = (np.take_along_axis(heights, piece + side, 1) for side in (0, 1))
        levels = self._level(low + share * (high - low))
        if (body := t < self._nodes[0]).any():
            own = self.prepared.own_level(t[body], np.broadcast_to(noise, t.shape)[body])
            at_first_node = np.broadcast_to(self._level(heights[:, :1]), t.shape)
            levels[body] = np.minimum(own, at_first_node[body])
        return levels

    def draws(self, t: Floats) -> Floats:
        return self._levels(self._heights, self._noise, t)

    def level(self, t: Floats) -> Floats:
        return self._levels(*self._ordered, t)

    def survival(self, x: Floats) -> Floats:
        prepared, nodes, (bands, noise) = self.prepared, self._nodes, self._ordered
        t = prepared.t_at_rank(prepared.sample.rank_at_level(x, noise))
        t = np.maximum(t - noise * prepared.t_spread(t), 0)
        height = self._scale.height(prepared.end_of_cell(x))
        for row, band in zip(t, bands, strict=True):
            piece = np.clip(np.searchsorted(band, height, side="right") - 1, 0, nodes.size - 2)
            rise = np.maximum(band[piece + 1] - band[piece], 1e-300)
            with np.errstate(over="ignore"):
                fitted = nodes[piece] + (height - band[piece]) / rise * np.diff(nodes)[piece]
            row[:] = np.where(height >= band[0], fitted, np.minimum(row, nodes[0]))
        return np.where(x < prepared.bound, np.exp(-t), 0)
