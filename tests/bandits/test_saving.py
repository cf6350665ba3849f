import json
from pathlib import Path

import numpy as np
import pytest

import extreme_bandits
from extreme_bandits import UCB, ExtremeHunter, from_json
from tailstats.laws import pareto

STORED = json.loads((Path(__file__).parents[1] / "stored" / "policies-1.json").read_text())


@pytest.mark.parametrize("name", STORED)
def test_format_1_opens_whole_and_plays_on(name, play):
    """Each stored policy was told the rewards 1 to 60 in turn, and had one ask outstanding."""
    policy = from_json(json.dumps(STORED[name]))
    rows = policy.beliefs().to_dicts()
    assert type(policy) is getattr(extreme_bandits, name)
    assert [sum(row[key] for row in rows) for key in ("pulls", "pending")] == [60, 1]
    assert max(row["best"] for row in rows) == 60
    assert len(play(policy, pareto(2).rvs((3, 200), 0), 200)) + 60 == policy.told


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:-20], "damaged"),
        (lambda text: "[]", "not a saved policy"),
        (lambda text: None, "not a saved policy"),
        (lambda text: text.replace('"horizon": 100', '"horizon": 900'), "checksum"),
        (lambda text: text.replace('"format_version": 1', '"format_version": 2'), "version 2"),
    ],
)
def test_damage_is_refused(damage, cause):
    with pytest.raises(ValueError, match=cause):
        from_json(damage(UCB(2, horizon=100).to_json()))


def test_functions_are_passed_again():
    text = ExtremeHunter(2, horizon=100, estimator=np.mean).to_json()
    with pytest.raises(ValueError, match=r"needs estimator="):
        from_json(text)
    assert from_json(text, estimator=np.mean).estimator is np.mean


def test_a_custom_policys_attributes_are_saved_or_refused():
    class Noting(UCB):
        pass

    policy = Noting(2, horizon=10)
    policy.notes = {1: (np.inf, None), "$tuple": [np.float32(2)]}
    assert from_json(policy.to_json()).notes == policy.notes
    policy.notes = {1, 2}
    with pytest.raises(TypeError, match="cannot save 'notes'"):
        policy.to_json()
