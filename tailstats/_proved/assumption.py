"""What Definition 2 says about each quantile of a law: Lemma A of docs/proofs.md."""

from typing import NamedTuple

import numpy as np

from tailstats._base.types import Floats

_NEWTON_STEPS = 60  # a double root gains one binary digit a step
_CONVERGED = 1e-14


class Assumption(NamedTuple):
    """``|P(X > x) - p| <= departure p^(1+b)``, wherever ``p = C x^(-alpha)`` is at most 1.

    At the level that is exceeded with the probability u, the power law's p therefore lies between
    two roots that depend on u alone, and on neither alpha nor C.
    """

    b: float
    departure: float

    @property
    def largest_p(self) -> float:
        """p*, up to which the lower edge ``p - departure p^(1+b)`` rises."""
        return float(max(self.departure * (1 + self.b), 1) ** (-1 / self.b))

    @property
    def largest_shortfall(self) -> float:
        """The share by which the lower edge falls short of p at p*."""
        return min(self.departure, 1 / (1 + self.b))

    @property
    def depth(self) -> float:
        """u*, the share of the law about which the assumption says something on both sides."""
        return self.largest_p * (1 - self.largest_shortfall)

    def _root_over_u(self, signed_error: Floats) -> Floats:
        """Solve ``w + signed_error w^(1+b) = 1``. Newton's steps approach from one side."""
        w = np.maximum(signed_error, 1) ** (-1 / (1 + self.b))
        for _ in range(_NEWTON_STEPS):
            term = signed_error * w**self.b
            step = (w * (1 + term) - 1) / (1 + (1 + self.b) * term)
            w = w - step
            if (np.abs(step) <= _CONVERGED * w).all():
                break
        return w

    def log_p_range(self, low: Floats, high: Floats) -> tuple[Floats, Floats]:
        """``log p₋(low)`` and ``log p₊(high)``, between which log p lies if u does between those.

        The second is infinite from the `depth` on.
        """
        limited = high < self.depth
        signed = np.array([low**self.b, -(high**self.b) * limited]) * self.departure
        least, most = np.log(self._root_over_u(signed) * [low, high])
        return least, np.where(limited, most, np.inf)
