"""ExtremeHunter, Algorithm 1 of Carpentier and Valko (2014), and its explore-then-commit form."""

import math
import sys
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, Self

import numpy as np

import tailstats
from extreme_bandits._core.arm import Arm, Floats, Name
from extreme_bandits._core.checks import whole_number
from extreme_bandits._core.index_policy import IndexPolicy
from extreme_bandits._core.policy import Seed

# Chosen by validation/calibration/policy_defaults.py
DEFAULT_D = 0.65
DEFAULT_E = 0.01
WARM_UP_FACTOR = 0.7

_PATIENCE = 10
_NO_TAIL, _FINITE, _INFINITE = range(3)


class ExtremeHunter(IndexPolicy):
    """Pull the arm with the largest optimistic estimate of its expected maximum, equation (5).

    The defaults are calibrated to learn at practical horizons, and so give up Theorem 2's
    guarantee. `ExtremeHunter.literal` is the algorithm as printed. Infinite indices are ranked by
    (5) without its Γ factor, so the order of the arms never decides.

    Parameters
    ----------
    arms, horizon, rng
        As in `Policy`.
    b : float
        A lower bound on every arm's second-order parameter beta.
    D, E, delta : float
        The constants and the error probability in the widths (2) and (4).
    N : int, optional
        An arm is pulled until it has more than N rewards. By default N is of order
        ``sqrt(horizon / arms)`` and counts positive rewards only, within ten times as many pulls;
        all arms together take at most a third of the horizon.
    estimator : callable, optional
        ``estimator(rewards)`` returns h, an estimate of 1/alpha, from all of an arm's rewards in
        falling order. The default, Hill's on the largest ``T^(2b/(2b+1))``, keeps only those.
    widths : callable, optional
        ``widths(size, delta)`` returns B1 and B2, in place of (2) and (4).
    refresh : float
        The chosen arm's pulls grow by this share before its index is computed again.
    rescale : bool
        Apply (3) to rewards divided by their own scale, so that their unit does not matter.

    Examples
    --------
    >>> policy = ExtremeHunter(["a", "b"], horizon=1000, rng=0)
    >>> arm = policy.ask()
    >>> policy.tell(arm, 3.7)
    """

    _saved_as: ClassVar = {
        "b": "b",
        "D": "D",
        "E": "E",
        "delta": "delta",
        "estimator": "estimator",
        "widths": "widths",
        "rescale": "rescale",
        "refresh": "refresh",
        "warm_up": "warm_up",
        "longest_warm_up": "longest_warm_up",
    }

    def __init__(
        self,
        arms: int | Iterable[Name],
        horizon: int,
        *,
        b: float = 1,
        D: float = DEFAULT_D,
        E: float = DEFAULT_E,
        N: int | None = None,
        delta: float = 0.1,
        estimator: Callable[[Floats], float] | None = None,
        widths: Callable[[int, float], tuple[float, float]] | None = None,
        refresh: float = 0.1,
        rescale: bool = True,
        rng: Seed = None,
    ) -> None:
        self.b, self.D, self.E, self.delta = b, D, E, delta
        self.estimator, self.widths, self.rescale = estimator, widths, rescale
        self._widths(2)  # refuses bad constants now, not in the middle of a run
        if not 0 <= refresh < math.inf:
            raise ValueError(f"refresh must be finite and at least 0, not {refresh}")
        self.refresh = refresh
        super().__init__(arms, horizon, rng=rng)
        self.longest_warm_up = 0
        if N is None:
            usual = WARM_UP_FACTOR * math.sqrt(self.horizon / len(self.active))
            affordable = self.horizon // (3 * len(self.active))
            N = max(2, min(int(usual), affordable))
            self.longest_warm_up = min(_PATIENCE * N, affordable)
        self.warm_up = whole_number("N", N, minimum=0) + 1

    @classmethod
    def literal(
        cls,
        arms: int | Iterable[Name],
        horizon: int,
        *,
        b: float = 1,
        A: float = 1,
        D: float = 1,
        E: float = 1,
        delta: float | None = None,
        **options: Any,
    ) -> Self:
        """Algorithm 1 as printed: the paper's delta and N, no rescaling, a refresh at every pull.

        ``delta = exp(-log(n)^2) / (2 n K)`` and ``N = A log(n)^(2(2b+1)/b)``. The paper does not
        give A, D or E. With A = 1 the warm-up outlasts any horizon below ten million.
        A `delta` that is given replaces the paper's.
        """
        if delta is not None:
            options["delta"] = delta
        policy = cls(arms, horizon, b=b, D=D, E=E, N=0, refresh=0, rescale=False, **options)
        log_n = math.log(policy.horizon)
        policy.warm_up = whole_number("N", int(min(A * log_n ** (4 + 2 / b), 1e15)), minimum=0) + 1
        if delta is None:
            policy.delta = math.exp(-(log_n**2)) / (2 * policy.horizon * len(policy.active))
        return policy

    def rewards_kept(self) -> int:
        if self.estimator is not None or not self.rescale:
            return sys.maxsize - 1
        return 2 * tailstats.tail_count(self.horizon, self.b) + 2

    def _widths(self, size: int) -> tuple[float, float]:
        if self.widths is not None:
            return self.widths(size, self.delta)
        return (
            tailstats.b1_width(size, self.delta, self.b, self.D),
            tailstats.b2_width(size, self.delta, self.b, self.E),
        )

    def _assess(self, arm: Arm) -> tuple[tuple[int, float], float | None]:
        """Return the arm's place in the order of indices, and its h."""
        try:
            tail = tailstats.online.pareto_tail(
                arm.largest, arm.pulls, self.b, estimator=self.estimator, rescale=self.rescale
            )
        except ValueError as error:
            raise ValueError(f"{error} for arm {arm.name!r}") from error
        if tail is None:
            return (_NO_TAIL, arm.best), None
        terms = self.horizon, tail.h, tail.C, *self._widths(arm.pulls)
        if (index := float(tailstats.optimistic_index(*terms))) < math.inf:
            return (_FINITE, tail.scale * index), tail.h
        log_index = math.log(tail.scale) + float(tailstats.log_optimistic_scale(*terms))
        return (_INFINITE, log_index), tail.h

    def index(self, arm: Arm) -> Any:
        if arm.tried < self.longest_warm_up and np.sum(arm.largest > 0) < self.warm_up:
            return _INFINITE, math.inf
        if arm.memory.get("pulls") != arm.pulls:
            arm.memory.update(index=self._assess(arm)[0], pulls=arm.pulls)
        # An arm with hardly a positive reward has no estimate yet, so it keeps a trickle of pulls.
        if arm.memory["index"][0] == _NO_TAIL and arm.tried**2 < 4 * self.told:
            return _INFINITE, math.inf
        return arm.memory["index"]

    def tail_estimate(self, arm: Arm) -> float | None:
        return self._assess(arm)[1] if arm.pulls >= self.warm_up else None


class ExtremeETC(ExtremeHunter):
    """ExtremeHunter's warm-up, then the arm with the best index for good (Achab et al. 2017).

    It takes ExtremeHunter's arguments. It chooses again only if arms are added or retired.
    """

    _saved_as: ClassVar = {"commitment": "commitment"}

    commitment: tuple[Name, list[Name]] | None = None

    def choose(self) -> tuple[Arm, int]:
        if self.commitment is None or self.commitment[1] != self.arms:
            if due := self.warming_up(self.warm_up):
                return due
            ready = [arm for arm in self.active if arm.pulls >= self.warm_up]
            winner = self.best_of(ready, [self._assess(arm)[0] for arm in ready])
            if len(ready) < len(self.active):  # rewards are still to come
                return winner, self.warm_up
            self.commitment = winner.name, self.arms
        return self._arms[self.commitment[0]], self.horizon
