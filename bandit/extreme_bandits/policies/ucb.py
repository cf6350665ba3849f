"""UCB (Auer, Cesa-Bianchi and Fischer 2002), which seeks the highest mean."""

from math import log, sqrt

from extreme_bandits._core.arm import Arm
from extreme_bandits._core.index_policy import IndexPolicy


class UCB(IndexPolicy):
    """The index ``mean + sqrt(2 log(t) / T)``, a baseline. It depends on the unit of rewards."""

    def rewards_kept(self) -> int:
        return 0

    def index(self, arm: Arm) -> float:
        return arm.total / arm.pulls + sqrt(
            2 * log(self.told) / (arm.pulls + arm.pending + arm.cancelled)
        )
