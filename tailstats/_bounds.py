"""The paper's bounds on the maximum of T draws from a second-order Pareto law."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tailstats._arguments import at_least, positive, probability
from tailstats._paper import frechet_expected_maximum
from tailstats._types import Elementwise


class TailConstants(Protocol):
    """Definition 2: ``|P(X > x) - C x^(-alpha)| <= C_prime x^(-alpha (1 + beta))``."""

    @property
    def alpha(self) -> float: ...
    @property
    def beta(self) -> float: ...
    @property
    def C(self) -> float: ...
    @property
    def C_prime(self) -> float: ...


class Theorem1Bound(NamedTuple):
    """The three terms of Theorem 1's bound."""

    first_order: Elementwise
    second_order: Elementwise
    threshold: Elementwise

    @property
    def total(self) -> Elementwise:
        """The bound itself."""
        return self.first_order + self.second_order + self.threshold


def lemma3_threshold(size: ArrayLike, law: TailConstants) -> Elementwise:
    """Equation (9): the level B from which Lemma 3 holds."""
    alpha, beta = law.alpha, law.beta
    fixed = max((2 * law.C_prime / law.C) ** (1 / (alpha * beta)), (8 * law.C) ** (1 / alpha))
    growing = (2 * at_least("size", size, 1) * law.C_prime) ** (1 / (alpha * (1 + beta)))
    return np.maximum(fixed, growing)


def _second_order_weight(size: Elementwise, law: TailConstants) -> Elementwise:
    return 2 * law.C_prime / (law.C ** (law.beta + 1) * size**law.beta)


def lemma3_bound(x: ArrayLike, size: ArrayLike, law: TailConstants) -> Elementwise:
    """Lemma 3's bound on ``|P(max <= x) - exp(-t)|``, with ``t = T C x^(-alpha)``.

    It is ``exp(-t) (4 t^2 / T + 2 C' t^(beta+1) / (C^(beta+1) T^beta))``, and is claimed only
    for `x` at or above `lemma3_threshold`. The lemma's second form puts ``u = exp(-t)``.
    """
    draws = at_least("size", size, 1)
    t = draws * law.C * positive("x", x) ** -law.alpha
    return np.exp(-t) * (4 * t**2 / draws + _second_order_weight(draws, law) * t ** (law.beta + 1))


def theorem1_bound(size: ArrayLike, law: TailConstants) -> Theorem1Bound:
    """Theorem 1's bound on ``|E max - frechet_expected_maximum|``, term by term.

    With ``s = (TC)^(1/alpha)`` and ``D_p = Γ(p - 1/alpha) / alpha`` the terms are
    ``4 D_2 s / T``, ``2 C' D_(beta+1) s / (C^(beta+1) T^beta)`` and B.

    Examples
    --------
    >>> from tailstats import laws
    >>> print(f"{theorem1_bound(100, laws.pareto(2)).total:.3f}")
    3.028
    """
    if not law.alpha > 1:
        raise ValueError(f"Theorem 1 needs alpha above 1, not {law.alpha:g}")
    draws, xi = at_least("size", size, 1), 1 / law.alpha
    scale = (draws * law.C) ** xi
    return Theorem1Bound(
        4 * xi * special.gamma(2 - xi) * scale / draws,
        xi * special.gamma(law.beta + 1 - xi) * scale * _second_order_weight(draws, law),
        lemma3_threshold(draws, law),
    )


def lemma2_bound(
    size: ArrayLike, delta: ArrayLike, law: TailConstants, *, constant: float | None = None
) -> Elementwise:
    """Lemma 2's lower bound on ``E[max; event]``, for an event of probability ``1 - delta``.

    The paper claims it for ``delta < 1/2`` and T large enough. `constant` multiplies the term
    in delta. It is ``4 + 8 / (alpha - 1)`` in the paper's main text, which is the default, and 8 in
    its appendix, which is too small for alpha under 8/7.
    """
    slack = 2 * theorem1_bound(size, law).total
    xi = 1 / law.alpha
    scale = (np.asarray(size, dtype=float) * law.C) ** xi
    if constant is None:
        constant = 4 + 8 / (law.alpha - 1)
    left_out = constant * scale * probability("delta", delta) ** (1 - xi)
    return frechet_expected_maximum(size, law.alpha, law.C) - left_out - slack
