import pytest

import extreme_bandits


class TopMean(extreme_bandits.IndexPolicy):
    """A user's policy, which must get everything that the built-in ones have."""

    warm_up = 3

    def index(self, arm):
        return float(arm.largest[:3].mean()) + 1 / arm.tried


NAMES = "AdaptiveHunter ExtremeHunter ExtremeETC QoMaxSDA MaxMedian ThresholdAscent UCB MaxUCB"
NAMES += " EvenAllocation CertifiedHunter"


@pytest.fixture(params=[*(getattr(extreme_bandits, name) for name in NAMES.split()), TopMean])
def any_policy(request):
    return request.param


@pytest.fixture
def play():
    """Play through ask and tell on each arm's list of rewards, and return the arms pulled."""

    def run(policy, rewards, steps):
        streams = [iter(row) for row in rewards]
        pulled = []
        for _ in range(steps):
            pulled.append(arm := policy.ask())
            policy.tell(arm, next(streams[arm]))
        return pulled

    return run
