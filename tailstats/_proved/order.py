"""An exact test that values come in random order: Lemma F of docs/proofs.md.

Mark the m largest of n values. If the values are independent draws from one law, every placing of
the marks is equally likely, with ties too. A forecaster who finds the real placing far likelier
than that refutes independence, and the ratio of the two probabilities is an e-value.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import special

from tailstats._base.types import Floats

_MOST_MARKED, _FEWEST_MARKED = 20_000, 12
_MEMORIES = 4 ** np.arange(5)  # a forecaster asks whether a mark came within so many steps
_STRETCHES = np.array([2, 4, 16, 64])  # or in which of so many equal stretches it is


def _log_chance(marks: Floats, steps: Floats, odds_against: float) -> Floats:
    """For each context, the log probability that a Beta(1, odds_against) prior gives its marks."""
    return np.asarray(
        special.betaln(1 + marks, odds_against + steps - marks) + np.log(odds_against)
    )


def _log_e_values(times: NDArray[np.intp], size: int) -> Floats:
    marked = times.size
    odds_against = (size - marked) / marked
    waits = np.bincount(np.minimum(times[1:] - times[:-1], _MEMORIES[-1] + 1))
    lengths = np.arange(waits.size)
    soon = (lengths <= _MEMORIES[:, None]) @ waits
    after = np.minimum(lengths, _MEMORIES[:, None]) @ waits
    after += np.minimum(size - 1 - int(times[-1]), _MEMORIES)
    by_memory = _log_chance(
        np.array([soon, marked - soon]), np.array([after, size - after]), odds_against
    ).sum(axis=0)

    finest = _STRETCHES[-1]
    edges = np.arange(finest + 1) * size // finest
    before = times.searchsorted(edges)
    starts = np.concatenate([np.arange(0, finest, finest // count) for count in _STRETCHES])
    ends = starts + np.repeat(finest // _STRETCHES, _STRETCHES)
    each = _log_chance(before[ends] - before[starts], edges[ends] - edges[starts], odds_against)
    by_stretch = np.add.reduceat(each, np.flatnonzero(starts == 0))

    log_placings = -np.log(size + 1) - special.betaln(marked + 1, size - marked + 1)
    return np.asarray(np.concatenate([by_memory, by_stretch]) + log_placings)


def log_evidence_of_order(values: Floats, ascending: Floats) -> float:
    """The log of an e-value against independence, which passes -log(p) with the chance p at most.

    It is the mean over forecasters, and over marks on the top half of the values, a quarter of
    those, and so on.
    """
    most, times, above, logs = min(values.size // 2, _MOST_MARKED), None, values, []
    while most >= _FEWEST_MARKED:
        marked = np.flatnonzero(above > ascending[-most - 1])
        if marked.size == 0:
            break
        times, above = marked if times is None else times[marked], above[marked]
        logs.append(_log_e_values(times, values.size))
        most = marked.size // 4
    return float(np.logaddexp.reduce(logs, axis=None) - np.log(np.size(logs))) if logs else 0.0
