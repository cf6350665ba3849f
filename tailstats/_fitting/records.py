"""From a record, which may have times and covariates, to a result."""

from dataclasses import replace

import numpy as np

from tailstats._base.types import Floats
from tailstats._diagnostics.clustering import measure_clustering
from tailstats._diagnostics.prepare import prepare
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._diagnostics.trends import note_on_rate, note_on_trend
from tailstats._fitting.options import Options
from tailstats._fitting.pipeline import fit_prepared
from tailstats._models.regression import QuantileRegression
from tailstats._report.result import TailFit
from tailstats._sample.covariates import Design
from tailstats._sample.hazard import pool_size
from tailstats._sample.observations import Observations, Tail
from tailstats._sample.ranked import Ranked
from tailstats._sample.record import Record
from tailstats._sample.timeline import Timeline


def _prepared(
    data: Observations,
    timeline: Timeline | None,
    tail: Tail,
    bounds: tuple[float, float] = (-np.inf, np.inf),
) -> PreparedSample:
    """It sorts the values in place."""
    censored = None
    if data.censored is not None and data.censored.any():
        counts = None if data.counts is None else data.counts[data.censored]
        censored = Ranked.of(data.values[data.censored], counts)
    ranked = replace(Ranked.of(data.values, data.counts, data.importance), censored=censored)
    return prepare(ranked, timeline, data.omitted, tail, bounds)


def _spread_over_cells(values: Floats, step: float) -> Floats:
    """A quantile line through rounded values would stick to them, and show no effect."""
    offsets = np.arange(values.size) * (5**0.5 - 1) / 2 % 1 - 0.5
    return np.asarray(values + step * offsets * ((values != 0) | (values.min() < 0)))


def _fit_with_covariates(
    data: Observations,
    design: Design,
    timeline: Timeline | None,
    options: Options,
    tail: Tail,
    bounds: tuple[float, float],
) -> TailFit:
    if data.counts is not None or data.importance is not None:
        raise ValueError("covariates take one row a value, with neither weights nor sample_weights")
    # Codes and caps show only in the values as they were recorded.
    recorded = _prepared(replace(data, values=data.values.copy()), timeline, tail, bounds)
    censored = data.censored
    if recorded.sample.censored is not None and (censored is None or not censored.any()):
        censored = data.values >= recorded.sample.censored.values[0]
    values = _spread_over_cells(data.values, recorded.step)
    regression = QuantileRegression(values, censored, design, pool_size(recorded.sample))
    if timeline is not None:
        # Spreading would hide that the rows are sorted.
        in_order = data.values if recorded.clustering.looks_sorted else values
        timeline = Timeline().extended(regression.standardised(in_order))
        regression.allow_for(measure_clustering(timeline).count_factor(regression.excesses))
    standardised = replace(data, values=regression.standardised(values), censored=censored)
    result = fit_prepared(_prepared(standardised, timeline, tail), options, tail)
    return replace(result, recorded=recorded, regression=regression)


def fit_record(
    record: Record, independent: bool, options: Options, tail: Tail, bounds: tuple[float, float]
) -> TailFit:
    data, seconds, _, design = record
    ordered, calendar = data.counts is None and not independent, record.calendar()
    timeline = Timeline().extended(data.values) if ordered else None
    notes: tuple[str, ...] = ()
    if seconds is not None and calendar is not None:
        notes = calendar.notes
        if data.counts is None:
            notes += note_on_rate(seconds, calendar.rate)
            notes += note_on_trend(data.values, seconds) if design is None else ()
    if design is None:
        result = fit_prepared(_prepared(data, timeline, tail, bounds), options, tail)
    else:
        result = _fit_with_covariates(data, design, timeline, options, tail, bounds)
    return replace(result, calendar=calendar, notes=notes + result.notes)
