"""AdaptiveHunter: one policy for heavy, light and bounded tails."""

import math
from functools import cached_property
from typing import ClassVar

import tailstats
from extreme_bandits._core.arm import Arm, Name
from extreme_bandits._core.policy import Policy

# Chosen by validation/calibration/policy_defaults.py
_FIRST_PULLS = 6
_CURIOSITY = 0.2
_TRICKLE = 0.6
_INSURANCE = 7.0

_SURE_ENOUGH_TO_LEAD = 0.7
_GROWTH = 0.25


class AdaptiveHunter(Policy):
    """Follow the leader, and test each other arm for as long as it might still be better.

    Each arm has a posterior for its expected maximum (`tailstats.online.outlook`), and
    the leader stays until another arm is likely to be better. A rival is worth pulling while its
    chance of beating the leader, times the pulls that remain, outweighs the pulls it has had.
    There is nothing to tune, and the unit of the rewards does not matter. It has no regret proof.

    Examples
    --------
    >>> policy = AdaptiveHunter(["a", "b"], horizon=1000, rng=0)
    >>> arm = policy.ask()
    >>> policy.tell(arm, -3.7)
    """

    _saved_as: ClassVar = {"leader": "leader"}

    leader: Name = None

    @cached_property
    def _outlooks(self) -> dict[Name, tuple[int, tailstats.online.Outlook | None]]:
        return {}

    def rewards_kept(self) -> int:
        return tailstats.online.outlook_count(self.horizon)

    def _outlook(self, arm: Arm) -> tailstats.online.Outlook | None:
        pulls, outlook = self._outlooks.get(arm.name, (0, None))
        if pulls != arm.pulls:
            outlook = tailstats.online.outlook(arm.largest, arm.pulls, self.horizon)
            self._outlooks[arm.name] = arm.pulls, outlook
        return outlook

    def tail_estimate(self, arm: Arm) -> float | None:
        return None if (outlook := self._outlook(arm)) is None else outlook.xi

    def _contest(self, outlooks: dict[Arm, tailstats.online.Outlook]) -> Arm:
        arms, beliefs = list(outlooks), list(outlooks.values())
        leader = self.best_of(arms, [(a.name == self.leader, outlooks[a].typical) for a in arms])
        chances = tailstats.online.chances_to_beat(beliefs, arms.index(leader)).tolist()
        if max(chances) > _SURE_ENOUGH_TO_LEAD:
            leader = self.best_of(arms, chances)
            chances = tailstats.online.chances_to_beat(beliefs, arms.index(leader)).tolist()
        self.leader = leader.name

        budget = _CURIOSITY * max(self.horizon - self.told, self.horizon / 10)
        claims = [
            chance / arm.tried if chance > min(arm.tried / budget, 0.5) else -1
            for arm, chance in zip(arms, chances, strict=True)
        ]
        claims[arms.index(leader)] = (1 - max(chances)) / leader.tried
        return self.best_of(arms, claims)

    def _floors(self, leader: tailstats.online.Outlook | None) -> tuple[float, float]:
        """The fewest pulls for an arm, and for one whose rewards have all been alike.

        No model foresees a rare burst. Looking for one costs little when the leader's tail is
        light, since its maximum then hardly depends on the number of pulls.
        """
        count = len(self.active)
        trickle = _TRICKLE * math.sqrt(self.told / count)
        insurance = min(self.told / 2, _INSURANCE * math.sqrt(self.horizon)) / count
        lightness = 0 if leader is None else min(max((0.3 - leader.xi) / 0.2, 0), 1)
        return max(trickle, lightness * insurance), max(trickle, insurance)

    def choose(self) -> tuple[Arm, int]:
        first = max(2, min(_FIRST_PULLS, self.horizon // (3 * len(self.active))))
        if due := self.warming_up(first):
            return due
        outlooks = {arm: outlook for arm in self.active if (outlook := self._outlook(arm))}
        leader = next((outlooks[arm] for arm in outlooks if arm.name == self.leader), None)
        usual, if_flat = self._floors(leader)
        behind = [arm for arm in self.active if arm.tried < (usual if arm in outlooks else if_flat)]
        if behind:
            arm = self.least_tried(behind)
        else:
            arm = self._contest(outlooks) if outlooks else self.least_tried(self.active)
        return arm, max(first // 2, int(_GROWTH * arm.pulls))
