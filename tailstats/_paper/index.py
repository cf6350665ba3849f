"""Equation (5): the optimistic index, and the mean of the Fréchet law that it rests on."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tailstats._base.arguments import at_least, positive
from tailstats._base.types import Elementwise


def _frechet_mean(log_mass: Elementwise, xi: Elementwise) -> Elementwise:
    """Return ``exp(log_mass)^xi Γ(1 - xi)``, or infinity where ``xi >= 1``."""
    finite = xi < 1
    xi = np.where(finite, xi, 0.5)
    return np.where(finite, np.exp(xi * log_mass) * special.gamma(1 - xi), np.inf)[()]


def frechet_expected_maximum(n: ArrayLike, alpha: ArrayLike, C: ArrayLike) -> Elementwise:
    """Theorem 1's approximation ``(nC)^(1/alpha) Γ(1 - 1/alpha)``; infinite if ``alpha <= 1``.

    Examples
    --------
    >>> print(f"{frechet_expected_maximum(10_000, alpha=2, C=1):.2f}")
    177.25
    """
    log_mass = np.log(positive("n", n)) + np.log(positive("C", C))
    return _frechet_mean(log_mass, 1 / positive("alpha", alpha))


def _optimistic_parts(
    n: ArrayLike, h: ArrayLike, C: ArrayLike, b1: ArrayLike, b2: ArrayLike
) -> tuple[Elementwise, Elementwise]:
    mass = (at_least("C", C, 0) + at_least("b2", b2, 0)) * positive("n", n)
    return np.log(np.maximum(mass, 1e-300)), at_least("h", h, 0) + at_least("b1", b1, 0)


def optimistic_index(
    n: ArrayLike, h: ArrayLike, C: ArrayLike, b1: ArrayLike, b2: ArrayLike
) -> Elementwise:
    """Equation (5): ``((C + b2) n)^(h + b1) Γ(1 - h - b1)``; infinite if ``h + b1 >= 1``.

    Parameters
    ----------
    n : array_like
        The horizon.
    h, C : array_like
        Estimates of 1/alpha and of C.
    b1, b2 : array_like
        Their widths, from `b1_width` and `b2_width`.
    """
    return _frechet_mean(*_optimistic_parts(n, h, C, b1, b2))


def log_optimistic_scale(
    n: ArrayLike, h: ArrayLike, C: ArrayLike, b1: ArrayLike, b2: ArrayLike
) -> Elementwise:
    """The log of equation (5) without its Γ factor, which can still rank infinite indices."""
    log_mass, xi = _optimistic_parts(n, h, C, b1, b2)
    return xi * log_mass
