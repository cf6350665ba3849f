"""Laws to draw from: second-order Pareto laws that know their constants, mixtures and samples."""

from tailstats.laws._catalogue import (
    Empirical,
    Mixture,
    SecondOrderPareto,
    ZeroInflated,
    burr,
    frechet,
    pareto,
    student,
    with_zeros,
)

__all__ = [
    "Empirical",
    "Mixture",
    "SecondOrderPareto",
    "ZeroInflated",
    "burr",
    "frechet",
    "pareto",
    "student",
    "with_zeros",
]
