"""Published data sets with known estimates. These tests skip where the data is absent."""

import pandas as pd
import pytest

import tailstats


def values(folder, name):
    return pd.read_csv(folder / f"{name}.csv").drop(columns="year", errors="ignore").iloc[:, -1]


@pytest.mark.parametrize(
    ("name", "options", "xi"),
    [
        ("danish", {"method": "gpd", "threshold": 10}, 0.4970),
        ("danish", {"method": "hill", "k": 109}, 0.6312),
        ("danish", {"method": "moment", "k": 109}, 0.5409),
        ("danish", {"method": "corrected-hill", "k": 500}, 0.6869),
        ("secura", {"method": "hill", "k": 95}, 0.2711),
        ("secura", {"method": "moment", "k": 95}, 0.2642),
        ("secura", {"method": "corrected-hill", "k": 95}, 0.2269),
        ("norwegianfire", {"method": "hill", "k": 3500}, 0.7587),
        ("nidd_thresh", {"method": "gpd", "threshold": 70}, 0.3232),
        ("nidd_thresh", {"method": "gpd", "threshold": 80}, 0.3429),
        ("nidd_thresh", {"method": "gpd", "threshold": 100}, 0.0033),
    ],
)
def test_classical_estimates(real_data, name, options, xi):
    assert tailstats.fit(values(real_data, name), **options).xi == pytest.approx(xi, abs=2e-4)


@pytest.mark.parametrize(
    ("name", "xi"),
    [
        ("danish", 0.6312),
        ("secura", 0.2711),
        ("norwegianfire", 0.75),
        ("csn_words", 1 / 0.95),
        ("csn_blackouts", 1 / 1.3),
    ],
)
def test_the_default_interval_holds_the_published_value(real_data, name, xi):
    low, high = tailstats.fit(values(real_data, name)).xi_interval
    assert low < xi < high


def test_degrees_given_as_counts(real_data):
    degrees, counts = pd.read_csv(real_data / "konect_caida_counts.csv").to_numpy().T
    low, high = tailstats.fit(degrees, weights=counts).alpha_interval
    assert low < 1.10 < high


def test_wind_is_not_heavy(real_data):
    stations = pd.read_csv(real_data / "french_wind.csv").select_dtypes("number")
    verdicts = [tailstats.fit(stations[name], nan_policy="omit").verdict for name in stations]
    assert len(verdicts) == 4
    assert "heavy" not in verdicts
