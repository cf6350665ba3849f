"""Turnbull's estimator, for values that had to pass a threshold, or are only under a mark.

It gives each row a weight, by equation (25). The hazard is then read from the weighted rows.
"""

import numpy as np

from tailstats._base.types import Floats, Mask

_MOST_ROUNDS, _SETTLED = 200, 1e-6


def _total(keys: Floats, weights: Floats, limits: Floats) -> Floats:
    """The weight of the keys that are not over each limit."""
    order = np.argsort(keys)
    return np.asarray(
        np.append(0, np.cumsum(weights[order]))[keys[order].searchsorted(limits, "right")]
    )


def turnbull(
    values: Floats, mass: Floats, entries: Floats | None = None, below: Mask | None = None
) -> tuple[Floats, Floats]:
    """Each row's factor on its `mass`, and one over the chance that a value passes its entry.

    A row is at risk from its entry up to its value, which gives the product limit of Lynden-Bell.
    A row that is `below` its value shares its mass among the rows from its entry to that mark, in
    proportion to their probabilities, and so has the factor 0. With no such rows it keeps it.
    """
    entries = np.full(values.size, -np.inf) if entries is None else entries
    placed = np.ones(values.size, bool) if below is None else ~below
    exact = np.append(np.sort(values[placed]), np.inf)
    placed |= exact[exact.searchsorted(entries)] > values
    levels, level = np.unique(values[placed], return_inverse=True)
    own, entered = np.bincount(level, mass[placed]), _total(entries, mass, levels)
    # A handful of rows at risk would claim all the probability, while others are yet to enter.
    fewest = (levels < entries.max()) * mass.sum() ** (1 / 3)

    # Where all rows enter together, handing each mark down in turn is the exact solution.
    first, last = (
        levels.searchsorted(entries[~placed]),
        levels.searchsorted(values[~placed], "right"),
    )
    given = np.bincount(last - 1, mass[~placed], levels.size)
    events = own * np.cumprod((1 + given / (np.cumsum(own + given) - given))[::-1])[::-1]
    for _ in range(_MOST_ROUNDS):
        at_risk = np.maximum(entered - (np.cumsum(events) - events), events + fewest)
        reached = np.append(1, np.cumprod(1 - events / at_risk))
        chances = reached[:-1] * events / at_risk
        claims = mass[~placed] / (reached[first] - reached[last])
        changes = np.bincount(first, claims, levels.size + 1) - np.bincount(
            last, claims, levels.size + 1
        )
        events, earlier = own + chances * np.cumsum(changes)[:-1], events
        if np.abs(events / earlier - 1).max() < _SETTLED:
            break
    factors = np.zeros(values.size)
    factors[placed] = (chances / own)[level]
    return factors, 1 / reached[levels.searchsorted(entries)]
