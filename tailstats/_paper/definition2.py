"""Definition 2: the constants of a second-order Pareto law."""

from typing import Protocol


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
