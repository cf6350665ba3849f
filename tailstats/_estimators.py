"""Bare estimates of 1/alpha, for simulations and policies that need no interval."""

import math
from bisect import bisect_right, insort

import numpy as np
from numpy.typing import ArrayLike

from tailstats._arguments import at_least, finite_vector, positive
from tailstats._classical.count_ratio import CountRatioMethod
from tailstats._classical.hill import HillMethod
from tailstats._evidence import Evidence
from tailstats._largest import tail_count
from tailstats._ranked import Ranked
from tailstats._types import Elementwise, Floats


def _evidence(x: ArrayLike) -> Evidence:
    return Evidence.gather(Ranked.of(finite_vector("x", x).copy()), None, 0)


def hill(x: ArrayLike, k: ArrayLike | None = None) -> Elementwise:
    """Hill's estimate of 1/alpha: the mean of ``log(X_(i) / X_(k+1))`` over the k largest values.

    `k` may be an array. None chooses it by Lepski's rule.

    Examples
    --------
    >>> print(f"{hill([1, 2, 4, 8], k=3):.4f}")  # 2 log 2
    1.3863
    """
    if k is None:
        return HillMethod(_evidence(x)).choose(None).xi
    descending, ks = np.sort(finite_vector("x", x))[::-1], np.asarray(k)
    limit = np.count_nonzero(descending > 0) - 1
    if ks.dtype.kind not in "iu" or ks.min() < 1 or ks.max() > limit:
        raise ValueError(
            f"k must be a whole number from 1 to {limit:,}, one less than the positive values"
        )
    logs = np.log(descending[: ks.max() + 1])
    logs -= logs[-1]
    return np.cumsum(logs)[ks - 1] / ks - logs[ks]


def count_ratio(x: ArrayLike, level: float) -> float:
    """Carpentier and Kim's estimate of alpha at level j: ``log(N_j / N_(j+1))``.

    N_j counts the values above ``exp(j)``, so the level carries the unit of `x`.

    Examples
    --------
    >>> print(f"{count_ratio([2, 2, 2, 2, 2, 2, 3, 3], level=0):.4f}")  # log(8 / 2)
    1.3863
    """
    draws = finite_vector("x", x)
    near, far = (np.count_nonzero(draws > np.exp(j)) for j in (level, level + 1))
    if far == 0:
        raise ValueError(f"no value exceeds exp({level + 1:g}); use a lower level")
    return float(np.log(near / far))


def carpentier_kim(x: ArrayLike, b: float | None = None) -> float:
    """The count-ratio estimate of 1/alpha, at a level chosen from the data whatever their unit.

    With `b`, a known lower bound on beta, it is the level that ``T^(2b/(2b+1))`` values exceed,
    which gives the rate in the paper's equation (2). With None it is chosen by Lepski's rule.
    """
    return CountRatioMethod(_evidence(x)).choose(b if b is None else float(positive("b", b))).xi


def running_estimates(x: ArrayLike, first: int, b: float = 1) -> tuple[Floats, Floats]:
    """Hill's h at `tail_count`, and equation (3), for each prefix of `x` from `first` values on.

    This is what a bandit sees of an arm over time. Hill's k is cut to the positive values.
    """
    values = finite_vector("x", x)
    with np.errstate(divide="ignore"):
        keys = (-np.log(np.maximum(values, 0))).tolist()  # ascending keys put the largest first
    seen, k, total, found = sorted(keys[: int(at_least("first", first, 3)) - 1]), 0, 0.0, []
    for size in range(first, len(keys) + 1):
        key = keys[size - 1]
        if k and key < seen[k - 1]:
            total += key - seen[k - 1]
        insort(seen, key)
        while k < min(tail_count(size, b), size - 1) and seen[k + 1] < math.inf:
            total, k = total + seen[k], k + 1
        if k == 0:
            raise ValueError(f"the first {size} values hold fewer than two positive ones")
        h, power = seen[k] - total / k, 1 / (2 * b + 1)
        found.append((h, size ** (power - 1) * bisect_right(seen, -h * power * math.log(size))))
    hs, cs = np.array(found).T
    return hs, cs
