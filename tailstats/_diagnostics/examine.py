"""Make a `Sample` of ranked values: check them, look for what is unusual, and say what it is."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from tailstats._base.errors import AmbiguousDataError, DataError, TooFewValuesError
from tailstats._base.text import format_number
from tailstats._diagnostics.clustering import measure_clustering
from tailstats._diagnostics.lumps import lumpiness
from tailstats._diagnostics.modes import Gap, stalls, widest_gap
from tailstats._diagnostics.piles import read_pile, suspect_codes
from tailstats._sample.description import Description
from tailstats._sample.findings import Finding, Noticed
from tailstats._sample.hazard import empirical_hazard, pool_size
from tailstats._sample.ranked import Ranked
from tailstats._sample.sample import Clustering, Sample
from tailstats._sample.side import SIDES
from tailstats._sample.support import Support
from tailstats._sample.timeline import Timeline

MINIMUM_SIZE = 30
_FEWEST_IF_SHARED = 8
_FEWEST_ABOVE_ZERO = 5
_FEWEST_IN_A_MODE = 5


def _check_enough(ranked: Ranked, fewest: int) -> None:
    needed = f"at least {fewest} are needed"
    if ranked.size == 0:
        raise TooFewValuesError(f"too few values: the sample is empty, and {needed}")
    if ranked.count_at(ranked.values[0]) == ranked.size and ranked.size > 1:
        raise TooFewValuesError(
            f"all {ranked.size:,.0f} values are the same ({ranked.values[0]:g}): a constant has no "
            f"tail, and {needed} that vary"
        )
    if ranked.size < fewest:
        raise TooFewValuesError(f"too few values: there are {ranked.size:.0f}, and {needed}")
    if (pool := pool_size(ranked)) < _FEWEST_ABOVE_ZERO:
        raise TooFewValuesError(
            f"too few values above zero: there are {pool:.0f}, and at least "
            f"{_FEWEST_ABOVE_ZERO} are needed"
        )


def _check_values(ranked: Ranked, support: Support, sign: int) -> None:
    for value in ranked.values[0], ranked.highs[-1]:
        if not support.low <= value <= support.high:
            raise DataError(
                f"the value {sign * value:g} lies outside bounds; if it is a code for no value, "
                "list it in missing="
            )
    top = ranked.values[-1]
    if top == support.high or (ranked.censored is not None and ranked.censored.count_at(top)):
        return
    if codes := suspect_codes(ranked):
        listed = ", ".join(f"{sign * code:.15g}" for code in codes)
        raise AmbiguousDataError(
            f"{ranked.count_at_least(codes[-1]):,.0f} values equal {listed}, far from all the "
            f"others. If that is a code for no value, pass missing=[{listed}]; if it is a timeout "
            "or a limit, mark those values with censored=; if no value can go beyond it, pass "
            "bounds=. The command has --missing, --censored and --bounds"
        )


def as_recorded(ranked: Ranked, about: Description, omitted: int = 0) -> Sample:
    """The first step for all data: read its bounds, its censoring and any pile at its top."""
    sign, findings = SIDES[about.tail].direction, []
    lows, highs = ranked.extent(ranked.values[[0, -1]])
    support = about.support(min(sign * lows[0], sign * highs[1]) >= 0)
    if support.high < about.support().high:
        text = "No value is negative, so no answer is. If values can be, pass bounds=(None, None)."
        findings.append(Finding(Noticed.NEVER_NEGATIVE, text))
    if omitted:
        text = f"{omitted:,} missing or masked value(s) were left out."
        findings.append(Finding(Noticed.OMITTED, text, omitted))
    if not ranked.is_histogram:
        _check_values(ranked, support, sign)
        support = support.as_rounded(ranked)
    if ranked.censored is not None:
        side = "lower" if sign > 0 else "upper"
        text = f"{ranked.censored.size:,.0f} censored value(s) count as {side} bounds."
        findings.append(Finding(Noticed.CENSORED, text, ranked.censored.size))
    elif not ranked.is_histogram and (kind := read_pile(ranked, support)):
        top = float(ranked.values[-1])
        pile, end = ranked.count_at(top), "maximum" if sign > 0 else "minimum"
        text = f"{pile:,.0f} values pile up at the {end}, {sign * top + 0:g}. " + (
            "This is read as a cap, which no answer passes, and the shape is that of the values "
            "below it. To ask about the values as they would be without it, mark them as censored."
            if kind == Noticed.CAP
            else 'This is read as the end of a scale. If it stands for "or beyond", mark those '
            "values as censored."
        )
        findings += [Finding(kind, text, sign * top)] * (top < support.high)
        if kind == Noticed.CAP:
            ranked = replace(ranked, censored=Ranked.of(np.array([top]), np.array([pile])))
        support = support._replace(high=top, certain=top == support.high)
    return Sample(ranked, empirical_hazard(ranked), about.tail, support, tuple(findings))


def examine(
    ranked: Ranked, about: Description, timeline: Timeline | None = None, omitted: int = 0
) -> Sample:
    """For all but block maxima: go on to look for ties, dependence, lumps and gaps."""
    _check_enough(ranked, _FEWEST_IF_SHARED if about.shared else MINIMUM_SIZE)
    sample = as_recorded(ranked, about, omitted)
    ranked, findings, support = sample.ranked, list(sample.findings), sample.support
    if not ranked.is_histogram:
        findings += _on_values(ranked)
    clustering = Clustering() if timeline is None else measure_clustering(timeline)
    findings += _on_order(clustering)
    if (lumps := lumpiness(ranked, sample.hazard)) > 1:
        text = (
            "Values come in lumps, as duplicates or round numbers do. The fit treats their "
            f"spacings as {lumps:.1f} times as noisy."
        )
        findings.append(Finding(Noticed.LUMPS, text, lumps))
    if gap := widest_gap(sample.hazard, pool_size(ranked), max(lumps, clustering.burst_size)):
        findings.append(_on_gap(gap, SIDES[about.tail].direction))
    if (stalled := stalls(ranked, sample.hazard)) and (top := ranked.values[-1]) < support.high:
        findings.append(_on_unseen(ranked.count_at(top), SIDES[about.tail].direction * top))
    return Sample(
        ranked,
        sample.hazard,
        about.tail,
        support,
        tuple(findings),
        clustering,
        lumps,
        stalls=stalled,
    )


def _on_values(ranked: Ranked) -> Iterator[Finding]:
    zeros, negatives = ranked.count_at(0.0), ranked.size - ranked.count_at_least(0.0)
    if (pool := pool_size(ranked)) < ranked.size and not ranked.highs[0] > 0:
        kinds = {"zero(s)": zeros, "negative value(s)": negatives}
        found = " and ".join(f"{count:,.0f} {kind}" for kind, count in kinds.items() if count)
        text = f"{found} stay in n; the shape of the tail comes from the positive values."
        yield Finding(Noticed.ZEROS, text, ranked.size - pool)
    if (tied := np.mean(ranked.is_tied(ranked.largest(np.linspace(0.1, 0.9, 30) * pool)))) > 0.3:
        text = "Values are tied, as counts or rounded data are: each stands for its cell."
        yield Finding(Noticed.TIES, text, float(tied))


def _on_unseen(count: float, level: float) -> Finding:
    text = (
        f"{count:,.0f} values lie beyond {format_number(level)}, and the rest of the data cannot "
        "say how far. Nor can an answer that depends on them, so it has no upper end."
    )
    return Finding(Noticed.UNSEEN, text, level)


def _on_gap(gap: Gap, sign: int) -> Finding:
    where = (
        "far beyond the rest, after a thin stretch "
        f"from {format_number(sign * gap.below)} to {format_number(sign * gap.above)}"
    )
    text = f"About {gap.size:,} values form a second mode, {where}."
    if gap.size < _FEWEST_IN_A_MODE:
        most = "largest" if sign > 0 else "lowest"
        text = f"The {most} {gap.size} value(s) lie {where}. Answers take them to be real."
    return Finding(Noticed.GAP, text, gap.size)


def _on_order(clustering: Clustering) -> Iterator[Finding]:
    if clustering.looks_sorted:
        text = "The values run in sorted stretches; order inside a stretch is ignored."
        yield Finding(Noticed.SORTED, text)
    if max(clustering.count_factors) > 1:
        index, factor = clustering.extremal_index, max(clustering.shape_factors)
        clusters = f" Extremes come in clusters of about {1 / index:.1f}." if index < 0.95 else ""
        text = (
            "The order of the values shows serial dependence or drift, which multiplies the "
            f"variance by up to {factor:.1f}.{clusters} Answers allow for it."
        )
        yield Finding(Noticed.DEPENDENCE, text, factor)
