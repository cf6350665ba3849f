"""Checks of what users pass to a policy, with errors that name the cause."""

from numbers import Real
from typing import Any

import numpy as np

from extreme_bandits._core.arm import Name

LARGEST_REWARD = 1e300
LARGEST_COST = 1e100


def whole_number(name: str, value: Any, minimum: int = 1, maximum: float = 1e15) -> int:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and minimum <= value <= maximum and value == int(value)):
        raise ValueError(
            f"{name} must be a whole number from {minimum} to {maximum:,.0f}, not {value!r}"
        )
    return int(value)


def checked_cost(cost: Any) -> float:
    if hasattr(cost, "total_seconds") or isinstance(cost, np.timedelta64):
        cost = np.timedelta64(cost) / np.timedelta64(1, "s")
    if isinstance(cost, bool) or not (isinstance(cost, Real) and 0 <= float(cost) <= LARGEST_COST):
        raise ValueError(f"cost must be a number from 0 to {LARGEST_COST:g}, not {cost!r}")
    return float(cost)


def checked_reward(arm: Name, reward: Any) -> float:
    if (
        isinstance(reward, str | bytes | complex)
        or np.ndim(reward)
        or not hasattr(reward, "__float__")
    ):
        raise TypeError(f"the reward for arm {arm!r} must be a number, not {reward!r}")
    if not abs(reward if isinstance(reward, int) else float(reward)) <= LARGEST_REWARD:
        raise ValueError(
            f"the reward for arm {arm!r} must be finite, at most {LARGEST_REWARD:g} in size and "
            f"not NaN, not {reward}; if a pull gave no reward, cancel it"
        )
    return float(reward)
