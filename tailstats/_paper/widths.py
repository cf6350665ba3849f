"""Equations (2) and (4): the widths B1 and B2."""

import numpy as np
from numpy.typing import ArrayLike

from tailstats._base.arguments import at_least, positive, probability
from tailstats._base.types import Elementwise


def _rate(size: ArrayLike, b: float) -> Elementwise:
    positive("b", b)
    return at_least("size", size, 1) ** (-b / (2 * b + 1))


def b1_width(size: ArrayLike, delta: ArrayLike, b: float = 1, D: float = 1) -> Elementwise:
    """Equation (2): ``D sqrt(log(1/delta)) T^(-b/(2b+1))``, which bounds ``|h - 1/alpha|``.

    Examples
    --------
    >>> print(f"{b1_width(1000, 0.05):.4f}")
    0.1731
    """
    return at_least("D", D, 0) * np.sqrt(-np.log(probability("delta", delta))) * _rate(size, b)


def b2_width(size: ArrayLike, delta: ArrayLike, b: float = 1, E: float = 1) -> Elementwise:
    """Equation (4): ``E sqrt(log(T/delta)) log(T) T^(-b/(2b+1))``, which bounds ``|Ĉ - C|``.

    Step 1 of the paper's analysis restates this without the factor ``log(T)``. This follows (4).
    """
    rate = _rate(size, b)
    log_size = np.log(np.asarray(size, dtype=float))
    spread = np.sqrt(log_size - np.log(probability("delta", delta)))
    return at_least("E", E, 0) * spread * log_size * rate
