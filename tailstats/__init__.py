"""How heavy is the tail, and how bad can it get? Start with `fit`."""

from tailstats import laws
from tailstats._bounds import TailConstants, Theorem1Bound, lemma2_bound, lemma3_bound, lemma3_threshold, theorem1_bound
from tailstats._compare import Comparison, FitTable, compare, second_opinions
from tailstats._display import TextTable
from tailstats._estimators import carpentier_kim, count_ratio, hill
from tailstats._fit import fit
from tailstats._integrals import expected_excess, expected_maximum
from tailstats._paper import b1_width, b2_width, estimate_c, frechet_expected_maximum, optimistic_index
from tailstats._result import Estimate, Interval, TailFit
from tailstats._sketch import TailSketch

__all__ = ["Comparison", "Estimate", "FitTable", "Interval", "TailConstants", "TailFit", "TailSketch", "TextTable", "Theorem1Bound", "b1_width", "b2_width", "carpentier_kim", "compare", "count_ratio", "estimate_c", "expected_excess", "expected_maximum", "fit", "frechet_expected_maximum", "hill", "laws", "lemma2_bound", "lemma3_bound", "lemma3_threshold", "optimistic_index", "second_opinions", "theorem1_bound",]
