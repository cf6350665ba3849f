"""Max-Median (Bhatt, Li and Samorodnitsky)."""

import heapq

from extreme_bandits._core.arm import Arm
from extreme_bandits._core.policy import Policy


class MaxMedian(Policy):
    """Compare each arm's ``ceil(T / m)``-th largest reward, where m is the fewest pulls of any arm.

    At time t it pulls a random arm instead with probability 1/t. It keeps every reward, in two
    heaps that meet at the wanted rank.
    """

    def observe(self, arm: Arm, reward: float) -> None:
        upper = arm.memory.setdefault("upper", [])
        heapq.heappush(arm.memory.setdefault("lower", []), -heapq.heappushpop(upper, reward))

    def _order_statistic(self, arm: Arm, rank: int) -> float:
        upper: list[float] = arm.memory["upper"]
        while len(upper) < rank:
            heapq.heappush(upper, -heapq.heappop(arm.memory["lower"]))
        while len(upper) > rank:
            heapq.heappush(arm.memory["lower"], -heapq.heappop(upper))
        return upper[0]

    def choose(self) -> tuple[Arm, int]:
        if due := self.warming_up(1):
            return due
        if self.rng.random() * (self.told + 1) < 1:
            return self.active[int(self.rng.random() * len(self.active))], 1
        arms = [arm for arm in self.active if arm.pulls]
        fewest = min(arm.pulls for arm in arms)
        scores = [self._order_statistic(arm, -(-arm.pulls // fewest)) for arm in arms]
        return self.best_of(arms, scores), 1
