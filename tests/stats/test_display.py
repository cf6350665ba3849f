import io

import matplotlib.pyplot as plt
import numpy as np
import pytest

import tailstats
from tailstats._report.plots import page
from tailstats.laws import pareto

RNG = np.random.default_rng(0)
FIT = tailstats.fit(pareto(2).rvs(1000, 0))


@pytest.mark.parametrize(
    "x",
    [
        pareto(0.05).rvs(40, 0),
        RNG.zipf(2.5, 3000),
        RNG.normal(-9, size=500),
        np.minimum(pareto(1).rvs(900, 0), 9),
    ],
    ids=["tiny and very heavy", "counts", "negative", "capped"],
)
def test_the_diagnosis_has_four_panels_with_data(x):
    figure = tailstats.fit(x).plot()
    figure.savefig(io.BytesIO(), dpi=30)
    assert [len(ax.lines) >= 2 for ax in figure.axes] == [True] * 4


@pytest.mark.parametrize("panel", ["survival", "stability", "qq", "return_levels"])
def test_each_panel_draws_on_a_given_axes(panel):
    figure, ax = plt.subplots()
    assert getattr(FIT, f"plot_{panel}")(ax=ax) is ax
    assert ax.lines
    assert plt.get_fignums() == [figure.number]


def test_the_survival_panel_shows_the_true_curve():
    x, y = next(line for line in FIT.plot_survival().lines if line.get_label() == "fit").get_data()
    assert np.log(y) == pytest.approx(-2 * np.log(x), rel=0.15, abs=0.05)


def test_names_stay_plain_text():
    name = "<script>$\\bad{$\x1b[2J"
    found = tailstats.compare({name: FIT, "other": FIT})
    assert "<script>" not in found._repr_html_()
    assert "&lt;script&gt;" in found._repr_html_()
    assert "\x1b" not in str(found)
    page(found).savefig(io.BytesIO(), dpi=30)  # mathtext would raise on this name


def test_a_fit_shows_as_a_table_in_a_notebook():
    assert f"<td>{FIT.alpha:.4g}</td>" in FIT._repr_html_()
