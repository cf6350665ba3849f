"""Hold an extreme value law against its own maxima, and do without it where it fails."""

from dataclasses import replace
from functools import partial

import numpy as np
from scipy import special

from tailstats._law.law import Law
from tailstats._models.covariates.standardise import fit_standardised
from tailstats._models.default import fit_default
from tailstats._models.default.prior import Prior
from tailstats._models.fitted import Fitted
from tailstats._sample.findings import Finding, Noticed, on_sharing
from tailstats._sample.hazard import empirical_hazard
from tailstats._sample.observations import Observations
from tailstats._sample.sample import Sample
from tailstats._sample.support import Support

_IF_SHARED = 0.1  # a law that leans on other series follows its own less closely


def misses_its_rows(law: Law, data: Observations, dependence: float, shared: bool) -> bool:
    """Whether, at some level in the upper half, the count beyond it is far from the fitted one."""
    seen = empirical_hazard(data.ranked())
    due = replace(law.take([0]), support=Support()).hazard(seen.levels)[0]
    upper = (seen.t > np.log(2)) & (seen.slack == 0)
    counts = 1 / (dependence * seen.variance[upper])
    chances = special.gammainc(counts, counts * np.exp(seen.t - due)[upper])
    # Fitted to these very counts alone, a true law fails at this level in about 2% of records.
    level = (_IF_SHARED if shared else 1) / max(seen.events[-1], 25)
    return bool(np.any(np.minimum(chances, np.where(counts > 2, 1 - chances, 1)) < level))


def as_values(sample: Sample, shared: bool) -> Fitted:
    """Maxima are values too, and the model for those allows for a second population."""
    model = partial(fit_default, prior=Prior())
    moves = sample.record and sample.record.design.covariates
    fitted = fit_standardised(model, sample) if moves else model(sample)
    text = (
        "No extreme value law fits these blocks, as where they mix two kinds of event, so they "
        "are fitted as plain values."
    )
    added = Finding(Noticed.METHOD, text), *[on_sharing(0)] * shared
    return fitted._replace(findings=(*fitted.findings, *added))
