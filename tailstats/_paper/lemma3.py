"""Lemma 3: how far the law of the maximum is from its Fréchet limit."""

import numpy as np
from numpy.typing import ArrayLike

from tailstats._base.arguments import at_least, positive
from tailstats._base.types import Elementwise
from tailstats._paper.definition2 import TailConstants


def lemma3_threshold(size: ArrayLike, law: TailConstants) -> Elementwise:
    """Equation (9): the level B from which Lemma 3 holds."""
    alpha, beta = law.alpha, law.beta
    fixed = max((2 * law.C_prime / law.C) ** (1 / (alpha * beta)), (8 * law.C) ** (1 / alpha))
    growing = (2 * at_least("size", size, 1) * law.C_prime) ** (1 / (alpha * (1 + beta)))
    return np.maximum(fixed, growing)


def second_order_weight(size: Elementwise, law: TailConstants) -> Elementwise:
    return 2 * law.C_prime / (law.C ** (law.beta + 1) * size**law.beta)


def lemma3_bound(x: ArrayLike, size: ArrayLike, law: TailConstants) -> Elementwise:
    """Lemma 3's bound on ``|P(max <= x) - exp(-t)|``, with ``t = T C x^(-alpha)``.

    It is ``exp(-t) (4 t^2 / T + 2 C' t^(beta+1) / (C^(beta+1) T^beta))``, and is claimed only
    for `x` at or above `lemma3_threshold`. The lemma's second form puts ``u = exp(-t)``.
    """
    draws = at_least("size", size, 1)
    t = draws * law.C * positive("x", x) ** -law.alpha
    return np.exp(-t) * (4 * t**2 / draws + second_order_weight(draws, law) * t ** (law.beta + 1))
