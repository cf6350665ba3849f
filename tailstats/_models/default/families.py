"""The tail models that the default method averages over, and the evidence for each.

Every model says that ``z = log(1 + theta y) / theta`` grows with the cumulative hazard t at the
rate ``sigma exp(f(u))``, where y is the excess over the lowest bin and f is one of the forms.
That is a generalised Pareto tail with ``xi = theta sigma``, and a departure from it. Three
families differ in theta: a pure power of x, a free location, and an exponential-type tail.
Given theta the model is linear and Gaussian in the log rates, so it integrates in closed form.
"""

from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.linalg import lapack

from tailstats._base.types import Elementwise, Floats
from tailstats._models.default.forms import Forms, drifting_forms, vanishing_forms
from tailstats._models.default.prior import xi_density
from tailstats._sample.hazard import Hazard
from tailstats._sample.ranked import Ranked

_GRID = np.linspace(0, 1, 15)
_TAU_RANGE = (-30.0, 650.0)
_WIDEST_RANGE = 1e250


class Components(NamedTuple):
    """One entry for each form and value of theta, with log sigma normal inside it."""

    form: Elementwise
    log_evidence: Floats
    theta: Floats
    log_sigma: Floats
    log_sigma_sd: Floats
    xi_step: Floats

    @property
    def xi(self) -> Floats:
        return np.asarray(self.theta * np.exp(self.log_sigma))

    def on_normal_scale(self) -> tuple[Floats, Floats]:
        """Return the mean and spread of asinh(10 xi), in which an entry is close to normal."""
        spread = np.hypot(self.xi * self.log_sigma_sd, self.xi_step / 3)
        return np.arcsinh(10 * self.xi), spread / np.hypot(self.xi, 0.1)


class LogRates:
    """The log of dz/dt in each bin, which is log-gamma about its true value."""

    def __init__(self, bins: Hazard, sample: Ranked, dispersion: Elementwise) -> None:
        self.base = float(bins.levels[0])
        self.span = float(sample.values[-1]) - self.base
        finest = min(np.diff(bins.levels).min(), self.base if self.base > 0 else np.inf)
        if self.span / _WIDEST_RANGE > finest:
            raise ValueError(
                "the tail spans more than 250 powers of ten; fit the logarithms of the values"
            )
        self.half_cell = float(sample.largest(np.floor(bins.ranks[0]))) - self.base
        self.excess = (bins.levels - self.base) / self.span
        self.widths = np.diff(bins.levels) / self.span
        steps = np.diff(bins.t)
        events = steps**2 / np.diff(bins.variance)
        shape = np.maximum(events / dispersion, np.minimum(events, 2))
        self.variance = special.zeta(2, shape) * shape * dispersion / events + 1e-10
        self._offset = np.log(steps) + special.digamma(shape) - np.log(shape)
        self.t = bins.t - bins.t[0]
        # A bin's rate is an average over t, so the share at its middle in t stands for it.
        self.u = np.exp(-(self.t[:-1] + self.t[1:]) / 2)

    def at(self, theta: Floats) -> tuple[Floats, Floats]:
        """Return the log rates and the log Jacobian from the levels to them, for each theta."""
        stretch = 1 + theta[..., None] * self.excess
        linear = self.widths / stretch[..., :-1]
        growth = theta[..., None] * linear
        growth[growth == 0] = 1e-300
        log_widths = np.log(linear * (np.log1p(growth) / growth))
        return log_widths - self._offset, -(log_widths + np.log(stretch[..., 1:])).sum(axis=-1)


class _Regressions:
    """Generalised least squares for log sigma under each form."""

    def __init__(self, rates: LogRates, forms: Forms) -> None:
        self.rates = rates
        roots = np.linalg.cholesky(forms.covariances + np.diag(rates.variance))
        # Inverting the triangles is several times as fast as inverting the covariances.
        self.whitening = np.array([lapack.dtrtri(root.T)[0] for root in roots])
        row_sums = self.whitening @ self.whitening.sum(axis=1)[..., None]
        information = row_sums.sum(axis=1)
        self.weights = row_sums / information[:, None]
        self.sd = information**-0.5
        half_log_det = np.log(np.linalg.diagonal(roots)).sum(axis=1, keepdims=True)
        self.constant = np.log(self.sd) - half_log_det

    def at(self, theta: Floats) -> tuple[Floats, Floats]:
        """Return log sigma and the log evidence, as forms by values of theta."""
        log_rates, jacobian = self.rates.at(theta)
        log_sigma = log_rates @ self.weights
        residual = (log_rates - log_sigma) @ self.whitening
        misfit = np.einsum("fgi,fgi->fg", residual, residual)
        return log_sigma[..., 0], self.constant + jacobian - misfit / 2

    def components(
        self, theta: Floats, log_sigma: Floats, log_evidence: Floats, xi_step: Elementwise = 0.0
    ) -> Components:
        form = np.arange(self.sd.size)[:, None]
        columns = np.broadcast_arrays(form, log_evidence, theta, log_sigma, self.sd, xi_step)
        return Components(*(column.ravel() for column in columns))


def _log_xi_prior(theta: Floats, log_sigma: Floats) -> Floats:
    return np.log(xi_density(theta * np.exp(log_sigma)))


def _power_family(regressions: _Regressions) -> Components:
    rates = regressions.rates
    # Tied values may have been rounded up, to the nearest, or down, which moves the origin.
    bases = np.unique(rates.base + rates.half_cell * np.array([-1, 0, 1]))
    theta = rates.span / bases[bases > 0]
    log_sigma, evidence = regressions.at(theta)
    prior = _log_xi_prior(theta, log_sigma) + np.log(theta / theta.size) + log_sigma
    return regressions.components(theta, log_sigma, evidence + prior)


def _exponential_family(regressions: _Regressions) -> Components:
    return regressions.components(np.zeros(1), *regressions.at(np.zeros(1)))


def _shifted_family(regressions: _Regressions) -> Components:
    """Integrate over ``tau = log(1 + theta)``, on a grid that closes in on each form's peak."""

    def evaluate(tau: Floats) -> tuple[Floats, Floats]:
        log_sigma, evidence = regressions.at(np.expm1(tau))
        return log_sigma, evidence + _log_xi_prior(np.expm1(tau), log_sigma) + log_sigma + tau

    rates = regressions.rates
    reach = 4 * rates.t[-1] + 8 - 2 * np.log(rates.excess[1])
    first, last = np.arcsinh([_TAU_RANGE[0], min(reach, _TAU_RANGE[1])])
    tau = np.sinh(np.linspace(first, last, 40))
    evidence = evaluate(tau)[1]
    tau = np.broadcast_to(tau, evidence.shape)
    rows = np.arange(len(tau))
    for _ in range(12):
        plausible = evidence > evidence.max(axis=1, keepdims=True) - 7
        end = tau.shape[1] - 1
        low = tau[rows, np.maximum(plausible.argmax(axis=1) - 1, 0)]
        high = tau[rows, np.minimum(end - plausible[:, ::-1].argmax(axis=1) + 1, end)]
        tau = low[:, None] + (high - low)[:, None] * _GRID
        log_sigma, evidence = evaluate(tau)
        peak = evidence.max(axis=1, keepdims=True)
        resolved = (evidence > peak - 7).sum(axis=1) >= 6
        hopeless = (peak[:, 0] < peak.max() - 50) & ((evidence > peak - 7).sum(axis=1) >= 2)
        if (resolved | hopeless).all():
            break
    theta = np.expm1(tau)
    xi_step = np.abs(np.gradient(theta * np.exp(log_sigma), axis=1))
    return regressions.components(
        theta, log_sigma, evidence + np.log(tau[:, 1:2] - tau[:, :1]), xi_step
    )


def family_forms(rates: LogRates, u: Floats, b: float) -> dict[str, Forms]:
    """Return each family's forms at the shares `u`."""
    edges = np.exp(-rates.t)
    vanishing = vanishing_forms(u, edges, b)
    forms = {"shifted": vanishing, "exponential": drifting_forms(u, edges)}
    return forms | {"power": vanishing} if rates.base > 0 else forms


def fit_families(rates: LogRates, b: float) -> dict[str, tuple[Forms, Components]]:
    """Fit every model, before any prior weight is given to families or groups."""
    forms = family_forms(rates, rates.u, b)
    vanishing = _Regressions(rates, forms["shifted"])
    components = {
        "shifted": _shifted_family(vanishing),
        "exponential": _exponential_family(_Regressions(rates, forms["exponential"])),
    }
    if "power" in forms:
        components["power"] = _power_family(vanishing)
    return {family: (forms[family], part) for family, part in components.items()}
