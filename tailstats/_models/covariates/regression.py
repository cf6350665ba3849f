"""Effects of covariates on a tail, from two quantile regressions.

The first gives a threshold, and the second the scale of the excesses over it. Neither needs a mean
to exist. The equations are those of docs/mathematics.md.
"""

import numpy as np
import scipy
from scipy import linalg, special

from tailstats._base.errors import MethodError, TooFewValuesError
from tailstats._base.types import Floats, Mask
from tailstats._law.draws import DRAW_COUNT, Stream, even_normals, headed, pick_evenly
from tailstats._law.effects import Slopes
from tailstats._models.covariates.quantiles import with_censored_filled

SCALE_EFFECT_SD = 0.2
"""The typical change in the log scale, for one standard deviation of a covariate, if there is any.
Across the data, that is a factor of 2."""
GENERAL_ODDS = 2.0
"""The prior odds that location and scale move apart, against each simpler form. Even odds would
hide the uncertainty about an effect that is just too small to show."""
# Of the excesses. The first is near the most precise choice, and a cap calls for more.
_BEYOND_THE_SCALE = 0.3, 0.65
_EXCESSES_A_CENSORED = 15  # which keeps both lines clear of a cap, on average
_WORTH_IF_FILLED = 0.2  # of a row whose line lies beyond the cap
_EXCESSES_A_TERM = (5, 20)  # the fewest, and the number sought


def _density(residuals: Floats, share_above: float) -> float:
    """At the level that this share exceeds, from a window of ranks around it."""
    reach = share_above * min((share_above * residuals.size) ** (-1 / 4), 0.6)
    low, high = np.quantile(residuals, [1 - share_above - reach, 1 - share_above + reach])
    return float(2 * reach / (high - low))


def _allowing_for_simple_forms(found: Floats, covariance: Floats, proportional: bool) -> Floats:
    """Draws of both sets of slopes, averaged over: both free, a fixed scale, and one factor."""
    if not (size := found.size // 2):
        return np.empty((DRAW_COUNT, 0))
    noise = np.column_stack([even_normals(Stream.SLOPES, term) for term in range(found.size)])
    free = found + noise @ np.linalg.cholesky(covariance).T
    forms, log_odds = [free], [np.log(GENERAL_ODDS)]
    for share in (0, 1) if proportional else (0,):
        departure = np.hstack([-share * np.eye(size), np.eye(size)])
        spread = departure @ covariance @ departure.T
        forms.append(free - free @ departure.T @ np.linalg.solve(spread, departure @ covariance))
        simple, general = (
            scipy.stats.multivariate_normal.logpdf(
                departure @ found, cov=spread + prior * np.eye(size)
            )
            for prior in (0, SCALE_EFFECT_SD**2)
        )
        log_odds.append(simple - general)
    chosen = pick_evenly(special.softmax(log_odds))
    return np.asarray(np.array(forms)[chosen, np.arange(len(free))])


def _sandwich(
    terms: list[Floats], pulls: list[Floats], residuals: Floats, shares: Floats
) -> Floats:
    """Equation (21): for independent values, the covariance of all but the scale's constant.

    The pairs are for the threshold and for the level one scale above it: the terms of each one's
    equations, and how far the threshold's line moves it, in scales.
    """
    (lower, upper), share = terms, shares[0]
    size, both = lower.shape[1], np.hstack(terms)
    pulled = [one.T @ pull for one, pull in zip(terms, pulls, strict=True)]
    bread = np.block([[pulled[0], np.zeros((size, size))], [pulled[1], upper.T @ upper]])
    bread *= np.repeat([_density(residuals, one) for one in shares], size)[:, None]
    shares = np.repeat(shares, size)
    meat = (np.minimum.outer(shares, shares) - np.outer(shares, shares)) * (both.T @ both)
    covariance = linalg.solve(bread, linalg.solve(bread, meat).T)
    kept = np.arange(2 * size) != size
    # The densities come from few values, and each term uses one of them up.
    excesses = share * len(lower)
    return np.asarray(covariance[np.ix_(kept, kept)] * (excesses + 10) / (excesses - size))


class QuantileRegression:
    """The slopes of both quantiles, and their errors. `in_logs` keeps zeros at zero."""

    def __init__(self, values: Floats, censored: Mask | None, rows: Floats, in_logs: bool) -> None:
        terms, pool = np.column_stack([np.ones(values.size), rows]), values.size
        fewest, sought = (terms.shape[1] * count for count in _EXCESSES_A_TERM)
        if pool < 2 * fewest:
            raise TooFewValuesError(
                f"too few values for {terms.shape[1] - 1} covariate term(s): there are {pool:,.0f} "
                f"that can be in the tail, and {2 * fewest} are needed"
            )
        hidden = 0 if censored is None else _EXCESSES_A_CENSORED * censored.sum()
        self.excesses = max(min(pool / 2, max(1.5 * pool**0.75, sought)), min(hidden, 0.8 * pool))
        share = self.excesses / values.size
        beyond = float(np.clip(_BEYOND_THE_SCALE[0] * hidden / self.excesses, *_BEYOND_THE_SCALE))
        shares = share * np.array([1, beyond])
        if censored is not None and censored.mean() > shares[1]:
            raise MethodError(
                "over half of the values are censored, or lie at a cap or a bound, which hides the "
                "effects on the tail; fit each group or period on its own"
            )
        found, filled = with_censored_filled(values, censored, terms, shares, in_logs)
        self._quantiles = found
        threshold, scale = found.threshold, found.scale
        pull, of_rival = (line.gradient(rows) / scale for line in (found.line, found.rival))
        pulls = pull, pull * (1 + scale / threshold) if found.in_step else pull
        cap = np.median(values[censored]) if censored is not None and censored.any() else np.inf
        worths = [
            np.where(level > cap, _WORTH_IF_FILLED, 1)[:, None] ** 0.5
            for level in (threshold, threshold + scale)
        ]
        self._covariance = _sandwich(
            [worth * one for worth, one in zip(worths, found.equations, strict=True)],
            [worth * p[:, None] * terms for worth, p in zip(worths, pulls, strict=True)],
            found.residuals(filled),
            shares,
        )
        # The change in the rival line that moves the threshold as a change in the own line does.
        self._to_rival = np.linalg.lstsq(of_rival[:, None] * terms, pull[:, None] * terms, 1e-15)[0]

    def slopes(self, dependence: float) -> Slopes:
        """Draw the effects, with their variance multiplied by `dependence`."""
        own, rival, chance, scale_line, *_ = self._quantiles
        found, unit = np.append(own.line[1:], scale_line[1:]), float(np.exp(scale_line[0]))
        covariance = dependence * self._covariance[1:, 1:]
        draws = _allowing_for_simple_forms(found, covariance, own.proportional)
        takes = headed(special.ndtr(even_normals(Stream.THRESHOLD_FORM))[:, None] < chance, False)
        draws = headed(draws, draws.mean(axis=0))
        # The constant errs with the slopes, so that a noisy category does not blur a precise one.
        lift = (draws - found) @ np.linalg.solve(covariance, dependence * self._covariance[1:, 0])
        of_location, of_scale = np.split(draws, 2, axis=1)
        errors = np.column_stack([lift, of_location - own.line[1:]])
        lines = np.where(takes, rival.line + errors @ self._to_rival.T, own.line + errors)
        in_logs = np.where(takes, rival.proportional, own.proportional)
        base, of_location = lines[:, :1], lines[:, 1:] / np.where(in_logs, 1, unit)
        return Slopes(
            pivot=np.full((1, 1), own.level(0)),
            base=np.where(in_logs, np.exp(base * in_logs), base),
            of_location=of_location.astype(np.float32),
            of_scale=of_scale.astype(np.float32),
            in_logs=in_logs,
            unit=unit,
            keeps_zero=self._quantiles.keeps_zero,
            in_step=self._quantiles.in_step,
        )
