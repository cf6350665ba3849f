"""How heavy is the tail, and how bad can it get? Start with `fit`."""

from tailstats import laws
from tailstats._bounds import (
    TailConstants,
    Theorem1Bound,
    lemma2_bound,
    lemma3_bound,
    lemma3_threshold,
    theorem1_bound,
)
from tailstats._compare import Comparison, FitTable, compare, second_opinions
from tailstats._display import TextTable
from tailstats._estimators import carpentier_kim, count_ratio, hill, running_estimates
from tailstats._fit import fit
from tailstats._integrals import expected_excess, expected_maximum, expected_pooled_maximum
from tailstats._largest import Largest, pareto_scale, tail_count
from tailstats._outlook import Outlook, chances_to_beat, outlook, outlook_count
from tailstats._paper import (
    b1_width,
    b2_width,
    estimate_c,
    frechet_expected_maximum,
    log_optimistic_scale,
    optimistic_index,
)
from tailstats._result import Estimate, Interval, TailFit
from tailstats._sketch import TailSketch

__all__ = [
    "Comparison",
    "Estimate",
    "FitTable",
    "Interval",
    "Largest",
    "Outlook",
    "TailConstants",
    "TailFit",
    "TailSketch",
    "TextTable",
    "Theorem1Bound",
    "b1_width",
    "b2_width",
    "carpentier_kim",
    "chances_to_beat",
    "compare",
    "count_ratio",
    "estimate_c",
    "expected_excess",
    "expected_maximum",
    "expected_pooled_maximum",
    "fit",
    "frechet_expected_maximum",
    "hill",
    "laws",
    "lemma2_bound",
    "lemma3_bound",
    "lemma3_threshold",
    "log_optimistic_scale",
    "optimistic_index",
    "outlook",
    "outlook_count",
    "pareto_scale",
    "running_estimates",
    "second_opinions",
    "tail_count",
    "theorem1_bound",
]
