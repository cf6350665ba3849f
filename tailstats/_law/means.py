"""Means under each row of a law, by trapezoid sums, which converge very fast."""

from dataclasses import replace

import numpy as np
from scipy import special

from tailstats._base.types import Elementwise, Floats
from tailstats._law.draws import Stream, even_normals
from tailstats._law.law import Law, from_gumbel

TOO_RARE = 16  # in hazard beyond what was asked about: ten million times as rare

# A table of levels that is even in the log odds resolves both ends of a law, and its atoms.
ODDS_STEP = 0.02
LOG_ODDS = np.arange(-14, 40, ODDS_STEP)
TABLE_T = np.logaddexp(0, LOG_ODDS)
TABLE_WEIGHTS = special.softmax(-np.logaddexp(0, LOG_ODDS) - np.logaddexp(0, -LOG_ODDS))
_GUMBEL = np.arange(-4, 40, ODDS_STEP)
_GUMBEL_WEIGHTS = special.softmax(-_GUMBEL - np.exp(-_GUMBEL))


def _total(values: Floats, weights: Floats, rarity: Floats) -> Floats:
    """Beyond the last, the terms go on as a geometric series.

    A sum that rests mostly on levels too rare ever to be seen is as good as infinite.
    """
    with np.errstate(all="ignore"):
        reach, unseen = weights.size // 40, np.searchsorted(rarity, TOO_RARE)
        early, last = (values[:, end] * weights[end] for end in (-1 - reach, -1))
        ratio = np.where(early * last > 0, last / early, 0) ** (1 / reach)
        far = values[:, unseen:] @ weights[unseen:] + last * ratio / (1 - ratio)
        near, size = (part[:, :unseen] @ weights[:unseen] for part in (values, np.abs(values)))
        bounded = values[:, -1] <= values[:, -1 - reach]
    return np.where(
        (ratio < 1) & (last < np.inf) & (bounded | (far <= size) | (size == 0)), near + far, np.inf
    )


def of_table(values: Floats, start: int | None) -> Floats:
    """The mean of rows at `TABLE_T`. Rarity counts from the column `start`, or the first to pay."""
    start = int(np.argmax(values[0] > 0)) if start is None else start
    return _total(values, TABLE_WEIGHTS, TABLE_T - TABLE_T[start])


def _missed_at_atoms(law: Law, table: Floats) -> Floats:
    """The error of a mean taken over a grid of quantiles, which rounds each atom's probability."""
    levels, first = np.unique(table[0], return_index=True)
    heavy = (np.add.reduceat(TABLE_WEIGHTS, first) > ODDS_STEP)[:-1] & (levels[1:] < np.inf)
    atoms, gaps = levels[:-1][heavy], levels[1:][heavy] - levels[:-1][heavy]
    if not atoms.size:
        return np.zeros(len(table))
    beyond = np.append(np.cumsum(TABLE_WEIGHTS[::-1])[::-1], 0)
    rounded = beyond[[row.searchsorted(atoms, "right") for row in table]]
    return np.asarray((np.exp(-law.hazard(atoms)) - rounded) @ gaps)


def mean(law: Law, other: Law | None) -> Floats:
    """`other` is the law of minus the values, which takes over among the lowest of them."""
    if (body := law.body) is None:
        return of_table(law.level(TABLE_T), 0)
    law = replace(law, body=body.for_a_sum())
    missed = _missed_at_atoms(law, table := law.level(TABLE_T))
    if other is None:
        return of_table(table, 0) + missed
    # The sample speaks down to its few lowest values, since a curve would blur any gap among them.
    joint = -other.take([0]).level(from_gumbel(other.nodes[:1]) * 1.5)[0, 0]
    upper = of_table(np.maximum(table, joint), 0) + missed
    lower = of_table(np.maximum(other.level(TABLE_T) + joint, 0), 0)
    # Both tails were drawn from the same random numbers. A shuffle keeps their errors independent.
    lower[1:] = lower[1:][np.argsort(even_normals(Stream.OTHER_SIDE))]
    # Where both sides are infinite there is no mean, and the draws take either sign in turn.
    lower[(upper == np.inf) & (np.arange(lower.size) % 2 == 1)] = 0
    return np.where(lower < np.inf, upper, 0) - lower


def shortfall(law: Law, t: float) -> Floats:
    return of_table(law.level(t + TABLE_T), 0)


def layers(law: Law, attachments: Floats, limits: Floats) -> Floats:
    """A column for each layer."""
    table, cases = law.level(TABLE_T), zip(attachments, limits, strict=True)
    found = [of_table(np.clip(table - low, 0, limit), None) for low, limit in cases]
    return np.reshape(found, (-1, len(table))).T


def _of_maximum(law: Law, m: float, y: Elementwise) -> Floats:
    """The maximum of m values at the Gumbel variates y. Each cluster has one chance to set it."""
    return law.level(from_gumbel(y + np.log(np.maximum(m * law.extremal_index, 1))))


def expected_maximum(law: Law, m: float) -> Floats:
    return _total(_of_maximum(law, m, _GUMBEL), _GUMBEL_WEIGHTS, _GUMBEL)


def maximum_quantile(law: Law, m: float, q: float) -> Floats:
    return _of_maximum(law, m, -np.log(-np.log([q])))[:, 0]
