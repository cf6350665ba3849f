import json

import numpy as np
import pandas as pd
import pytest

import tailstats
from tailstats.laws import frechet

X = frechet(2).rvs(3000, 0).round(6)


@pytest.fixture
def table(tmp_path):
    days = pd.date_range("2000", periods=X.size)
    frame = pd.DataFrame({"day": days, "loss": X, "gain": -X, "kind": ["a", "b"] * 1500})
    frame["sticky"] = np.repeat(X[:300], 10)
    frame[::-1].to_csv(path := tmp_path / "losses.csv", index=False)
    return path


def test_the_command_gives_what_the_function_does(run, table):
    options = "--b 4/5 --departure 0.5 --delta 0.1 --anytime --quantile 0.999 --maximum-of 1e2"
    options += " --column gain --tail left --time day --json"
    status, output, _ = run("tailstats", "certify", table, *options.split())
    found, proved = json.loads(output), tailstats.certify(X, 0.8, 0.5, 0.1, anytime=True)
    assert (status, found["refuted"], found["used"]) == (0, False, proved.used)
    assert found["alpha"] == pytest.approx(proved.alpha._asdict())
    asked = proved.quantile(0.999), proved.maximum_quantile(100), proved.expected_maximum(100)
    assert [row["high"] for row in found["answers"]] == pytest.approx([one.high for one in asked])


def test_groups_are_bounded_apart(run, table):
    status, output, _ = run("tailstats", "certify", table, "--column", "loss", "--by", "kind")
    assert (status, output.count("1,500 values: proved bounds")) == (0, 2)


def test_one_dependent_column_does_not_hide_the_others(run, table):
    columns = "--column", "loss", "--column", "sticky", "--json"
    status, output, errors = run("tailstats", "certify", table, *columns)
    assert [one["column"] for one in json.loads(output)["certificates"]] == ["loss"]
    assert (status, errors.count("\n")) == (2, 1)
    assert "'sticky'" in errors
    assert "not independent" in errors


@pytest.mark.parametrize("option", ["--b", "--departure", "--delta", "--quantile", "--maximum-of"])
def test_a_bad_option_gets_one_line(run, table, option):
    status, output, errors = run("tailstats", "certify", table, "--column", "loss", option, "-1")
    assert (status, output, errors.count("\n")) == (2, "", 1)
    assert "-1" in errors
