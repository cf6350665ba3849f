"""Choose a threshold from a path of estimates, by weighing how soon a bias may set in.

Going deeper into a sample lowers an estimate's variance like 1/k, and raises its bias like k^beta.
Neither beta nor the k at which the bias overtakes the noise is known. Each such pair foretells how
far the path should drift between depths, so the drift that is seen gives it a posterior weight.
The choice is the k whose squared error, over the best k's, is least on that average. A chance
wobble therefore moves the choice a little, where it would end a sequence of tests for good.
"""

from collections.abc import Sequence

import numpy as np
from scipy import special

from tailstats._base.types import Floats

# validation/calibration/threshold_choice.py shows that the error hardly depends on these three.
_BETAS = 0.25, 0.5, 1, 2
_SPAN = 1.7  # the ratio of the two k between which a drift is measured
_FREEDOM = 4  # of Student's law for a drift, so that a kink far down does not rule the top
_MARGINS, _GRID_STEP = (-1, 3), 0.2  # in log k: the balance may lie outside the path


def least_risk(
    ks: Floats,
    estimates: Floats,
    errors: Floats,
    betas: Sequence[float] = _BETAS,
    span: float = _SPAN,
    freedom: float = _FREEDOM,
) -> int:
    """The place on a path, with rising `ks` and standard `errors`, that is the best bet."""
    deeper = ks.searchsorted(span * ks)
    near = np.flatnonzero(deeper < ks.size)
    deep, logs = deeper[near], np.log(ks)
    # An efficient estimate is uncorrelated with its distance from a noisier one, as in Hausman's
    # test, so their variances subtract.
    noise = np.sqrt(1 / ks[near] - 1 / ks[deep])
    drifts = (estimates[deep] - estimates[near]) / (errors[near] * np.sqrt(ks[near]) * noise)

    # Rows are the models. Biases are in units of one value's standard deviation.
    balances = np.arange(logs[0] + _MARGINS[0], logs[-1] + _MARGINS[1], _GRID_STEP)[:, None]
    biases = np.exp(np.multiply.outer(betas, logs - balances) - balances / 2).reshape(-1, ks.size)
    variances = 1 + ((biases[:, deep] - biases[:, near]) / noise) ** 2
    surprise = (freedom + 1) * np.log1p(drifts**2 / (freedom * variances)) + np.log(variances)
    # The spans overlap, so each counts by the share of it that the next one does not cover.
    shares = (logs[near + 1] - logs[near]) / (logs[deep] - logs[near])
    posterior = special.softmax(-(surprise @ shares) / 2)

    risks = 1 / ks + biases**2
    return int(np.argmin(posterior @ (risks / risks.min(axis=1, keepdims=True))))
