"""A value with its confidence interval."""

from typing import NamedTuple

import numpy as np

from tailstats._base.types import Elementwise, Floats


class Interval(NamedTuple):
    """The ends of a confidence interval."""

    low: float
    high: float


class Estimate(NamedTuple):
    """A value with its confidence interval: floats, or arrays where the question was an array."""

    value: Elementwise
    low: Elementwise
    high: Elementwise


def summarise_draws(draws: Floats, confidence_level: float) -> Floats:
    """The median and the interval's ends, along the first axis."""
    outside = (1 - confidence_level) / 2
    # No interpolation, since draws can be infinite.
    return np.quantile(draws, [0.5, outside, 1 - outside], axis=0, method="inverted_cdf")


def estimate_from(draws: Floats, confidence_level: float) -> Estimate:
    return Estimate(*summarise_draws(draws, confidence_level).tolist())


def signed(estimate: Estimate, sign: int) -> Estimate:
    """The estimate of `sign` times the quantity."""
    value, low, high = estimate
    return estimate if sign > 0 else Estimate(0 - value, 0 - high, 0 - low)
