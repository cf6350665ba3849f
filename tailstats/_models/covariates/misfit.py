"""Hold a fit against its own rows, by category and along each covariate: equation (24)."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from tailstats._base.types import Elementwise, Floats, Mask
from tailstats._base.values import random_shares
from tailstats._law.law import gumbel
from tailstats._sample.record import Record

STRETCHES = 6  # of a number's range
_FEWEST_DUE = 5
_CHANCES = np.array([0.9, 0.7, 0.5, 0.3, 0.1, 0.03, 0.01, 0.003])
_WORST_SCORE = 1.15  # the error is so wide that the worst group lies this many from the fit


class Misfit(NamedTuple):
    """For the groups between a covariate's `edges`: the test of equal shapes, and the errors.

    `shift` is the error in the Gumbel variate at `top`, and `tilt` that in the log of the slope.
    """

    covariate: int
    edges: Floats
    p_value: float
    shift: float
    tilt: float
    top: float


def uncensored(residuals: Floats, censored: Mask | None) -> Floats:
    """A censored residual takes a larger one at random, so that a cap is not taken for a misfit."""
    if censored is None:
        return residuals
    order, places = np.lexsort([censored, residuals]), np.arange(residuals.size)
    above = places + np.ceil(random_shares(places.size) * places[::-1]).astype(int)
    taken = np.where(censored[order], above, places)
    while np.any(taken != (further := taken[taken])):
        taken = further
    return np.asarray(residuals[order][taken][np.argsort(order)])


def _beyond_noise(misses: Floats, variances: Elementwise) -> float:
    return float(np.sqrt(np.max(misses**2 - 2 * variances, initial=0))) / _WORST_SCORE


def _misfit(
    number: int, edges: Floats, cells: Floats, residuals: Floats, dependence: float
) -> Misfit:
    groups = np.searchsorted(edges, cells)
    sizes = np.bincount(groups)[:, None]
    chances = _CHANCES[np.minimum(_CHANCES, 1 - _CHANCES) * np.median(sizes) >= _FEWEST_DUE]
    levels = np.unique(np.quantile(residuals, 1 - np.append(chances, 0.5)))
    levels = levels[levels < residuals.max()]
    counts = np.zeros((sizes.size, levels.size + 1))
    np.add.at(counts, (groups, np.searchsorted(levels, residuals)), 1)
    due = sizes * counts.sum(axis=0) / residuals.size + 1e-300
    deviance = 2 * special.xlogy(counts, counts / due).sum() / dependence
    p_value = special.chdtrc(max((sizes.size - 1) * levels.size, 1), deviance)

    seen, usual = (np.cumsum(part[:, :0:-1], axis=1)[:, ::-1] for part in (counts, due))
    y, shares = gumbel(-np.log(usual[0] / sizes[0])), (seen + 0.5) / (sizes + 1)
    misses = gumbel(-np.log(shares)) - y
    variances = dependence * shares / ((1 - shares) * sizes * np.log1p(-shares) ** 2)
    # The deviance would drown one group's miss among all the others.
    worst = np.max((seen - usual) ** 2 / (usual * (1 - usual / sizes)), initial=0) / dependence
    p_value, tilt = 2 * min(p_value, seen.size / 2 * special.chdtrc(1, worst)), 0.0
    if (upper := np.flatnonzero(y > 0)).size > 1:
        reach = y[-1] - y[upper[0]]
        tilt = _beyond_noise(
            (misses[:, -1] - misses[:, upper[0]]) / reach, variances[:, -1] / reach**2
        )
    return Misfit(
        number, edges, float(p_value), _beyond_noise(misses, variances), tilt, y.max(initial=0)
    )


def misfits(record: Record, residuals: Floats, dependence: float) -> Iterator[Misfit]:
    """`residuals` are the values under average conditions, with NaN for those that are left out."""
    used = ~np.isnan(residuals)
    for number, (covariate, cells) in enumerate(
        zip(record.design.covariates, record.cells, strict=True)
    ):
        ends = np.unique(cells[used])
        if not covariate.categories and ends.size > STRETCHES:
            ends = np.unique(
                np.quantile(cells[used], np.linspace(0, 1, STRETCHES + 1)[1:], method="lower")
            )
        yield _misfit(number, ends[:-1], cells[used], residuals[used], dependence)
