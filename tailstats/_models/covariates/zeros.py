"""A heap of zeros, whose share may move with the covariates."""

import numpy as np
import scipy
from scipy import special

from tailstats._base.types import Elementwise, Floats, Mask
from tailstats._base.values import random_shares
from tailstats._law.draws import Stream, even_normals, headed
from tailstats._law.effects import Slopes

_FEWEST_ZEROS = 3
_FEWEST_INFORMING = 4.5
_SHARE_EFFECT_SD = 2.5  # in the log odds, for one standard deviation of a covariate


def above_zeros(values: Floats) -> Mask:
    """The values that are not in such a heap: all of them, if there is none."""
    heap = values.min() == 0 and np.sum(values == 0) >= _FEWEST_ZEROS
    return np.asarray((values > 0) | (not heap))


def informed(terms: Floats, wanted: Mask) -> Mask:
    """Of the `wanted` terms, those whose effect enough of these rows can show."""
    kept = np.zeros_like(wanted)
    for term in np.flatnonzero(wanted):
        others = np.column_stack([np.ones(len(terms)), terms[:, kept]])
        squares = (terms[:, term] - others @ np.linalg.lstsq(others, terms[:, term])[0]) ** 2
        kept[term] = squares.sum() ** 2 > _FEWEST_INFORMING * (squares @ squares) + 1e-9
    return kept


def with_share(slopes: Slopes, positive: Mask, rows: Floats, dependence: float) -> Slopes:
    """Add a logistic regression for whether a value is above zero.

    Firth's correction keeps it finite, and its errors small, where values are always or never zero.
    """
    terms = np.column_stack([np.ones(positive.size), rows])
    line = np.zeros(terms.shape[1])
    prior = np.append(0, np.full(rows.shape[1], _SHARE_EFFECT_SD**-2))
    for _ in range(100):
        chances = special.expit(terms @ line)
        weighted = terms.T * (chances * (1 - chances))
        covariance = np.linalg.inv(weighted @ terms + np.diag(prior))
        leverages = np.sum(covariance @ weighted * terms.T, axis=0)
        misses = positive - chances + leverages * (0.5 - chances)
        step = covariance @ (terms.T @ misses - prior * line)
        line += step / max((reach := np.abs(terms @ step).max()) / 2, 1)
        if reach < 1e-3:
            break
    noise = np.column_stack(
        [even_normals(Stream.ZERO_SLOPES, term) for term in range(rows.shape[1])]
    )
    errors = headed(noise, 0) @ np.linalg.cholesky(dependence * covariance[1:, 1:]).T
    of_share = (line[1:] + errors).astype(np.float16)
    return slopes._replace(of_share=of_share, log_odds=line[0], share=float(positive.mean()))


def chances(residuals: Floats, slopes: Slopes, terms: Floats) -> Elementwise:
    """Each row's chance of a lower value, given its own share of zeros. They should be uniform."""
    share = special.expit(slopes.log_odds + terms @ slopes.of_share[0])
    beyond = scipy.stats.rankdata(-residuals) / (np.count_nonzero(residuals) + 1)
    return np.where(residuals > 0, 1 - share * beyond, (1 - share) * random_shares(share.size))
