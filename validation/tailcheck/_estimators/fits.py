"""Coverage of `tailstats.fit`, of its answers, and of `tailstats.TailSketch`."""

from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import Any

import numpy as np

import tailstats
from tailcheck._estimators.coverage import Bursty, coverage_check
from tailcheck._harness.check import Check, Floats
from tailcheck._harness.figures import Lines
from tailcheck._harness.sampling import law_name, repeat, true_xi
from tailstats.workers import Workers

Fitter = Callable[..., Any]
_QUESTIONS = ("quantile", "survival", "expected shortfall", "expected maximum", "median maximum")
_PARTS = 7


def _xi_hits(
    fit: Fitter, deltas: Sequence[float], b: float | None, x: Floats, law: Any
) -> list[bool]:
    intervals = (fit(x, confidence_level=1 - delta, b=b).xi_interval for delta in deltas)
    return [low <= true_xi(law) <= high for low, high in intervals]


def fit_coverage(
    laws: Sequence[Any],
    sizes: Sequence[int],
    *,
    deltas: Sequence[float] = (0.05,),
    b: float | None = None,
    title: str = "",
    fit: Fitter = tailstats.fit,
    runs: int = 200,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check the interval for xi of `fit`, at levels ``1 - delta``. `title` ends the name."""
    return coverage_check(
        f"coverage of fit's interval for xi{title}",
        "For each law, the interval at level 1 - δ misses xi with probability at most 2δ, "
        "and on average over the laws at most δ.",
        "No interval has its nominal level for every law, so the factor 2 is the promise tested.",
        partial(_xi_hits, fit, deltas, b),
        [{"δ": delta, "required": 1 - 2 * delta, "on average": 1 - delta} for delta in deltas],
        *(laws, sizes, runs, seed, workers),
    )


def _truths(law: Any, size: int) -> tuple[float, ...]:
    clusters, plain = (size / law.mean_length, law.law) if isinstance(law, Bursty) else (size, law)
    rare = 0.1 / size
    level = plain.isf(rare)
    return (
        level,
        rare,
        level + tailstats.expected_excess(plain, level) / rare,
        tailstats.expected_maximum(plain, clusters),
        plain.isf(-np.expm1(np.log(0.5) / clusters)),
    )


def _answer_hits(fit: Fitter, truths: dict[Any, Any], x: Floats, law: Any) -> list[bool]:
    result, true = fit(x), truths[law_name(law), x.size]
    answers = (
        result.quantile(1 - true[1]),
        result.survival(true[0]),
        result.expected_shortfall(1 - true[1]),
        result.expected_maximum(x.size),
        result.maximum_quantile(x.size),
    )
    return [answer.low <= value <= answer.high for answer, value in zip(answers, true, strict=True)]


def answer_coverage(
    laws: Sequence[Any],
    sizes: Sequence[int],
    *,
    fit: Fitter = tailstats.fit,
    runs: int = 200,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check the 95% intervals of each kind of answer."""
    truths = {(law_name(law), size): _truths(law, size) for law in laws for size in sizes}
    return coverage_check(
        "coverage of fit's answers",
        "Each answer's 95% interval holds the truth at least 90% of the time, and 95% on average.",
        "The quantile, survival and shortfall are at probability 1/(10n), and the maximum is that "
        "of the next n values. True values come from each law's formulas and from quadrature.",
        partial(_answer_hits, fit, truths),
        [{"answer": question, "required": 0.9, "on average": 0.95} for question in _QUESTIONS],
        *(laws, sizes, runs, seed, workers),
    )


def fit_in_parts(x: Floats) -> tailstats.TailFit:
    """Sketch consecutive parts of a stream, and merge them last to first."""
    sketches = [tailstats.TailSketch() for _ in range(_PARTS)]
    for sketch, part in zip(sketches, np.array_split(x, _PARTS), strict=True):
        sketch.update(part)
    return reduce(tailstats.TailSketch.merge, reversed(sketches)).fit()


def _sketch_hits(fit: Fitter, x: Floats, law: Any) -> list[bool]:
    result = fit(x)
    _, low, high = result.quantile(1 - 0.1 / x.size)
    holds_xi = result.xi_interval.low <= true_xi(law) <= result.xi_interval.high
    return [holds_xi, low <= law.isf(0.1 / x.size) <= high]


def sketch_coverage(
    laws: Sequence[Any],
    sizes: Sequence[int],
    *,
    fit: Fitter = fit_in_parts,
    runs: int = 200,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check the 95% intervals of merged sketches."""
    return coverage_check(
        "coverage of TailSketch",
        "A merged sketch's 95% intervals for xi, and for the level exceeded with probability "
        "1/(10n), hold the truth at least 90% of the time, on bursty streams too.",
        f"Each stream is cut into {_PARTS} parts, whose sketches are merged last to first.",
        partial(_sketch_hits, fit),
        [{"interval": name, "required": 0.9} for name in ("xi", "quantile")],
        *(laws, sizes, runs, seed, workers),
    )


def _sketch_gap(fit: Fitter, x: Floats, _: Any) -> float:
    whole = tailstats.fit(x)
    return float(abs(fit(x).xi - whole.xi) / np.diff(whole.xi_interval)[0] * 2)


def sketch_agreement(
    laws: Sequence[Any],
    sizes: Sequence[int],
    *,
    fit: Fitter = fit_in_parts,
    runs: int = 20,
    seed: int = 0,
    workers: Workers | None = None,
) -> Check:
    """Check that a sketch's xi is close to that of the fit in memory."""
    gaps = repeat(partial(_sketch_gap, fit), laws, sizes, runs, seed, workers)
    rows: list[dict[str, Any]] = [
        {"law": law_name(law), "n": size, "median gap": np.median(cell), "largest gap": cell.max()}
        for law, by_size in zip(laws, gaps, strict=True)
        for size, cell in zip(sizes, by_size, strict=True)
    ]
    return Check(
        "agreement of TailSketch with the fit in memory",
        "A sketch's xi is within a quarter of the interval's half-width of the fit in memory.",
        f"Gaps are in half-widths, over {runs} samples a row. The tolerance is 0.25 for every one.",
        rows,
        Lines(rows, "n", "largest gap", marks={"tolerance": 0.25}),
        within_tolerance=bool(gaps.max() <= 0.25),
        key=f"largest gap {gaps.max():.2g} half-widths",
        notices="a gap of 0.25",
        seed=seed,
    )
