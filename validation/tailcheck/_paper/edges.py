"""Laws that stay on the very edge of the assumption of `tailstats.certify`."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tailcheck._harness.check import Floats


@dataclass(frozen=True)
class EdgeLaw:
    """A law as far from ``p = x^(-alpha)`` as b and the departure allow, which changes sides once.

    Where p is under `turn`, its survival function is ``p + sign departure p^(1+b)``, and elsewhere
    it is on the other side. So it tilts the slope between two levels around the turn as far as any
    law can. It has a gap at the turn if `sign` is 1, and an atom if it is -1.
    """

    sign: int
    turn: float
    beta: float = 1
    departure: float = 1
    alpha: float = 2
    C = 1.0

    @property
    def name(self) -> str:
        looks = "heavier" if self.sign > 0 else "lighter"
        return f"looks {looks} at {self.turn:.2g}, b = {self.beta:g}"

    @cached_property
    def _table(self) -> tuple[Floats, Floats]:
        """The logs of p and of the survival function, both rising."""
        p = np.union1d(np.geomspace(1e-60, 1, 60_000), self.turn * np.array([1 - 1e-12, 1]))
        side = np.where(p < self.turn, self.sign, -self.sign)
        survival = np.maximum.accumulate(p * (1 + side * self.departure * p**self.beta))
        return np.log(np.append(p, 1 + 1e-12)), np.log(np.append(survival.clip(0, 1), 1))

    def sf(self, x: Any) -> Floats:
        log_p = -self.alpha * np.log(np.maximum(x, 0.5))
        beyond_the_table = np.minimum(log_p - self._table[0][0], 0)
        return np.asarray(np.exp(np.interp(log_p, *self._table) + beyond_the_table))

    def isf(self, u: Any) -> Floats:
        return np.asarray(np.exp(-np.interp(np.log(u), *self._table[::-1]) / self.alpha))

    def rvs(self, size: int, random_state: Any = None) -> Floats:
        return self.isf(1 - np.random.default_rng(random_state).random(size))


def least_favourable(size: int) -> list[EdgeLaw]:
    """Edge laws that turn at the depth from which a sample of this size takes its bounds."""
    return [
        EdgeLaw(sign, 0.5 * (departure**2 * size) ** (-1 / (2 * b + 1)), b, departure)
        for b, departure in ((1, 1), (0.5, 1))
        for sign in (1, -1)
    ]
