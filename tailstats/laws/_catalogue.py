"""Second-order Pareto laws that know their constants, mixtures and samples."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import scipy  # its submodules load on first use, and scipy.stats is slow to load
from numpy.typing import ArrayLike

from tailstats._base.arguments import at_least, finite_vector, positive, probability
from tailstats._base.errors import ArgumentError
from tailstats._base.types import Elementwise, Floats
from tailstats.laws._adapters import as_law, with_sound_steps
from tailstats.laws._integrals import expected_maximum


@dataclass(frozen=True)
class SecondOrderPareto:
    """A law with ``|P(X > x) - C x^(-alpha)| <= C_prime x^(-alpha (1 + beta))`` for all x > 0.

    This is the paper's Definition 2. Wrap any scipy.stats law in it to state its constants.

    Attributes
    ----------
    departure : float
        What `tailstats.certify` may assume of this law, with any b up to `beta`. It is
        ``C_prime / C^(1 + beta)``, unless a smaller one is given that holds for
        ``x >= C^(1/alpha)``.

    Examples
    --------
    >>> law = with_zeros(pareto(1.1), 0.8)
    >>> print(f"{law.C:.2f} {law.C_prime:.2f} {law.expected_maximum(10_000):.0f}")
    0.20 0.05 10529
    """

    distribution: Any = field(repr=False)
    alpha: float
    beta: float
    C: float
    C_prime: float
    name: str = "custom law"
    departure: float = field(default=math.nan, kw_only=True)

    def __post_init__(self) -> None:
        object.__setattr__(self, "distribution", as_law(self.distribution))
        for constant in ("alpha", "beta", "C", "C_prime"):
            positive(constant, getattr(self, constant))
        if math.isnan(self.departure):
            log_ratio = math.log(self.C_prime) - (1 + self.beta) * math.log(self.C)
            object.__setattr__(self, "departure", float(f"{np.exp(log_ratio):.12g}"))
        at_least("departure", self.departure, 0)

    def sf(self, x: ArrayLike) -> Elementwise:
        """``P(X > x)``."""
        return self.distribution.sf(x)

    def isf(self, p: ArrayLike) -> Elementwise:
        """The level exceeded with probability `p`."""
        return self.distribution.isf(p)

    def rvs(
        self, size: int | tuple[int, ...], random_state: np.random.Generator | int | None = None
    ) -> Floats:
        """Independent draws. The arguments are named as in scipy.stats."""
        rng = np.random.default_rng(random_state)
        return np.asarray(self.distribution.rvs(size=size, random_state=rng), dtype=float)

    def expected_maximum(self, n: ArrayLike) -> Elementwise:
        """The exact expected maximum of `n` draws; infinite if ``alpha <= 1``."""
        return expected_maximum(self, n)


class Empirical:
    """The law that draws from a sample with replacement."""

    def __init__(self, x: ArrayLike) -> None:
        self._sorted = np.sort(finite_vector("x", x))
        self.atoms = np.unique(self._sorted)

    def sf(self, x: ArrayLike) -> Elementwise:
        """``P(X > x)``."""
        return 1 - np.searchsorted(self._sorted, x, side="right") / self._sorted.size

    def rvs(self, size: int, random_state: np.random.Generator | int | None = None) -> Floats:
        """Independent draws."""
        return np.random.default_rng(random_state).choice(self._sorted, size)


class Mixture:
    """A draw from ``laws[i]`` with probability proportional to ``weights[i]``."""

    def __init__(self, laws: Sequence[Any], weights: ArrayLike) -> None:
        shares = positive("weights", weights)
        if shares.shape != (len(laws),):
            raise ArgumentError(f"weights must hold one number for each of the {len(laws)} laws")
        self.components, self._shares = list(map(as_law, laws)), shares / shares.sum()
        self._sound = list(map(with_sound_steps, laws))

    def sf(self, x: ArrayLike) -> Elementwise:
        """``P(X > x)``."""
        parts = zip(self._sound, self._shares, strict=True)
        return sum(share * law.sf(np.asarray(x, dtype=float)) for law, share in parts)

    def rvs(self, size: int, random_state: np.random.Generator | int | None = None) -> Floats:
        """Independent draws."""
        rng = np.random.default_rng(random_state)
        draws = np.array([law.rvs(size=size, random_state=rng) for law in self.components], float)
        return draws[rng.choice(len(draws), size, p=self._shares), np.arange(size)]


class ZeroInflated(Mixture):
    """Zero with probability `share`, and otherwise a draw from any `law`."""

    def __init__(self, law: Any, share: float) -> None:
        self.weight = 1 - float(probability("share", share))
        super().__init__([law, Empirical([0])], [self.weight, share])

    def isf(self, p: ArrayLike) -> Elementwise:
        """The level exceeded with probability `p`, where `law` is positive."""
        within = np.divide(p, self.weight)
        return np.where(within < 1, self.components[0].isf(np.minimum(within, 1)), 0.0)[()]


@dataclass(frozen=True)
class _Folded:
    """The absolute value of a law that is symmetric about zero."""

    symmetric: Any

    def sf(self, x: ArrayLike) -> Elementwise:
        return np.minimum(1, 2 * self.symmetric.sf(x))

    def isf(self, p: ArrayLike) -> Elementwise:
        return self.symmetric.isf(np.divide(p, 2))

    def rvs(self, size: int, random_state: np.random.Generator) -> Elementwise:
        return np.abs(self.symmetric.rvs(size=size, random_state=random_state))


def pareto(alpha: float, scale: float = 1, *, beta: float = 1) -> SecondOrderPareto:
    """``P(X > x) = (x / scale)^(-alpha)`` above `scale`.

    Any `beta` is valid. Definition 2 also covers x below `scale`, so C′ is positive.
    Its `departure` is 0.
    """
    C = float(positive("scale", scale) ** positive("alpha", alpha))
    C_prime = C ** (1 + beta) * float(positive("beta", beta)) ** beta / (1 + beta) ** (1 + beta)
    name = f"Pareto({alpha:g})" if scale == 1 else f"Pareto({alpha:g}, scale {scale:g})"
    law = scipy.stats.pareto(alpha, scale=scale)
    return SecondOrderPareto(law, alpha, beta, C, C_prime, name, departure=0.0)


def frechet(alpha: float) -> SecondOrderPareto:
    """``P(X <= x) = exp(-x^(-alpha))``, for which beta is 1."""
    return SecondOrderPareto(scipy.stats.invweibull(alpha), alpha, 1, 1, 0.5, f"Fréchet({alpha:g})")


def burr(alpha: float, beta: float) -> SecondOrderPareto:
    """``P(X > x) = (1 + x^(alpha beta))^(-1/beta)``; the Lomax law where ``alpha beta = 1``."""
    power = 1 / float(positive("beta", beta))
    name = f"Burr({alpha:g}, beta {beta:g})"
    return SecondOrderPareto(scipy.stats.burr12(alpha * beta, power), alpha, beta, 1, power, name)


def student(df: float) -> SecondOrderPareto:
    """The absolute value of Student's t, for which alpha is `df` and beta is ``2 / df``."""
    positive("df", df)
    C = float(2 * df ** (df / 2 - 1) / scipy.special.beta(df / 2, 0.5))
    C_prime = C * df**2 * (df + 1) / (2 * (df + 2))
    return SecondOrderPareto(
        _Folded(scipy.stats.t(df)), df, 2 / df, C, C_prime, f"|Student({df:g})|"
    )


def with_zeros(law: SecondOrderPareto, share: float) -> SecondOrderPareto:
    """Zero with probability `share`, and otherwise a draw from `law`."""
    thinned = ZeroInflated(law, share)
    return SecondOrderPareto(
        thinned,
        law.alpha,
        law.beta,
        thinned.weight * law.C,
        thinned.weight * law.C_prime,
        f"{law.name} with {share:.0%} zeros",
    )
