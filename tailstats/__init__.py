"""How heavy is the tail, and how bad can it get? Start with `fit`."""

from tailstats import laws
from tailstats._bounds import (
    TailConstants,
    Theorem1Bound,
    lemma2_bound,
    lemma3_bound,
    lemma3_threshold,
    theorem1_bound,
)
from tailstats._integrals import expected_excess, expected_maximum
from tailstats._paper import (
    b1_width,
    b2_width,
    estimate_c,
    frechet_expected_maximum,
    optimistic_index,
)

__all__ = [
    "TailConstants",
    "Theorem1Bound",
    "b1_width",
    "b2_width",
    "estimate_c",
    "expected_excess",
    "expected_maximum",
    "frechet_expected_maximum",
    "laws",
    "lemma2_bound",
    "lemma3_bound",
    "lemma3_threshold",
    "optimistic_index",
    "theorem1_bound",
]
