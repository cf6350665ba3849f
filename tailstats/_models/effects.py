"""How covariates move a fitted tail: its location, and its scale."""

from typing import NamedTuple, Protocol

import numpy as np

from tailstats._base.estimate import Estimate
from tailstats._base.types import Elementwise, Floats
from tailstats._sample.covariates import Contrast, Design

SCALE_EFFECT_SD = 0.2
"""The typical change in the log scale, for one standard deviation of a covariate, if there is any.
Across the data, that is a factor of 2."""
GENERAL_ODDS = 2.0
"""The prior odds that location and scale move apart, against each simpler form. Even odds would
hide the doubt about an effect that is just too small to show."""


class Effect(NamedTuple):
    """What one more unit of a covariate does, or one category beside the first.

    Attributes
    ----------
    location : Estimate
        The amount that is added to the level at which the tail starts, under average conditions.
    scale : Estimate
        The factor on distances beyond that level; 1 is no effect.
    """

    location: Estimate
    scale: Estimate


class Move(NamedTuple):
    """From average conditions to others: `pivot` goes to `location`, and distances from it stretch.

    Where `proportional`, the levels below the pivot keep their ratio to it, so zeros stay zeros.
    """

    pivot: Elementwise
    location: Elementwise
    stretch: Elementwise
    proportional: bool = False

    def __call__(self, levels: Floats) -> Floats:
        with np.errstate(over="ignore"):
            moved = self.location + self.stretch * (levels - self.pivot)
            if not self.proportional:
                return np.asarray(moved)
            kept_in_ratio = levels * (self.location / self.pivot)
            return np.asarray(np.where(levels < self.pivot, kept_in_ratio, moved))

    def undone(self) -> "Move":
        return Move(self.location, self.pivot, 1 / self.stretch, self.proportional)

    def typical(self) -> "Move":
        """The median of the draws."""
        pivot, location, stretch = (float(np.median(part)) for part in self[:3])
        return Move(pivot, location, stretch, self.proportional)


class Regression(Protocol):
    """What a model with covariates must provide."""

    @property
    def design(self) -> Design: ...

    def move(self, row: Floats) -> Move:
        """The move to one row of the design, as columns with one entry a draw, or just one."""

    def effect(self, contrast: Contrast, confidence_level: float) -> Effect: ...


def effect_draws(start: Move, end: Move, size: float) -> Floats:
    """One row a draw: the change in location, and the factor on the scale, for one unit."""
    with np.errstate(over="ignore"):
        factor = np.exp(np.log(end.stretch / start.stretch) / size)
    return np.hstack([(end.location - start.location) / size, factor])
