"""Equations (2) to (5) of Carpentier and Valko, "Extreme bandits" (2014), as written there."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tailstats._arguments import at_least, finite_vector, positive, probability
from tailstats._types import Elementwise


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


def estimate_c(x: ArrayLike, h: ArrayLike, b: float = 1, *, size: int | None = None) -> Elementwise:
    """Equation (3): ``T^(1/(2b+1))`` times the share of `x` at or above ``T^(h/(2b+1))``.

    The level carries the unit of `x`, so the estimate is only useful where C is near 1.
    Otherwise apply it to ``x / s`` for a scale s, and multiply the result by ``s^(1/h)``.

    Parameters
    ----------
    x : array_like
        The draws, zeros included.
    h : float or array_like
        An estimate of 1/alpha.
    b : float
        A lower bound on the second-order parameter beta.
    size : int, optional
        The number of draws T, where `x` holds only the largest of them.

    Examples
    --------
    >>> print(f"{estimate_c([0, 0, 0, 1, 1, 1, 2, 9], h=0.9):.2f}")
    0.50
    """
    draws = finite_vector("x", x)
    count = float(draws.size if size is None else at_least("size", size, draws.size))
    root = count ** (1 / (2 * float(positive("b", b)) + 1))
    level = root ** at_least("h", h, 0)
    return root * np.count_nonzero(draws >= level[..., None], axis=-1) / count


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
