"""Expected maxima and excesses of any law, by quadrature of its survival function."""

from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike
from scipy import special

from tailstats._arguments import at_least
from tailstats._types import Elementwise, Floats

# The quadrature is cut where the survival function crosses these, from 1 - 1e-15 to 1e-40.
_SURVIVAL_LEVELS = special.expit(np.arange(34.5, -92.5, -0.25))
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)


class HasSurvival(Protocol):
    """Anything with a vectorised survival function, such as a frozen scipy.stats law."""

    def sf(self, x: Any, /) -> Any: ...


def _survival(law: HasSurvival, x: Floats) -> Floats:
    with np.errstate(all="ignore"):  # the search visits both ends of the floats
        return np.asarray(np.nan_to_num(law.sf(x)), dtype=float)


def _crossings(law: HasSurvival, levels: Floats) -> Floats:
    """Return the smallest x with ``sf(x) <= level``, by bisection on asinh(x)."""
    low, high = np.full(levels.shape, -700.0), np.full(levels.shape, 700.0)
    for _ in range(100):
        middle = (low + high) / 2
        beyond = _survival(law, np.sinh(middle)) <= levels
        low, high = np.where(beyond, low, middle), np.where(beyond, middle, high)
    return np.asarray(np.sinh(high))


def _knots(law: HasSurvival) -> Floats:
    """Return points between which the survival function is smooth and changes little."""
    crossings = _crossings(law, _SURVIVAL_LEVELS)
    ends_of_plateaus = _crossings(law, _survival(law, crossings) * (1 - 1e-12))
    return np.unique(np.concatenate([crossings, ends_of_plateaus[ends_of_plateaus < 1e300]]))


def _rule(left: Floats, right: Floats) -> tuple[Floats, Floats]:
    half = (right - left)[..., None] / 2
    return left[..., None] + half * (1 + _NODES), half * _WEIGHTS


def _remainder(law: HasSurvival, x: Floats) -> Floats:
    """Integrate the survival function beyond `x`, so far out that it is a power or nothing."""
    here, further = _survival(law, x), _survival(law, x + np.abs(x))
    with np.errstate(all="ignore"):
        alpha = np.log2(here / further)
        return np.where(further > 0, np.where(alpha > 1 + 1e-9, x * here / (alpha - 1), np.inf), 0)


def expected_maximum(law: HasSurvival, n: ArrayLike) -> Elementwise:
    """The expected maximum of `n` independent draws from `law`, to about 12 digits.

    Infinite where the tail index is at most 1. The law needs only a method ``sf``.

    Examples
    --------
    >>> from scipy import stats
    >>> print(f"{expected_maximum(stats.expon(), 3):.6f}")  # 1 + 1/2 + 1/3
    1.833333
    """
    sizes = at_least("n", n, 1)
    knots = _knots(law)
    remainder = _remainder(law, knots[-1])
    if np.isinf(remainder):
        return np.full(sizes.shape, np.inf)[()]
    x, weights = (part.ravel() for part in _rule(knots[:-1], knots[1:]))
    with np.errstate(divide="ignore"):
        log_cdf = np.log1p(-_survival(law, x))
    areas = [-np.expm1(size * log_cdf) @ weights for size in sizes.flat]
    return knots[0] + np.reshape(areas, sizes.shape) + sizes * remainder


def expected_excess(law: HasSurvival, level: ArrayLike) -> Elementwise:
    """``E[(X - level)+]``: by how much one more draw is expected to raise a record.

    Examples
    --------
    >>> from scipy import stats
    >>> print(f"{expected_excess(stats.pareto(2), 10):.6f}")
    0.100000
    """
    levels = np.asarray(level, dtype=float)
    knots = _knots(law)

    def area(left: Floats, right: Floats) -> Floats:
        x, weights = _rule(left, right)
        return np.asarray((_survival(law, x) * weights).sum(axis=-1))

    pieces = np.append(area(knots[:-1], knots[1:]), _remainder(law, knots[-1]))
    beyond_knot = np.cumsum(pieces[::-1])[::-1]
    following = np.minimum(np.searchsorted(knots, levels), knots.size - 1)
    inside = area(levels, knots[following]) + beyond_knot[following]
    return np.where(levels > knots[-1], _remainder(law, levels), inside)[()]
