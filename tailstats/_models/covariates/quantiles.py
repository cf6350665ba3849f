"""Two conditional quantiles, as a threshold and a scale: equation (20) of docs/mathematics.md."""

from typing import NamedTuple, Self

import numpy as np

from tailstats._base.errors import MethodError
from tailstats._base.types import Elementwise, Floats, Mask
from tailstats._law.effects import tempered
from tailstats._models.covariates.lines import Line, quantile_line, rival_lines
from tailstats._models.covariates.misfit import uncensored

_CLEARLY = 6  # twice the log of a likelihood ratio
_ROUNDS = 12  # of filling in censored values; each closes a share of the gap


def _unevenness(distances: Floats, unit: Floats) -> float:
    return float(np.log((distances / unit)[distances > 0]).var())


def _scales(
    values: Floats,
    threshold: Line,
    terms: Floats,
    of_scale: Floats,
    growth: Elementwise,
    share: float,
) -> tuple[Floats, Floats]:
    """The line in `of_scale` for the log of the scale over `growth`, and each row's scale."""
    excess = values - threshold.at(rows := terms[:, 1:])
    # The threshold passes through a value for each term, which the solver leaves a hair off it.
    gaps = np.abs(excess) / threshold.gradient(rows)
    above = (excess > 0) & (gaps > np.sort(gaps)[terms.shape[1] - 1])
    if np.linalg.matrix_rank(terms[above]) < terms.shape[1]:
        raise MethodError(
            "in some category nearly all values lie at a cap or a bound; fit each on its own"
        )
    line = quantile_line(np.log((excess / growth)[above]), of_scale[above], share)
    return line, growth * np.exp(of_scale @ line)


class Quantiles(NamedTuple):
    """A linear or log-linear `line` for the threshold, its `rival` with the `chance` that this is
    right, and a log-linear scale.

    Where the spread grows `in_step` with a linear threshold, it is the scale's share of that which
    is log-linear. `threshold` and `scale` are those of each row, and `equations` has the terms that
    each line's residuals were made orthogonal to.
    """

    line: Line
    rival: Line
    chance: float
    scale_line: Floats
    threshold: Floats
    scale: Floats
    keeps_zero: bool
    equations: tuple[Floats, Floats]

    @classmethod
    def of(cls, values: Floats, terms: Floats, shares: Floats, in_logs: bool) -> Self:
        """`shares` lie above the threshold, and one scale above it."""
        rows, beyond = terms[:, 1:], shares[1] / shares[0]
        line, rival, chance = rival_lines(values, rows, shares[0], in_logs)
        threshold, equations = line.at(rows), (terms, terms)
        scale_line, scale = _scales(values, line, terms, terms, 1, beyond)
        # Distances below a positive threshold grow with its level, which keeps values positive,
        # unless they clearly grow with the scale.
        keeps_zero = in_logs or bool(
            values.min() >= 0 < threshold.min()
            and _unevenness(threshold - values, threshold)
            <= _unevenness(threshold - values, scale) * (1 + _CLEARLY / values.size)
        )
        # An exponential scale cannot follow a straight threshold on its own.
        if keeps_zero and not line.proportional:
            worth = line.level(0) / threshold
            if np.all(terms @ (better := quantile_line(values, terms, shares[0], worth)) > 0):
                line, threshold = Line(better, False), terms @ better
            equations, growth = (worth[:, None] * terms, tempered(terms)), threshold / line.level(0)
            scale_line, scale = _scales(values, line, terms, equations[1], growth, beyond)
        return cls(line, rival, chance, scale_line, threshold, scale, keeps_zero, equations)

    @property
    def in_step(self) -> bool:
        return self.keeps_zero and not self.line.proportional

    def residuals(self, values: Floats) -> Floats:
        return (values - self.threshold) / self.scale


def with_censored_filled(
    values: Floats, censored: Mask | None, terms: Floats, shares: Floats, in_logs: bool
) -> tuple[Quantiles, Floats]:
    """The lines, and the values that they were fitted to.

    A censored value under a line would drag it down, so it takes a larger residual, in rounds.
    """
    found, filled = Quantiles.of(values, terms, shares, in_logs), values
    for _ in range(_ROUNDS):
        residuals = found.residuals(values)
        if censored is None or not np.any(censored & (residuals < 1.01)):
            break
        filled = np.where(
            censored, found.threshold + found.scale * uncensored(residuals, censored), values
        )
        found = Quantiles.of(filled, terms, shares, in_logs)
    return found, filled
