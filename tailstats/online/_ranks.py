"""What the ranks of several sources' values say, whatever the values themselves are."""

from collections.abc import Iterable, Sequence

import numpy as np

from tailstats._base.types import Floats

RANKS_READ = 20
_HARMONIC = np.append(0, np.cumsum(1 / np.arange(1, RANKS_READ + 1)))


def rank_credits(largest: Sequence[Floats]) -> tuple[Floats, Floats]:
    """Credit each source with 1/r for each of its values whose rank among all sources is r.

    A value of rank r is beaten r times as often as the record is, so a source's credit over its
    number of values is in proportion to its chance of the next record, if the tails are alike.

    Parameters
    ----------
    largest : sequence of ndarray
        Each source's largest values, falling. Only the top 20 ranks count, and ties share them.

    Returns
    -------
    credits, leaders : ndarray
        One credit a source, and the values that were ranked, rising.

    Examples
    --------
    >>> rank_credits([np.array([9.0, 2.0]), np.array([5.0])])[0].round(2).tolist()
    [1.33, 0.5]
    """
    tops = [values[:RANKS_READ] for values in largest]
    pooled = np.concatenate(tops)
    rising = np.sort(pooled)
    read = np.flatnonzero(pooled >= rising[-RANKS_READ:][:1])
    above, at_least = (
        pooled.size - rising.searchsorted(pooled[read], side) for side in ("right", "left")
    )
    credits = (_HARMONIC.take(at_least, mode="clip") - _HARMONIC[above]) / (at_least - above)
    source = np.cumsum([top.size for top in tops]).searchsorted(read, "right")
    return np.bincount(source, credits, len(tops)).astype(float), rising[-RANKS_READ:]


def persistence(series: Iterable[Sequence[float]]) -> float:
    """The evidence that a high value foretells another from the same source, as a normal score.

    It is the correlation of successive ranks within each series, pooled, over its standard error.
    """
    products = variance = 0.0
    for one in series:
        if (size := len(one)) > 2:
            values = np.array(one)
            rising = np.sort(values)
            ranks = (rising.searchsorted(values) + rising.searchsorted(values, "right")) / size - 1
            spread = ranks @ ranks / size
            # Centring makes neighbours a little unlike, by one value's variance in all.
            products += ranks[1:] @ ranks[:-1] + spread
            variance += spread**2 * (size - 2)
    return float(products / variance**0.5) if variance else 0.0
