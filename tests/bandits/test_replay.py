import numpy as np
import pandas as pd
import polars as pl
import pytest

from extreme_bandits import AdaptiveHunter, EvenAllocation, replay
from tailstats.files.sources import read_sources
from tailstats.laws import pareto

SOURCES = {"calm": pareto(6).rvs(2000, 0), "wild": pareto(1.2).rvs(2000, 1)}


def test_a_probe_sees_one_source_a_step_in_time_order():
    sources = {"a": [1, 50, 3, 2], "b": [9, 4, 8, 5]}
    result = replay(EvenAllocation, sources, 3, windows=2)
    # The windows show 1, 4, 3 and 50, 8, 2; the oracle's source shows 50 in both.
    assert (result.best_arm, result.oracle[-1]) == ("a", 50)
    assert result["EvenAllocation"].regret.value[-1] == (46 + 0) / 2
    assert result["EvenAllocation"].measures["bursts caught"].value == 50


@pytest.mark.parametrize("convert", [dict, pd.DataFrame, pl.DataFrame])
def test_the_hunter_catches_more_bursts_than_even_allocation(convert):
    result = replay([AdaptiveHunter, EvenAllocation], convert(SOURCES), windows=6, rng=0)
    ours, even = (outcome.measures["bursts caught"].value for outcome in result.outcomes.values())
    assert ours > 80 > 65 > even
    assert "of 20 bursts" in result.plot_probes("AdaptiveHunter").get_title()


def test_gaps_give_no_reward_and_ended_sources_are_retired(any_policy):
    sources = {"short": SOURCES["wild"][:300], "gappy": np.where(np.arange(2000) % 3, 1.0, np.nan)}
    result = replay(any_policy, sources, 1000, windows=3, rng=0)
    pulls = result[any_policy.__name__].pulls
    assert pulls[0, 0] <= 300
    assert pulls[1:].tolist() == [[0, 1000]] * 2
    assert np.isfinite(result[any_policy.__name__].regret).all()


@pytest.mark.parametrize(
    ("sources", "horizon", "cause"),
    [
        (SOURCES, 2001, "recording of 2,000"),
        ({"a": [1, 2]}, None, "at least two"),
        ({"a": [1, 2], "b": ["x", "y"]}, None, "'b' must hold real numbers"),
        ({"a": [1, 2], "b": [1, np.inf]}, None, "infinite"),
    ],
)
def test_bad_replays(sources, horizon, cause):
    with pytest.raises(ValueError, match=cause):
        replay(EvenAllocation, sources, horizon)


@pytest.fixture
def read(tmp_path):
    def run(frame, **options):
        frame.to_csv(tmp_path / "sources.csv", index=False)
        return pd.DataFrame(read_sources(str(tmp_path / "sources.csv"), **options)[0])

    return run


def test_wide_and_long_tables_give_the_same_sources(read):
    wide = pd.DataFrame(SOURCES)
    timed = wide.assign(when=pd.date_range("2020-01-01", periods=2000, freq="min"))
    shuffled = timed.melt("when").sample(frac=1, random_state=0)
    assert read(wide.reset_index()).equals(wide)
    assert read(timed.sample(frac=1, random_state=0), time="when").equals(wide)
    assert read(wide.melt()).equals(wide)
    assert read(shuffled, by="variable", time="when")[list(wide)].equals(wide)


def test_two_values_at_one_time_are_refused(read):
    frame = pd.DataFrame({"t": [1, 1, 1], "host": ["a", "b", "b"], "load": [3, 4, 5]})
    with pytest.raises(ValueError, match="'b' has two values"):
        read(frame, by="host", time="t")


def test_overlapping_windows_count_for_what_they_add():
    whole, apart, halves = (
        replay(EvenAllocation, SOURCES, n, windows=w, rng=0)
        for n, w in ((2000, 50), (200, 10), (1000, 50))
    )
    assert str(whole).startswith("1 window of 2,000 steps")
    assert np.isnan(whole["EvenAllocation"].regret.error[-1])
    assert (apart.independent_windows, halves.independent_windows) == pytest.approx(
        (10, 1.5), abs=0.03
    )


def test_results_are_scaled_from_the_best_arm_to_taking_turns():
    class Stubborn(EvenAllocation):
        def choose(self):
            return self.active[0], 1

    sources = {name: 1000 + np.log(values) for name, values in SOURCES.items()}
    result = replay([Stubborn, EvenAllocation], sources, 50, rng=0)
    assert result.scaled_regret("EvenAllocation").value == pytest.approx(1)
    assert (
        result.relative_regret("Stubborn").value < 0.5 < 3 < result.scaled_regret("Stubborn").value
    )
    assert "Clearly worse than taking turns: Stubborn." in str(result)


@pytest.mark.parametrize("written", ["%d.%m.%Y %H:%M", "%m/%d/%Y %I:%M %p", "%s"])
def test_a_clock_is_no_source_and_orders_the_rows(read, written):
    wide, times = pd.DataFrame(SOURCES), pd.date_range("2020-01-01", periods=2000, freq="h")
    newest_first = wide.assign(at=times.strftime(written), row=np.arange(2000)[::-1])[::-1]
    assert read(newest_first).equals(wide)
    assert list(read(newest_first.iloc[[0, *range(2000)]])) == list(SOURCES)


def test_dates_masks_and_durations_mean_what_they_do_in_a_fit():
    def oracle(sources):
        return replay(EvenAllocation, sources, 500, windows=3).oracle

    wide, expected = pd.DataFrame(SOURCES), oracle(SOURCES)
    dated = wide.assign(when=pd.date_range("2020", periods=2000, tz="UTC"))[::-1]
    for sources in dated, dated.set_index("when"), wide * pd.Timedelta(1, "s").as_unit("ns"):
        assert oracle(sources) == pytest.approx(expected)
    masked = np.ma.masked_greater(SOURCES["wild"], 5)
    assert oracle(SOURCES | {"wild": masked})[-1] <= max(5, SOURCES["calm"].max())
    policy = EvenAllocation(2, 10)
    policy.tell_many(0, masked)
    policy.tell_many(1, np.array([90_000], "m8[ms]"))
    policy.tell(1, pd.Timedelta(minutes=1))
    assert [arm.total for arm in policy.active] == pytest.approx([masked.sum(), 150])
