"""Draws of a whole law, and the answers that are read from them.

A law is a curve of the level against the cumulative hazard ``t = -log P(X > x)``.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from scipy import special

from tailstats._base.estimate import summarise_draws
from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.extrapolation import even_normals

# Means are trapezoid sums over a Gumbel variable, which converge very fast.
_STEP = 0.25
_GUMBEL = np.arange(-4, 40, _STEP)
_GUMBEL_WEIGHTS = _STEP * np.exp(-_GUMBEL - np.exp(-_GUMBEL))

# The table of levels is even in the log odds, which resolves both ends of a law.
_ODDS_STEP = 0.02
_LOG_ODDS = np.arange(-14, 40, _ODDS_STEP)
_TABLE_T = np.logaddexp(0, _LOG_ODDS)
_TABLE_WEIGHTS = _ODDS_STEP * special.expit(_LOG_ODDS) * special.expit(-_LOG_ODDS)
_LARGEST = 1e300
_DRAWN_AT_ONCE = 2**15


class Curves(ABC):
    """One row a draw. `prepared` knows the clusters, and which values can be recorded."""

    xi: Floats

    def __init__(self, prepared: PreparedSample, confidence_level: float) -> None:
        self.prepared, self.confidence_level = prepared, confidence_level

    @abstractmethod
    def draws(self, t: Floats) -> Floats:
        """Each draw's levels at `t`, which is one row for all, or a row for each."""

    def summarise(self, answers: Floats) -> Floats:
        """The value and the interval's ends, from one answer a draw."""
        return summarise_draws(answers, self.confidence_level)

    def recordable(self, x: Floats) -> Floats:
        return self.prepared.recordable(x)

    @property
    def plausible(self) -> "Curves":
        """Curves that are a fair sample of the doubt, with no row set aside for the estimate."""
        return self

    @cached_property
    def _table(self) -> Floats:
        return np.minimum(self.draws(_TABLE_T), _LARGEST)

    @cached_property
    def _bands(self) -> Floats:
        return self.level(_TABLE_T).clip(max=_LARGEST)

    # These answers are a value and the interval's ends.

    def level(self, t: Floats) -> Floats:
        return self.summarise(self.draws(t))

    def survival(self, x: Floats) -> Floats:
        found = []
        for band in self._bands:
            cell = np.clip(np.searchsorted(band, x, side="right"), 1, band.size - 1)
            rise = np.maximum(band[cell] - band[cell - 1], 1e-300)
            log_odds = _LOG_ODDS[cell] - _ODDS_STEP * np.clip(band[cell] - x, 0, rise) / rise
            found.append(np.where(x < band[-1], special.expit(-log_odds), 0))
        return np.array(found)

    # These have one value a draw.

    def _mean(self, terms: Floats, step: float) -> Floats:
        """Add up terms that fall geometrically beyond the last."""
        with np.errstate(all="ignore"):
            total = terms.sum(axis=1) + terms[:, -1] / np.expm1((1 - self.xi) * step)
        return np.where(self.xi < 1, total, np.inf)

    def extremal_indices(self) -> Elementwise:
        clustering = self.prepared.clustering
        if clustering.extremal_index == 1:
            return 1.0
        spread = np.exp(clustering.log_extremal_index_sd * even_normals(2))[:, None]
        return np.minimum(clustering.extremal_index * spread, 1)

    def _t_of_maximum(self, m: float, minus_log_level: Floats) -> Floats:
        clusters = np.maximum(m * self.extremal_indices(), 1)
        return np.asarray(-np.log(-np.expm1(-minus_log_level / clusters)))

    def order_statistics(self, t: Floats) -> Floats:
        """Where the values expected at each `t` may fall in another sample."""
        scatter = even_normals(3)[:, None] * self.prepared.t_spread(t)
        return self.plausible.draws(np.maximum(t + scatter, 0))

    def shortfall(self, t: float) -> Floats:
        levels = self.draws(t - np.log(-np.expm1(-np.exp(-_GUMBEL))))
        return self._mean(levels * _GUMBEL_WEIGHTS, _STEP)

    def expected_maximum(self, m: float) -> Floats:
        levels = self.draws(self._t_of_maximum(m, np.exp(-_GUMBEL)))
        return self._mean(levels * _GUMBEL_WEIGHTS, _STEP)

    def maximum_quantile(self, m: float, q: float) -> Floats:
        return self.draws(self._t_of_maximum(m, -np.log([q])))[:, 0]

    def layer(self, attachment: float, limit: float) -> Floats:
        terms = np.clip(self._table - attachment, 0, limit) * _TABLE_WEIGHTS
        return self._mean(terms, _ODDS_STEP) if limit == np.inf else terms.sum(axis=1)

    def sample(self, shape: tuple[int, ...], rng: np.random.Generator, doubt: bool) -> Floats:
        """With `doubt`, each entry of the first axis comes from a curve of its own."""
        table = self.plausible._table if doubt else self._bands[:1]
        values, levels = np.empty(shape), table.ravel()
        flat = values.reshape(-1)
        width = flat.size // max(len(values), 1)
        starts = rng.integers(len(table), size=len(values)) * _LOG_ODDS.size if doubt else None
        for first in range(0, flat.size, _DRAWN_AT_ONCE):
            part = flat[first : first + _DRAWN_AT_ONCE]
            share = rng.random(part.size) + 1e-17
            place = (np.log(share / (1 - share)) - _LOG_ODDS[0]) / _ODDS_STEP
            cell = place.clip(0, _LOG_ODDS.size - 2, out=place).astype(np.intp)
            place -= cell
            if starts is not None:
                cell += starts[np.arange(first, first + part.size) // width]
            low = levels[cell]
            part[:] = self.recordable(low + place * (levels[cell + 1] - low))
        return values


class ByCluster(Curves):
    """Equation (23): curves whose t counts a cluster of large values as one."""

    def __init__(self, curves: Curves) -> None:
        super().__init__(curves.prepared, curves.confidence_level)
        self._curves, self.xi = curves, curves.xi

    def draws(self, t: Floats) -> Floats:
        return self._curves.draws(np.maximum(t + np.log(self.extremal_indices()), 0))
