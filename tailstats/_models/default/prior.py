"""The default method's constants, as validation/calibration/fit_prior.py prints them."""

import numpy as np

from tailstats._base.types import Floats

# Prior weights by family and group of forms. The shifted and exponential families have a flat
# prior on log sigma, so their weights are densities and look smaller than they are.
GROUP_WEIGHTS = {
    ("shifted", "exact"): 0.013,
    ("shifted", "slow series"): 0.00022,
    ("shifted", "slow steepening"): 0.00076,
    ("shifted", "slow levelling"): 0.00024,
    ("shifted", "middling series"): 0.00061,
    ("shifted", "middling steepening"): 0.00095,
    ("shifted", "middling levelling"): 0.00076,
    ("shifted", "fast series"): 0.0013,
    ("shifted", "fast steepening"): 0.0015,
    ("shifted", "fast levelling"): 0.0034,
    ("shifted", "splice"): 0.0004,
    ("shifted", "joint"): 0.00066,
    ("shifted", "far joint"): 0.00028,
    ("shifted", "joint and series"): 0.00034,
    ("shifted", "rough"): 0.00033,
    ("shifted", "other modes"): 0.00032,
    ("exponential", "exact"): 0.00076,
    ("exponential", "drift"): 0.0015,
    ("exponential", "drift and series"): 0.00076,
    ("exponential", "drift and joint"): 0.00025,
    ("exponential", "other modes"): 0.00056,
    ("power", "exact"): 0.15,
    ("power", "slow series"): 0.00077,
    ("power", "slow steepening"): 0.0018,
    ("power", "slow levelling"): 0.00051,
    ("power", "middling series"): 0.002,
    ("power", "middling steepening"): 0.19,
    ("power", "middling levelling"): 0.0031,
    ("power", "fast series"): 0.44,
    ("power", "fast steepening"): 0.002,
    ("power", "fast levelling"): 0.002,
    ("power", "splice"): 0.039,
    ("power", "joint"): 0.031,
    ("power", "far joint"): 0.0016,
    ("power", "joint and series"): 0.0017,
    ("power", "rough"): 0.0013,
    ("power", "other modes"): 0.11,
}

# A posterior covers well on average over laws, but not for each one. Intervals therefore reach
# this many times as far, in normal scores: a 95% interval is about the posterior's 99% one.
MARGIN = 1.30


def xi_density(xi: Floats) -> Floats:
    """A wide Cauchy prior, which caps neither very heavy nor bounded tails."""
    return 1 / (np.pi * (1 + (xi - 0.3) ** 2))
