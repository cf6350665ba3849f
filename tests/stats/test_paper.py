"""The paper's formulas, against hand calculations and values found by independent quadrature."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tailstats
from tailstats.laws import burr, pareto, with_zeros

sizes = st.integers(200, 10**9)
deltas = st.floats(1e-9, 0.5)
bs = st.floats(0.5, 4)


def test_widths_by_hand():
    assert tailstats.b1_width(1000, math.exp(-4), D=3) == pytest.approx(3 * 2 / 10)
    assert tailstats.b1_width(10**4, math.exp(-1), b=0.5) == pytest.approx(0.1)
    log_size = math.log(1000)
    expected = 2 * math.sqrt(log_size + 4) * log_size / 10
    assert tailstats.b2_width(1000, math.exp(-4), E=2) == pytest.approx(expected)


@given(size=sizes, delta=deltas, b=bs)
@pytest.mark.parametrize("width", [tailstats.b1_width, tailstats.b2_width])
def test_widths_shrink_with_more_data_less_confidence_and_larger_b(width, size, delta, b):
    here = width(size, delta, b)
    assert width(10 * size, delta, b) < here
    assert width(size, 1.5 * delta, b) < here
    assert width(size, delta, 2 * b) < here


def test_arrays_of_sizes_give_the_scalar_answers():
    many = [10, 1000, 10**9]
    for formula in (
        lambda size: tailstats.b1_width(size, 0.1),
        lambda size: tailstats.b2_width(size, 0.1),
        lambda size: tailstats.frechet_expected_maximum(size, 1.5, 2),
    ):
        assert formula(many) == pytest.approx([formula(size) for size in many])


@pytest.mark.parametrize("b", [0.5, 1, 2])
def test_estimate_c_matches_a_naive_count(b):
    x, h = pareto(2).rvs(3000, 0), 0.47
    count = sum(value >= 3000 ** (h / (2 * b + 1)) for value in x)
    assert tailstats.estimate_c(x, h, b) == pytest.approx(3000 ** (1 / (2 * b + 1)) * count / 3000)


def test_estimate_c_counts_zeros():
    x = with_zeros(pareto(1.1), 0.8).rvs(200_000, 0)
    assert tailstats.estimate_c(x, 1 / 1.1) == pytest.approx(0.2, rel=0.1)


def test_index_by_hand_and_infinite_at_one():
    assert tailstats.optimistic_index(50, 0.4, 1.5, 0.1, 0.5) == pytest.approx(10 * math.pi**0.5)
    assert tailstats.optimistic_index(50, 0.9, 1.5, 0.1, 0.5) == math.inf
    assert tailstats.log_optimistic_scale(50, 0.9, 1.5, 0.1, 0.5) == pytest.approx(math.log(100))
    assert tailstats.frechet_expected_maximum(100, 1, 1) == math.inf


@pytest.mark.parametrize(
    ("law", "size", "error", "bound"),
    [
        (pareto(2), 100, 0.02217, 3.028),
        (pareto(2), 10_000, 0.002216, 8.429),
        (burr(2, 0.5), 10_000, -0.9978, 36.2),
        (with_zeros(pareto(1.1), 0.8), 10_000, 0.0435, 23.67),
    ],
)
def test_theorem1_reference_values(law, size, error, bound):
    approximation = tailstats.frechet_expected_maximum(size, law.alpha, law.C)
    assert law.expected_maximum(size) - approximation == pytest.approx(error, rel=2e-3)
    assert tailstats.theorem1_bound(size, law).total == pytest.approx(bound, rel=1e-3)


def test_lemma3_by_hand():
    law = pareto(2)  # at x = 10 and T = 100, t is 1
    assert tailstats.lemma3_bound(10, 100, law) == pytest.approx((4 + 0.5) / 100 / math.e)
    assert tailstats.lemma3_threshold([10, 20_000], law) == pytest.approx([8**0.5, 10])


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tailstats.b1_width(0, 0.1), "size must be"),
        (lambda: tailstats.b1_width(10, 1), "delta must be"),
        (lambda: tailstats.b2_width(10, 0.1, b=0), "b must be"),
        (lambda: tailstats.estimate_c([], 0.5), "not empty"),
        (lambda: tailstats.estimate_c([1, np.nan], 0.5), "x must be finite"),
        (lambda: tailstats.frechet_expected_maximum(10, -1, 1), "alpha must be"),
        (lambda: tailstats.theorem1_bound(10, pareto(1)), "alpha above 1"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
