"""Fit with covariates, and then mend, widen or refuse where the fit misses its own rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from tailstats._base.errors import MethodError, TailError
from tailstats._law.draws import Stream, even_normals, headed
from tailstats._law.law import Law
from tailstats._models.covariates.forms import Forms
from tailstats._models.covariates.misfit import Misfit, misfits
from tailstats._models.fitted import Fitted
from tailstats._sample.covariates import Covariate
from tailstats._sample.findings import Finding, Noticed
from tailstats._sample.record import Record
from tailstats._sample.sample import Sample

Model = Callable[[Sample], Fitted]
Reader = Callable[[Record], Sample]

# A category that is fitted apart in vain loses a little precision, and one that is not loses more.
# A refusal in vain loses everything.
_APART_LEVEL, _WIDEN_LEVEL, _REFUSE_LEVEL = 0.05, 0.005, 1e-5
_FEWEST_A_STRETCH = 150
_MOST_BENDS = 8
_WORST_SHIFT = 1.2  # a chance would then be uncertain by a factor of 10 each way


def _widened(fitted: Fitted, misfit: Misfit, covariate: Covariate) -> Fitted:
    """Only a number is refused. A category that is left here is too small to say more about."""
    name = covariate.name
    remedy = "Other categories" if covariate.categories else "Cutting it into categories"
    if misfit.shift > _WORST_SHIFT and misfit.p_value < _REFUSE_LEVEL and not covariate.categories:
        raise MethodError(
            f"the values do not move with {name!r} as a curve, a few steps and one shape would "
            "have them; cut it into categories where they change"
        )
    assert isinstance(fitted.laws, Law)
    slope = np.exp(min(misfit.tilt, 0.5) * headed(even_normals(Stream.MISFIT_TILT), 0))
    shift = misfit.shift * headed(even_normals(Stream.MISFIT_SHIFT), 0) + misfit.top * (1 - slope)
    text = (
        f"The fit misses some of its own rows along {name!r}, so intervals are widened. "
        f"{remedy} may fit better."
    )
    return fitted._replace(
        laws=replace(fitted.laws, warp=np.column_stack([shift, slope])),
        findings=(*fitted.findings, Finding(Noticed.MISFIT, text, misfit.shift)),
    )


def _apart(model: Model, read: Reader, record: Record, misfit: Misfit) -> dict[str, Fitted]:
    """The fits of those groups that have enough values, and all of any other categories."""
    parts, groups = {}, np.searchsorted(misfit.edges, record.cells[misfit.covariate])
    for group in range(misfit.edges.size + 1):
        with suppress(TailError):
            part = record.within(np.flatnonzero(groups == group), misfit.covariate)
            known = {(one.name, one.categories) for one in record.design.covariates}
            if known.issuperset((one.name, one.categories) for one in part.design.covariates):
                parts[str(group)] = fit_checked(model, None, read(part))
    return parts


def _worth_parting(misfit: Misfit, record: Record) -> bool:
    if record.design.covariates[misfit.covariate].categories:
        return misfit.p_value < _APART_LEVEL
    return misfit.p_value < _WIDEN_LEVEL and len(record.terms) > _FEWEST_A_STRETCH * (
        misfit.edges.size + 1
    )


def _in_the_best_forms(model: Model, sample: Sample, record: Record) -> Fitted:
    def fit(forms: Forms) -> Fitted:
        return model(
            replace(sample, record=record._replace(design=forms.design, terms=forms.terms))
        )

    fitted = fit(forms := Forms.of(record))
    with suppress(TailError):  # the values may be too few for one more term
        for _ in range(_MOST_BENDS):
            if not (bent := forms.bent(fitted)):
                break
            fitted, forms = fit(bent), bent
    return forms.averaged(fitted)


def fit_checked(model: Model, read: Reader | None, sample: Sample) -> Fitted:
    """Given a way to `read` some of the rows, groups that differ in shape are fitted apart."""
    if not (record := sample.record) or not record.design.covariates:
        return model(sample)
    fitted, covariates = _in_the_best_forms(model, sample, record), record.design.covariates
    found = [m for one in fitted.residuals for m in misfits(record, one, fitted.dependence)]
    found.sort(key=lambda misfit: misfit.p_value)

    first = next((misfit for misfit in found if _worth_parting(misfit, record)), None)
    if read and first and (parts := _apart(model, read, record, first)):
        name, categories, *_ = covariates[first.covariate]
        groups = "categories" if categories else "stretches"
        text = f"The shape differs with {name!r}, so {len(parts)} of its {groups} are fitted apart."
        findings = [Finding(Noticed.FITTED_APART, text, len(parts))]
        findings += {
            f.text: f for p in parts.values() for f in p.findings if f.kind == Noticed.MISFIT
        }.values()
        fitted = fitted._replace(
            apart=(first.covariate, first.edges, parts), findings=(*fitted.findings, *findings)
        )
        if len(parts) > first.edges.size:
            return fitted
    if clear := [misfit for misfit in found if misfit.p_value < _WIDEN_LEVEL and misfit.shift]:
        worst = max(clear, key=lambda misfit: misfit.shift)
        return _widened(fitted, worst, covariates[worst.covariate])
    return fitted
