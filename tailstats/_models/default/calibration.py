"""The one step that follows the posterior: equation (17) of docs/mathematics.md.

A posterior is right on average over its prior, and real data are not drawn from that. So draws are
moved to or from their estimate, by factors that validation/calibration/intervals.py scores.
"""

from typing import NamedTuple

import numpy as np

from tailstats._base.types import Elementwise, Floats
from tailstats._law.draws import centre_and_ends, headed


class Margins(NamedTuple):
    """The factors on the lower and the upper arm of a 95% interval; they level off beyond `reach`.

    A posterior's core is about right, so draws nearer the estimate get less of them.
    """

    below: float = 1.0
    above: float = 1.0
    reach: float = np.inf

    def applied(
        self, draws: Floats, estimate: Elementwise = None, share: Elementwise = 1.0
    ) -> Floats:
        """The estimate, which by default is the median, and then the draws with their margins."""
        median, low, high = centre_and_ends(draws).astype(draws.dtype)
        value = median if estimate is None else estimate
        return headed(self.stretched(draws, value, low, high, share), value)

    def stretched(
        self, draws: Floats, value: Floats, low: Floats, high: Floats, share: Elementwise = 1.0
    ) -> Floats:
        distance, share = draws - value, np.asarray(share, draws.dtype)
        below, size = distance < 0, np.abs(distance)
        arm = np.maximum(np.where(below, value - low, high - value), 1e-30)
        change = np.where(below, (self.below - 1) * share, (self.above - 1) * share)
        change *= np.minimum(size, arm) / (arm + arm * size / self.reach)
        return np.asarray(draws + change * distance)


class Calibration(NamedTuple):
    levels: Margins = Margins(1.0, 1.4, 0.5)
    """On the log of a level. What a sample hides is usually a heavier tail. A random sample would
    do with 1.2 above, but a calm stretch of a series looks like one."""
    xi: Margins = Margins(0.8, 1.1)
    alpha: Margins = Margins(0.9, 1.1)
    """On the log of 1/alpha."""

    def for_dependence(self) -> "Calibration":
        """A stretch of a dependent series may as well be wilder than the rest as calmer."""
        return Calibration(*(margins._replace(below=margins.above) for margins in self))
