"""Plausible continuations of a sample's tail, from which every answer and interval is read."""

from functools import cache
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

from tailstats._base.types import Elementwise, Floats

DRAW_COUNT = 1000
EVEN_LEVELS = (np.arange(DRAW_COUNT) + 0.5) / DRAW_COUNT


@cache
def even_normals(stream: int) -> Floats:
    """Evenly spread normal scores in a fixed shuffled order, so that answers repeat exactly."""
    return np.random.default_rng(stream).permutation(special.ndtri(EVEN_LEVELS))


def pick_evenly(weights: Floats) -> Elementwise:
    """A position for each draw, in proportion to `weights`, evenly rather than at random."""
    total = np.cumsum(weights)
    return np.searchsorted(total, EVEN_LEVELS * total[-1])


class Extrapolation(NamedTuple):
    """Draws of the level x against the cumulative hazard t, with one row a draw.

    ``x = anchor + expm1(theta z) / theta``, where z is 0 at `anchor_t`, and has the given `slopes`
    between the nodes of t that were asked for. `xi` is the extreme value index far out.
    """

    anchor: Floats
    anchor_t: Floats
    theta: Floats
    slopes: Floats
    xi: Floats


class PowerLaw(NamedTuple):
    """Draws of xi, each with a point on its law: a level, its distance from the origin, and t."""

    xi: Floats
    level: Floats
    distance: Floats
    t: Floats


class TailModel(Protocol):
    """What a method must provide to back a `TailFit`."""

    @property
    def anchor_t(self) -> float:
        """The hazard below which answers come from the sample itself."""

    @property
    def margins(self) -> tuple[float, float]:
        """The factors by which draws below and above the median are moved away from it."""

    def xi_quantile(self, level: Elementwise) -> Elementwise:
        """Quantiles of the confidence distribution of xi."""

    def power_law(self) -> PowerLaw:
        """The draws that have a positive xi, from which C is read."""

    def extrapolate(self, nodes: Floats) -> Extrapolation:
        """Draws of the tail."""
