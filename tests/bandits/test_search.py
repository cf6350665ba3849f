import itertools

import numpy as np
import pytest

from extreme_bandits import CallFailedWarning, EvenAllocation, search


@pytest.mark.parametrize(("minimize", "best"), [(False, max), (True, min)])
def test_the_budget_goes_to_the_widest_spread(minimize, best):
    rng = np.random.default_rng(0)
    callables = {"narrow": lambda: {"f": rng.normal(0, 1)}, "wide": lambda: {"f": rng.normal(0, 4)}}
    result = search(callables, 500, minimize=minimize, key=lambda found: found["f"], rng=0)
    assert (result.name, len(result.history)) == ("wide", 500)
    assert result.value == best(call.value for call in result.history) == result.returned["f"]
    assert sum(call.name == "wide" for call in result.history) > 350


@pytest.mark.parametrize("broken", [lambda: 1 / 0, lambda: float("nan"), lambda: None])
def test_a_failing_callable_is_dropped_and_nothing_is_lost(broken):
    with pytest.warns(CallFailedWarning, match="'broken' failed"):
        result = search({"good": itertools.count(1).__next__, "broken": broken}, 50, rng=0)
    assert result.value == 47
    assert [call.name for call in result.history if call.error] == ["broken"] * 3


def test_results_survive_when_every_callable_fails_later():
    with pytest.warns(CallFailedWarning):
        result = search([iter([1, 7, 2]).__next__], 100)
    assert (result.value, len(result.history)) == (7, 6)


def test_no_value_at_all_is_an_error():
    with pytest.warns(CallFailedWarning), pytest.raises(RuntimeError, match="every call failed"):
        search([lambda: 1 / 0], 10)


def test_an_interruption_carries_the_results_so_far():
    def interrupt():
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        search([lambda: 5, interrupt], 10, policy=EvenAllocation)
    assert caught.value.partial.value == 5
