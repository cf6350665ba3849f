"""Fit a tail that moves: measure the effects, take them out, and fit what is left."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import scipy

from tailstats._base.errors import ArgumentError
from tailstats._base.types import Floats
from tailstats._base.values import golden_shares
from tailstats._diagnostics.clustering import measure_clustering
from tailstats._diagnostics.examine import examine
from tailstats._law.effects import Slopes
from tailstats._law.law import Law
from tailstats._models.covariates.misfit import STRETCHES, uncensored
from tailstats._models.covariates.regression import QuantileRegression
from tailstats._models.covariates.sharing import design_effect
from tailstats._models.covariates.zeros import above_zeros, chances, informed, with_share
from tailstats._models.fitted import Fitted
from tailstats._sample.description import Description
from tailstats._sample.findings import Noticed
from tailstats._sample.sample import Sample
from tailstats._sample.timeline import Timeline

_OF_WHAT_IS_LEFT = (Noticed.DEPENDENCE, Noticed.SORTED, Noticed.LUMPS, Noticed.GAP)


def spread_over_cells(values: Floats, step: float) -> Floats:
    """A quantile line through rounded values would stick to them, and show no effect.

    Inside a cell the density slopes as the neighbours' counts do. A flat one would give each row a
    shape that depends on where its cells fall, which looks like an effect.
    """
    rounded = (values != 0) | (values.min() < 0)
    levels, cells, counts = np.unique(values[rounded], return_inverse=True, return_counts=True)
    if not step or levels.size < 2:
        return values
    tilts = np.gradient(np.log(counts), levels / step)[cells] + 1e-9
    spread = values.copy()
    spread[rounded] += step * (np.log1p(golden_shares(cells.size) * np.expm1(tilts)) / tilts - 0.5)
    return spread


def fit_standardised(model: Callable[[Sample], Fitted], sample: Sample) -> Fitted:
    assert sample.record is not None
    data, terms, times = sample.record.data, sample.record.terms, sample.record.occasions()
    if data.counts is not None or data.importance is not None:
        raise ArgumentError(
            "covariates take one row a value, with neither weights nor sample_weights"
        )
    values = spread_over_cells(data.values, sample.support.step)
    used = above_zeros(values)
    zeros = not used.all()
    moving = sample.record.design.moving_values
    moving = informed(terms[used], moving) if zeros else moving
    censored = None if data.censored is None else data.censored[used]
    regression = QuantileRegression(values[used], censored, terms[used][:, moving], zeros)

    def drawn(dependence: float) -> Slopes:
        slopes = regression.slopes(dependence)
        location, scale = (
            one @ np.eye(moving.size, dtype=one.dtype)[moving] for one in slopes[2:4]
        )
        slopes = slopes._replace(of_location=location, of_scale=scale)
        return with_share(slopes, used, terms, dependence) if zeros else slopes

    # Spreading would hide that the rows are sorted.
    slopes, timeline = drawn(1), None
    first = slopes.standardised(data.values if sample.clustering.looks_sorted else values, terms)
    even = chances(first, slopes, terms) if zeros else first
    local = dependence = design_effect(even, times)
    if sample.record.in_order:
        order = np.argsort(times, kind="stable") if dependence > 1 else np.s_[:]
        timeline = Timeline().extended(first[order])
        # A misfit along time looks like dependence, and must not excuse itself.
        chunks = [
            scipy.stats.rankdata(one) / one.size for one in np.array_split(even[order], STRETCHES)
        ]
        dependence, local = (
            max(
                dependence,
                measure_clustering(Timeline().extended(one)).count_factor(regression.excesses),
            )
            for one in (even[order], np.concatenate(chunks))
        )
    slopes = drawn(dependence)
    residuals = slopes.standardised(values, terms)
    about = Description(sample.tail, bounds=(None, None))
    left = examine(replace(data, values=residuals.copy()).ranges(), about, timeline)
    fitted = model(left)
    assert isinstance(fitted.laws, Law)
    findings = [f for f in sample.findings if f.kind not in _OF_WHAT_IS_LEFT]
    findings += [f for f in left.findings if f.kind in _OF_WHAT_IS_LEFT]
    return fitted._replace(
        laws=replace(fitted.laws, support=sample.support, slopes=slopes),
        findings=(*findings, *fitted.findings[len(left.findings) :]),
        residuals=[np.where(used, uncensored(residuals, data.censored), np.nan), *[even] * zeros],
        dependence=local,
    )
