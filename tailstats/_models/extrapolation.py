"""Plausible continuations of a sample's tail, from which every answer and interval is read."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy import special

from tailstats._base.types import Elementwise, Floats

DRAW_COUNT = 2000
EVEN_LEVELS = (np.arange(DRAW_COUNT) + 0.5) / DRAW_COUNT


def even_normals(stream: int) -> Floats:
    """Evenly spread normal scores in a fixed shuffled order, so that answers repeat exactly."""
    return np.random.default_rng(stream).permutation(special.ndtri(EVEN_LEVELS))


@dataclass(frozen=True)
class Extrapolation:
    """Draws of the level x against s, the cumulative hazard beyond an anchor.

    ``x = anchor + expm1(theta z) / theta``, and z is piecewise linear in s: it has one row of
    `slopes` a draw, with one slope from each of the `knots` on. Arrays hold one row a draw.
    """

    anchor: float
    anchor_t: float
    xi: Floats
    theta: Floats
    knots: Floats
    slopes: Floats

    @classmethod
    def generalised_pareto(
        cls, anchor: float, anchor_t: float, xi: Floats, scale: Floats
    ) -> "Extrapolation":
        return cls(anchor, anchor_t, xi, xi / scale, np.zeros(1), scale[:, None])

    def _z_at_knots(self) -> Floats:
        rises = self.slopes[:, :-1] * np.diff(self.knots)
        return np.cumsum(np.column_stack([np.zeros(len(rises)), rises]), axis=1)

    def level(self, s: Floats) -> Floats:
        piece = np.searchsorted(self.knots, s, side="right") - 1
        start, slope = (np.take_along_axis(a, piece, 1) for a in (self._z_at_knots(), self.slopes))
        z = start + slope * (s - self.knots[piece])
        with np.errstate(over="ignore"):
            return np.asarray(self.anchor + z * special.exprel(self.theta[:, None] * z))

    def hazard(self, x: float) -> Floats:
        """Invert `level`; infinite where `x` lies beyond the end of a bounded tail."""
        with np.errstate(all="ignore"):
            growth = self.theta * (x - self.anchor)
            z = np.where(self.theta == 0, x - self.anchor, np.log1p(growth) / self.theta)
            z[growth <= -1] = np.inf
            starts, draws = self._z_at_knots(), np.arange(z.size)
            piece = np.count_nonzero(starts <= z[:, None], axis=1) - 1
            inside = (z - starts[draws, piece]) / self.slopes[draws, piece]
        return np.asarray(self.knots[piece] + inside)

    def log_c(self) -> Floats:
        """The limit of ``alpha log x - t``, for the draws with ``xi > 0``."""
        heavy = self.xi > 0
        theta = self.theta[heavy]
        log_x = theta * self._z_at_knots()[heavy, -1] - np.log(theta)
        return np.asarray(log_x / self.xi[heavy] - self.anchor_t - self.knots[-1])


class TailModel(Protocol):
    """What a method must provide to back a `TailFit`."""

    def xi_quantile(self, level: Elementwise) -> Elementwise:
        """Quantiles of the confidence distribution of xi."""

    def extrapolate(self) -> Extrapolation:
        """Draws of the tail that follow that distribution."""
