"""Bare estimates of 1/alpha, whose threshold may be chosen from the data."""

import numpy as np
from numpy.typing import ArrayLike

from tailstats._base.arguments import finite_vector, positive
from tailstats._base.errors import ArgumentError
from tailstats._base.types import Elementwise
from tailstats._diagnostics.examine import examine
from tailstats._models.classical.count_ratio import CountRatioMethod
from tailstats._models.classical.hill import HillMethod
from tailstats._paper.tail_index import hill_at
from tailstats._sample.description import Description
from tailstats._sample.ranges import Ranges
from tailstats._sample.sample import Sample


def _examined(x: ArrayLike) -> Sample:
    return examine(Ranges.of(finite_vector("x", x).copy()), Description())


def hill(x: ArrayLike, k: ArrayLike | None = None) -> Elementwise:
    """Hill's estimate of 1/alpha: the mean of ``log(X_(i) / X_(k+1))`` over the k largest values.

    `k` may be an array. With None, k is chosen from how the estimate drifts as k grows, so as to
    balance its bias and its variance. `fit` with ``method="hill"`` makes the same choice.

    Examples
    --------
    >>> print(f"{hill([1, 2, 4, 8], k=3):.4f}")  # 2 log 2
    1.3863
    """
    if k is None:
        return HillMethod(_examined(x)).choose(None).xi
    descending, ks = np.sort(finite_vector("x", x))[::-1], np.asarray(k)
    limit = np.count_nonzero(descending > 0) - 1
    if ks.dtype.kind not in "iu" or ks.min() < 1 or ks.max() > limit:
        raise ArgumentError(
            f"k must be a whole number from 1 to {limit:,}, one less than the positive values"
        )
    return hill_at(descending, ks)


def carpentier_kim(x: ArrayLike, b: float | None = None) -> float:
    """The count-ratio estimate of 1/alpha, at a level chosen from the data whatever their unit.

    With `b`, a known lower bound on beta, it is the level that ``T^(2b/(2b+1))`` values exceed,
    which gives the rate in the paper's equation (2). With None it is the threshold that `hill`
    chooses.

    This is a variant of the published estimator, which `count_ratio` computes. That compares the
    counts above ``e^j`` and ``e^(j+1)``, so it depends on the unit, and its adaptive form needs
    constants of the unknown law. Here the lower level is one of the data's own, the ratio of the
    levels is e only for alpha up to 1.6 and is smaller beyond, and the result is 1/alpha.

    References
    ----------
    A. Carpentier and A. K. H. Kim, "Adaptive and minimax optimal estimation of the tail
    coefficient", arXiv:1309.2585.
    """
    return CountRatioMethod(_examined(x)).choose(b if b is None else float(positive("b", b))).xi
