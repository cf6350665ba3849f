"""Whether any power law at all agrees with a sample: Proposition 3 of docs/proofs.md."""

import numpy as np

from tailstats._base.types import Floats
from tailstats._proved.assumption import Assumption
from tailstats._proved.event import Event
from tailstats._proved.region import Limits

_DEPARTURES = 1e-4, 1e300  # the range in which the smallest is sought
_BISECTIONS = 24


def refutes(levels: Floats, limits: Limits) -> bool:
    """Whether no line passes through the range of log p at each of these order statistics.

    Each asks that ``log X + h least <= h log C <= log X + h most``. Some C meets them all if no
    left side passes any right side, and each of those conditions is a limit on h alone.
    """
    positive, limited = levels > 0, limits.most < np.inf
    if (limited & ~positive).any():
        return True
    logs = np.log(np.where(positive, levels, 1))
    # Every condition reads h gap <= rise.
    gaps = (limits.least[positive, None] - limits.most[limited]).ravel()
    rises = (logs[limited] - logs[positive, None]).ravel()
    if limited[-1]:
        gaps = np.append(gaps, [limits.least_gap, -limits.most_gap])
        rises = np.append(rises, [logs[-2] - logs[-1], logs[-1] - logs[-2]])
    above, below = gaps > 0, gaps < 0
    highest = (rises[above] / gaps[above]).min(initial=np.inf)
    return bool(highest <= 0 or highest < (rises[below] / gaps[below]).max(initial=0))


def smallest_departure(levels: Floats, event: Event, b: float) -> float:
    """The largest departure that the order statistics refute. All ranges widen as it grows."""

    def refuted(departure: float) -> bool:
        return refutes(levels, Limits.of(event, Assumption(b, departure)))

    low, high = _DEPARTURES
    if not refuted(low):
        return 0.0
    for _ in range(_BISECTIONS):
        middle = low**0.5 * high**0.5
        low, high = (middle, high) if refuted(middle) else (low, middle)
    return low
