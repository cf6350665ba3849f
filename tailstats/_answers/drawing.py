"""Join a model's draws to the sample, and check them against it.

The equations are those of docs/mathematics.md.
"""

from typing import NamedTuple

import numpy as np

from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.default import constants
from tailstats._models.extrapolation import Extrapolation, TailModel, even_normals, pick_evenly

_NODE_STEP = 0.15
_MOST_NODES_INSIDE = 50
_BEYOND_THE_DATA = np.cumsum(np.geomspace(_NODE_STEP, 9, 28))
_OVERFLOW = 700.0


class Scale(NamedTuple):
    """Heights are the asinh of levels, in which both power laws and light tails are smooth in t."""

    centre: float
    unit: float

    def height(self, x: Elementwise) -> Elementwise:
        with np.errstate(over="ignore"):
            return np.minimum(np.arcsinh((x - self.centre) / self.unit), _OVERFLOW)

    def level(self, height: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return self.centre + self.unit * np.sinh(np.where(height < _OVERFLOW, height, np.inf))


class Drawn(NamedTuple):
    """Heights at nodes of t, with one row a draw. `noise` is each one's error in the counts."""

    nodes: Floats
    scale: Scale
    heights: Floats
    noise: Floats
    xi: Floats


def _nodes(prepared: PreparedSample, anchor_t: float) -> Floats:
    """From so far below the anchor that every draw is the sample's own, to far beyond the data."""
    start = max(anchor_t - 3.3 * min(float(prepared.t_spread(anchor_t)), 0.5), 0)
    last = max(prepared.hazard.t[-1], anchor_t) + 1
    count = min(int((last - start) / _NODE_STEP) + 2, _MOST_NODES_INSIDE)
    return np.append(np.linspace(start, last, count), last + _BEYOND_THE_DATA)


def _levels(prepared: PreparedSample, tail: Extrapolation, nodes: Floats, noise: Floats) -> Floats:
    """Equation (16)."""
    start = (tail.anchor_t - noise * prepared.t_spread(tail.anchor_t))[:, None]
    lengths = np.maximum(nodes[1:] - np.maximum(nodes[:-1], start), 0)
    z, theta = np.zeros((start.size, nodes.size)), np.where(tail.theta, tail.theta, 1e-300)[:, None]
    with np.errstate(over="ignore", invalid="ignore"):
        np.cumsum(tail.slopes * lengths, axis=1, out=z[:, 1:])
        z += tail.slopes[:, :1] * np.maximum(nodes[0] - start, 0)
        levels = tail.anchor[:, None] + np.expm1(theta * z) / theta
    row, node = np.nonzero(nodes < start)
    own = prepared.level_at_t(nodes[node] + noise[row] * prepared.t_spread(nodes)[node], noise[row])
    levels[row, node] = np.minimum(own, tail.anchor[row])
    return np.asarray(levels)


def _reaching_the_maximum(prepared: PreparedSample, levels: Floats, nodes: Floats) -> Elementwise:
    """Equation (17): pick rows again, thinning those under which the maximum is a freak."""
    hazard, (freak, fewest_kept) = prepared.hazard, constants.FREAK
    short = np.count_nonzero(levels < hazard.levels[-1] - hazard.slack[-1], axis=1)
    reached = np.append(nodes[0], nodes)[short]
    return pick_evenly(np.clip(np.exp(hazard.t[-1] - reached) / freak, fewest_kept, 1))


def _widened(heights: Floats, model: TailModel, nodes: Floats) -> Floats:
    """Move the model's part away from the median, and leave the sample's part."""
    middle = np.sort(heights, axis=0)[len(heights) // 2]
    down, up = np.outer(np.subtract(model.margins, 1), np.clip(nodes - model.anchor_t, 0, 1))
    distance = heights - middle
    reach = distance / (1 + np.abs(distance) / constants.MARGIN_REACH)
    moved = heights + np.where(distance < 0, down, up) * reach
    return np.where(heights < _OVERFLOW, moved, _OVERFLOW)


def _band(prepared: PreparedSample, nodes: Floats) -> Floats:
    """The lowest and highest levels that the sample's own counts allow."""
    floor, ceiling = (prepared.own_level(nodes, side * constants.SURE) for side in (-1, 1))
    top = prepared.t_at_rank(max(prepared.lumpiness, prepared.clustering.burst_size))
    seen = nodes + constants.SURE * prepared.t_spread(nodes) < top
    return np.array([floor, np.where(seen, ceiling, np.inf)])


def draw(prepared: PreparedSample, model: TailModel) -> Drawn:
    nodes, noise = _nodes(prepared, model.anchor_t), even_normals(1)
    centre, high = prepared.level_at_t([nodes[0] / 2, model.anchor_t + 1])
    scale = Scale(centre, (high - centre) / 8 or np.ptp(prepared.hazard.levels))
    tail = model.extrapolate(nodes)
    levels = _levels(prepared, tail, nodes, noise)
    kept = _reaching_the_maximum(prepared, levels, nodes)
    heights = _widened(scale.height(levels[kept]), model, nodes)
    floor, ceiling = scale.height(_band(prepared, nodes))
    heights = np.maximum.accumulate(np.clip(heights, floor, ceiling), axis=1)
    xi = tail.xi[kept] if prepared.bound == np.inf else np.zeros(kept.size)
    return Drawn(nodes, scale, heights, noise[kept, None], xi)
