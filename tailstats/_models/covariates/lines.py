"""Quantile regression, for a level or for its log. It needs no mean to exist."""

from typing import NamedTuple

import numpy as np
from scipy import special

from tailstats._base.types import Elementwise, Floats


def quantile_line(
    response: Floats, terms: Floats, share_above: float, worth: Elementwise = 1
) -> Floats:
    """Minimise the check loss by reweighted least squares. The first term is a constant."""
    centre = np.median(response)
    spread = np.median(np.abs(response - centre)[response != centre])
    scaled, line = ((response - centre) / spread).clip(-1e6, 1e6), np.zeros(terms.shape[1])
    for _ in range(1000):
        residuals = scaled - terms @ line
        slopes = np.where(residuals > 0, 1 - share_above, share_above)
        weights = worth * slopes / np.abs(residuals).clip(1e-6)
        step = np.linalg.lstsq(terms.T * weights @ terms, terms.T @ (weights * residuals), 1e-15)[0]
        line += step
        if np.abs(step).max() < 1e-5:
            break
    return np.asarray(spread * line + centre * np.eye(terms.shape[1])[0])


def advantage(one: Floats, other: Floats, values: Floats, share_above: float) -> float:
    """By how many standard errors one line has the lower check loss."""
    # A quantile is one on any scale, and on that of ranks no huge value can drown the others.
    ranks, *lines = np.searchsorted(np.sort(values), [values, one, other])
    own, rival = ((ranks - line) * ((ranks > line) - share_above) for line in lines)
    gain = rival - own
    return float(gain.sum() / max(np.sqrt(gain @ gain), 1e-300))


class Line(NamedTuple):
    """A line in the covariates, for the level or, if `proportional`, for its log."""

    line: Floats
    proportional: bool

    def level(self, shift: Elementwise) -> Elementwise:
        return np.exp(self.line[0] + shift) if self.proportional else self.line[0] + shift

    def at(self, rows: Floats) -> Elementwise:
        return self.level(rows @ self.line[1:])

    def gradient(self, rows: Floats) -> Elementwise:
        """How far the level moves, at each row, for one unit of the line."""
        return self.at(rows) if self.proportional else np.ones(len(rows))


def rival_lines(
    values: Floats, rows: Floats, share: float, in_logs: bool = False
) -> tuple[Line, Line, float]:
    """Return the better kind of line, the other kind, and the chance that the other is right."""
    found, terms = [], np.column_stack([np.ones(values.size), rows])
    if values.min() >= 0:
        logs = np.log(np.maximum(values, values[values > 0].min() / 2))
        found.append(Line(quantile_line(logs, terms, share), True))
    if not (found and in_logs):
        found.append(Line(quantile_line(values, terms, share), False))
    logged, straight = found[0], found[-1]
    lead = advantage(straight.at(rows), logged.at(rows), values, share)
    # Logs keep positive data positive, so they are preferred.
    if lead > 1:
        return straight, logged, special.ndtr(-lead)
    return logged, straight, special.ndtr(lead)
