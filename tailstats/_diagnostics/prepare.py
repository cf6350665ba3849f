"""Check a ranked sample, look for what is unusual in it, and say what was found."""

from dataclasses import replace

import numpy as np

from tailstats._base.text import format_number
from tailstats._diagnostics.clustering import Clustering, measure_clustering
from tailstats._diagnostics.lumps import lumpiness
from tailstats._diagnostics.modes import Gap, widest_gap
from tailstats._diagnostics.piles import read_pile, suspect_codes
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._sample.hazard import empirical_hazard, pool_size
from tailstats._sample.observations import Tail, direction
from tailstats._sample.ranked import Ranked
from tailstats._sample.timeline import Timeline

MINIMUM_SIZE = 30
_FEWEST_ABOVE_ZERO = 5
_FEWEST_IN_A_MODE = 5


def _check_enough(sample: Ranked) -> None:
    needed = f"at least {MINIMUM_SIZE} are needed"
    if sample.size == 0:
        raise ValueError(f"too few values: the sample is empty, and {needed}")
    if sample.count_at(sample.values[0]) == sample.size and sample.size > 1:
        raise ValueError(
            f"all {sample.size:,.0f} values are the same ({sample.values[0]:g}): a constant has no "
            f"tail, and {needed} that vary"
        )
    if sample.size < MINIMUM_SIZE:
        raise ValueError(f"too few values: there are {sample.size:.0f}, and {needed}")
    if (pool := pool_size(sample)) < _FEWEST_ABOVE_ZERO:
        raise ValueError(
            f"too few values above zero: there are {pool:.0f}, and at least "
            f"{_FEWEST_ABOVE_ZERO} are needed"
        )


def check_bounds(sample: Ranked, bounds: tuple[float, float], sign: int) -> None:
    for value in sample.values[0], sample.highs[-1]:
        if not bounds[0] <= value <= bounds[1]:
            raise ValueError(
                f"the value {sign * value:g} lies outside bounds; if it is a code for no value, "
                "list it in missing="
            )


def check_codes(sample: Ranked, bound: float, sign: int) -> None:
    top = sample.values[-1]
    if top == bound or (sample.censored is not None and sample.censored.count_at(top)):
        return
    if codes := suspect_codes(sample):
        listed = ", ".join(f"{sign * code:.15g}" for code in codes)
        raise ValueError(
            f"{sample.count_at_least(codes[-1]):,.0f} values equal {listed}, far from all the "
            f"others. If that is a code for no value, pass missing=[{listed}]; if it is a timeout "
            "or a limit, mark those values with censored=; if no value can go beyond it, pass "
            "bounds=. The command has --missing, --censored and --bounds"
        )


def with_pile_read(sample: Ranked, bound: float, sign: int) -> tuple[Ranked, float, list[str]]:
    """Return the sample, its bound, and a note on any pile."""
    top = float(sample.values[-1])
    pile, kind = sample.count_at(top), read_pile(sample)
    end, shown = "maximum" if sign > 0 else "minimum", f"{sign * top + 0:g}"
    if kind == "cap":
        capped = replace(sample, censored=Ranked.of(np.array([top]), np.array([pile])))
        note = (
            f"{pile:,.0f} values pile up at the {end}, {shown}. This is read as a cap: they "
            "count as censored, and answers describe the uncapped values. If no value can go "
            "beyond it, pass bounds=."
        )
        return capped, bound, [note] if top < bound else []
    if kind == "end of scale":
        note = (
            f"{pile:,.0f} values equal the {end}, {shown}, so it is read as the end of a scale. If "
            'it stands for "or beyond", mark those values as censored.'
        )
        return sample, top, [note] if top < bound else []
    return sample, bound, []


def prepare(
    sample: Ranked,
    timeline: Timeline | None = None,
    omitted: int = 0,
    tail: Tail = "right",
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> PreparedSample:
    """`bounds` are turned as the sample is. A histogram's counts are taken as they come."""
    sign, bound, raw = direction(tail), bounds[1], not sample.is_histogram
    _check_enough(sample)
    notes = note_on_omitted(omitted)
    if sample.censored is not None:
        notes.append(f"{sample.censored.size:,.0f} censored value(s) count as lower bounds.")
    if raw:
        check_bounds(sample, bounds, sign)
        check_codes(sample, bound, sign)
        if sample.censored is None:
            sample, bound, found = with_pile_read(sample, bound, sign)
            notes += found
        notes += _notes_on_values(sample)
    hazard = empirical_hazard(sample)
    clustering = Clustering() if timeline is None else measure_clustering(timeline)
    notes += _notes_on_order(clustering)
    if (lumps := lumpiness(sample, hazard)) > 1:
        notes.append(
            "Values come in lumps, as duplicates or round numbers do. The fit treats their "
            f"spacings as {lumps:.1f} times as noisy."
        )
    cluster = max(lumps, clustering.burst_size)
    if gap := widest_gap(hazard, pool_size(sample), cluster):
        notes.append(_note_on_gap(gap, sign))
    return PreparedSample(sample, hazard, clustering, lumps, bound, tuple(notes))


def note_on_omitted(omitted: int) -> list[str]:
    return [f"{omitted:,} missing or masked value(s) were left out."] if omitted else []


def _notes_on_values(sample: Ranked) -> list[str]:
    notes = []
    zeros, negatives = sample.count_at(0.0), sample.size - sample.count_at_least(0.0)
    if pool_size(sample) < sample.size:
        kinds = {"zero(s)": zeros, "negative value(s)": negatives}
        found = " and ".join(f"{count:,.0f} {kind}" for kind, count in kinds.items() if count)
        notes.append(f"{found} stay in n; the shape of the tail comes from the positive values.")
    probes = sample.largest(np.linspace(0.1, 0.9, 30) * pool_size(sample))
    if np.mean(sample.is_tied(probes)) > 0.3:
        notes.append("Values are tied, as counts or rounded data are: each stands for its cell.")
    return notes


def _note_on_gap(gap: Gap, sign: int) -> str:
    where = (
        "far beyond the rest, after a thin stretch "
        f"from {format_number(sign * gap.below)} to {format_number(sign * gap.above)}"
    )
    if gap.size < _FEWEST_IN_A_MODE:
        most = "largest" if sign > 0 else "lowest"
        return f"The {most} {gap.size} value(s) lie {where}. Answers take them to be real."
    return f"About {gap.size:,} values form a second mode, {where}."


def _notes_on_order(clustering: Clustering) -> list[str]:
    notes = []
    if clustering.looks_sorted:
        notes.append("The values run in sorted stretches; order inside a stretch is ignored.")
    if clustering.found:
        index = clustering.extremal_index
        clusters = f" Extremes come in clusters of about {1 / index:.1f}." if index < 0.95 else ""
        notes.append(
            "The order of the values shows serial dependence or drift, which multiplies the "
            f"variance by up to {max(clustering.shape_factors):.1f}.{clusters} "
            "Answers allow for it."
        )
    return notes
