"""The default method: all tail models, weighted by their prior and by how well they fit."""

import numpy as np
from scipy import optimize, special

from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.clustering import Clustering
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.default.families import Components, LogRates, family_forms, fit_families
from tailstats._models.default.prior import GROUP_WEIGHTS, MARGIN
from tailstats._models.extrapolation import DRAW_COUNT, EVEN_LEVELS, Extrapolation
from tailstats._sample.hazard import pool_size, tail_bins

_NEGLIGIBLE = 1e-9


def _with_margin(level: Elementwise) -> Elementwise:
    return special.ndtr(MARGIN * special.ndtri(level))


class ModelAverage:
    """The posterior over tail models. Bins are as noisy as `clustering` or `lumps` implies."""

    def __init__(
        self, prepared: PreparedSample, b: float, clustering: Clustering, lumps: float
    ) -> None:
        self._prepared, self._b = prepared, b

        def cluster_size(ranks: Floats) -> Floats:
            return np.asarray(np.maximum(clustering.count_factor(ranks), lumps))

        self.bins = tail_bins(prepared.hazard, pool_size(prepared.sample), cluster_size)
        dispersion = np.maximum(clustering.shape_factor(self.bins.ranks[1:]), lumps)
        self._rates = LogRates(self.bins, prepared.sample, dispersion)

        parts, families, log_weights = [], [], []
        for family, (forms, part) in fit_families(self._rates, b).items():
            prior = forms.shares * [GROUP_WEIGHTS[family, group] for group in forms.groups]
            parts.append(part)
            families.append(np.full(part.form.size, family))
            log_weights.append(part.log_evidence + np.log(prior)[part.form])
        weights = special.softmax(np.concatenate(log_weights))
        kept = weights > _NEGLIGIBLE
        self._weights = weights[kept] / weights[kept].sum()
        self._families = np.concatenate(families)[kept]
        self._parts = Components(*(np.concatenate(c)[kept] for c in zip(*parts, strict=True)))

    @property
    def xi(self) -> float:
        return float(self._weights @ self._parts.xi)

    def xi_quantile(self, level: Elementwise) -> float:
        centre, spread = self._parts.on_normal_scale()
        spread = np.maximum(spread, 1e-300)

        def shortfall(z: float, target: float) -> float:
            return float(self._weights @ special.ndtr((z - centre) / spread)) - target

        target = np.clip(_with_margin(level), 1e-12, 1 - 1e-12)
        # The exponential family is an atom at zero, which a root finder would only approach.
        if shortfall(-1e-200, target) < 0 <= shortfall(1e-200, target):
            return 0.0
        ends = (centre - 9 * spread).min() - 1, (centre + 9 * spread).max() + 1
        return float(np.sinh(optimize.brentq(shortfall, *ends, args=(target,))) / 10)

    def _draw_limits(self, rng: np.random.Generator) -> tuple[Elementwise, Floats]:
        """Draw components and log sigma, so that xi follows `xi_quantile`, margin included."""
        count = 25 * DRAW_COUNT
        chosen = np.searchsorted(np.cumsum(self._weights)[:-1], (np.arange(count) + 0.5) / count)
        noise = rng.standard_normal((2, count))
        log_sigma = self._parts.log_sigma[chosen] + self._parts.log_sigma_sd[chosen] * noise[0]
        order = np.lexsort((noise[1], self._parts.theta[chosen] * np.exp(log_sigma)))
        picked = order[(_with_margin(EVEN_LEVELS) * count).astype(int)]
        return chosen[picked], log_sigma[picked]

    def _draw_departures(
        self, u: Floats, chosen: Elementwise, log_sigma: Floats, rng: np.random.Generator
    ) -> Floats:
        """Draw f(u) given the bins, by conditioning each form's Gaussian prior on them."""
        rates, seen = self._rates, self._rates.u.size
        residuals = rates.at(self._parts.theta[chosen])[0] - log_sigma[:, None]
        departures = rng.standard_normal((chosen.size, u.size))
        for family, forms in family_forms(rates, np.append(rates.u, u), self._b).items():
            in_family = self._families[chosen] == family
            for form in np.unique(self._parts.form[chosen][in_family]):
                draws = in_family & (self._parts.form[chosen] == form)
                prior = forms.covariances[form]
                noisy = prior[:seen, :seen] + np.diag(rates.variance)
                gain = np.linalg.solve(noisy, prior[:seen, seen:])
                remaining = prior[seen:, seen:] - prior[seen:, :seen] @ gain
                variances, axes = np.linalg.eigh(remaining)
                root = (axes * np.sqrt(np.maximum(variances, 0))) @ axes.T
                departures[draws] = residuals[draws] @ gain + departures[draws] @ root
        return departures

    def extrapolate(self) -> Extrapolation:
        """Continue from a level that enough values exceed for its probability to be well known."""
        hazard, rates = self._prepared.hazard, self._rates
        top = self.bins.events[-1] - self.bins.events[-2]
        enough = max(2 * np.sqrt(self.bins.ranks[0]), top)
        knot = np.searchsorted(hazard.events, hazard.events[-1] - enough, side="right") - 1
        anchor_t = max(hazard.t[max(knot, 0)], self.bins.t[0])
        anchor = max(hazard.levels[max(knot, 0)], rates.base)
        observed = np.linspace(0, hazard.t[-1] - anchor_t, 24)
        edges = np.append(observed, observed[-1] + np.cumsum(np.geomspace(0.3, 10, 17)))
        middles = anchor_t - self.bins.t[0] + (edges[1:] + edges[:-1]) / 2

        rng = np.random.default_rng(0)
        chosen, log_sigma = self._draw_limits(rng)
        departures = self._draw_departures(np.exp(-middles), chosen, log_sigma, rng)
        xi = self._parts.theta[chosen] * np.exp(log_sigma)
        scale = rates.span * np.exp(log_sigma) + xi * (anchor - rates.base)
        slopes = scale[:, None] * np.exp(departures)
        return Extrapolation(anchor, anchor_t, xi, xi / scale, edges[:-1], slopes)


def _unless_contradicted(blind: float, aware: ModelAverage) -> float:
    """Keep the estimate that is blind to order, unless the one that knows of bursts is far from it.

    The blind one is the same however a stream is cut and merged, but it can take one long burst for
    the end of the tail. The other reads only a rough size of bursts, so it is nearly always too.
    """
    half_width = (aware.xi_quantile(0.975) - aware.xi_quantile(0.025)) / 2
    trust = np.interp(abs(aware.xi - blind) / max(half_width, 1e-9), [0.7, 1.2], [0, 1])
    return blind + float(trust) * (aware.xi - blind)


def default_fit(
    prepared: PreparedSample, b: float
) -> tuple[float, float, tuple[ModelAverage, ...]]:
    """Return xi, the lowest level used, and the posteriors that intervals must span, best first."""
    clustering, lumps, unordered = prepared.clustering, prepared.lumpiness, Clustering()
    blind = ModelAverage(prepared, b, unordered, lumps)
    xi, threshold = blind.xi, float(blind.bins.levels[0])
    # Lumps may be modes of the law, or duplicates, which the order reveals unless it was shuffled.
    if not clustering.found:
        modes = (ModelAverage(prepared, b, unordered, 1),) if lumps > 1 else ()
        return xi, threshold, (blind, *modes)
    models = [ModelAverage(prepared, b, clustering, 1)]
    if lumps > 2 * max(clustering.count_factors):
        models.append(ModelAverage(prepared, b, clustering, lumps))
    if clustering.rough_size > max(2 * lumps, 4):
        models.append(ModelAverage(prepared, b, unordered, clustering.rough_size))
        xi = _unless_contradicted(xi, models[-1])
    return xi, threshold, tuple(models)
