"""The default method's fit: the shapes, xi, the cut-off and the curves, all from one table."""

from functools import cache, cached_property

import numpy as np
from scipy import special
from scipy.linalg import lapack

from tailstats._base.types import Elementwise, Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.default import constants
from tailstats._models.default.bins import Bins
from tailstats._models.default.families import Form, Span, families
from tailstats._models.default.origins import origins_above, origins_below
from tailstats._models.default.table import Rows, weigh
from tailstats._models.extrapolation import DRAW_COUNT, Extrapolation, PowerLaw, even_normals

# At its cut's hazard, a truncated law is log 2 short of the pure power in z / xi, and a tempered
# one 0.57 short.
_LAG_AT_THE_CUT = 0.63


@cache
def _fixed_noise() -> Floats:
    return np.random.default_rng(0).standard_normal((DRAW_COUNT, 128))


class Posterior:
    """The posterior over all families, given a prepared sample.

    Attributes
    ----------
    shapes : dict
        Each kind's probability.
    anchor_t : float
        The hazard below which answers come from the sample itself.
    """

    def __init__(self, prepared: PreparedSample, b: float) -> None:
        self._prepared, self._b, self._families = prepared, b, families()
        if prepared.ends_at_its_top:
            self._families = [
                f if f.sign < 0 else f._replace(weight=1e-300) for f in self._families
            ]
        self._signs = np.array([family.sign for family in self._families])
        self.bins = bins = Bins(prepared)
        below, above = origins_below(bins, prepared), origins_above(bins, prepared)
        self._origins = [above if sign < 0 else below for sign in self._signs]
        self.table = weigh(self._families, bins, self._span(bins.middles), self._origins)
        self.shapes = self._shapes()

        # The anchor has enough values above it for its probability to be well known.
        hazard, edges = prepared.hazard, bins.edges
        self._above_anchor = float(np.sqrt(np.ptp(edges.events) * bins.dispersion))
        knot = np.searchsorted(hazard.events, hazard.events[-1] - self._above_anchor)
        # A histogram's last knot is a guess at the maximum, and no place to start from.
        last = -2 if prepared.sample.is_histogram and edges.slack[-1] else -1
        self.anchor_t = float(np.clip(hazard.t[knot], edges.t[0], min(edges.t[-1], hazard.t[last])))
        self._anchor = float(np.interp(self.anchor_t, hazard.t, hazard.levels))
        factor = prepared.clustering.shape_factor(self._above_anchor)
        self._dependence = max(float(factor) / bins.dispersion, 1)
        self.margins = constants.MARGINS

    def _span(self, t: Floats) -> Span:
        return Span(t, self.bins.t[0], self.bins.t[-1], self._b)

    def _shapes(self) -> dict[str, float]:
        table, shapes = self.table, {family.kind: 0.0 for family in self._families}
        far = table.place < -constants.FAR_ORIGIN * self.bins.spread
        shares = np.bincount(2 * table.family + far, table.weight, 2 * len(self._families))
        for family, (near, distant) in zip(
            self._families, shares.reshape(-1, 2).tolist(), strict=True
        ):
            shapes[family.kind] += near
            shapes[family.kind_if_far or family.kind] += distant
        return shapes

    def _anchors(self, edge: Elementwise) -> tuple[Floats, Floats]:
        """The level and hazard of the anchor, or of these edges where they are higher."""
        levels, t = self.bins.edges.levels[edge], self.bins.edges.t[edge]
        return np.maximum(levels, self._anchor), np.maximum(t, self.anchor_t)

    @cached_property
    def _index_rows(self) -> Rows:
        """Equation (14): families that have an index keep the benefit of the doubt."""
        table, t = self.table, self.bins.t
        # A law through the top few values alone shows nothing, and gets less of the benefit.
        reach = np.minimum(2 * (t[-1] - t) / np.ptp(t), 1)[table.joint]
        signs = self._signs[table.family]
        return table.draw(np.array([1, *constants.BENEFIT_OF_DOUBT])[signs] ** reach)

    def _xi_draws(self, inflation: float) -> Floats:
        """Draws whose core has this many times the posterior's variance."""
        sign, level = self._signs[self._index_rows.family], self._index_rows.level.copy()
        added = np.sqrt(max(inflation - 1, 0)) * even_normals(5)
        for side in np.unique(sign):
            spread = np.ptp(np.quantile(level[sign == side], special.ndtr([-1, 1]))) / 2
            level[sign == side] += spread * added[sign == side]
        return np.asarray(sign * np.exp(np.minimum(level, 50)))

    @property
    def xi(self) -> float:
        return float(np.quantile(self._xi_draws(1), 0.5, method="inverted_cdf"))

    @cached_property
    def _widened_xi(self) -> Floats:
        return self._xi_draws(constants.XI_MARGIN**2 * self._dependence)

    def xi_quantile(self, level: Elementwise) -> Elementwise:
        return np.quantile(self._widened_xi, level, method="inverted_cdf")

    def power_law(self) -> PowerLaw:
        rows, xi = self._index_rows, self._widened_xi
        anchor, t = self._anchors(rows.joint)
        # C belongs to the power law below any cut-off.
        if (early := rows.cut + self.bins.clock - 3 < t).any():
            edges = self.bins.edges
            edge = np.maximum(
                np.searchsorted(self.bins.t, rows.cut[early] - 3) - 1, rows.joint[early]
            )
            anchor[early], t[early] = edges.levels[edge], edges.t[edge]
        return PowerLaw(*(c[xi > 0] for c in (xi, anchor, anchor - self.bins.base - rows.place, t)))

    def cutoffs(self) -> Floats:
        """Equation (15): draws of the level of the cut-off, given that there is one."""
        rows = self.table.draw(np.isfinite(self.table.cut))
        spacing = np.ptp(self.bins.t) / constants.CUT_COUNT
        t = rows.cut + self.bins.clock + spacing / 2 * np.sqrt(self._dependence) * even_normals(5)
        distance = self._prepared.level_at_t(t) - self.bins.base - rows.place
        return np.asarray(
            self.bins.base + rows.place + distance * np.exp(_LAG_AT_THE_CUT * np.exp(rows.level))
        )

    def _paths(self, form: Form, rows: Rows, noise: Floats) -> Floats:
        """Equation (12): draw g after the bins, which come first and from the top down.

        With the joint Cholesky factor, a bin from the joint up has a known innovation, and every
        other innovation is noise.
        """
        seen, covariance = self.bins.middles.size, form.covariance.copy()
        covariance.flat[:: len(covariance) + 1] += 1e-9
        covariance[:seen, :seen] += np.diag(self.bins.variance[::-1] + form.roughness**2)
        root = np.linalg.cholesky(covariance)
        expected = form.trends[rows.trend] + rows.level[:, None]
        rates = self._origins[rows.family[0]].log_rates[rows.origin, ::-1]
        known = np.arange(seen) < seen - rows.joint[:, None]
        residuals = np.where(known, rates - expected[:, :seen], 0)
        innovations = residuals @ lapack.dtrtri(root[:seen, :seen].T)[0]
        noise[:, :seen] = np.where(known, innovations, noise[:, :seen])
        return np.asarray(expected[:, seen:] + noise @ root[seen:].T)

    def extrapolate(self, nodes: Floats) -> Extrapolation:
        bins, rows = self.bins, self.table.draw()
        middles = np.maximum((nodes[1:] + nodes[:-1]) / 2 - bins.clock, bins.middles[0])
        span = self._span(np.append(bins.middles[::-1], middles))
        noise, g = _fixed_noise()[:, : span.t.size], np.empty((DRAW_COUNT, middles.size))
        for number in np.unique(rows.family):
            for position, form in enumerate(self._families[number].forms(span)):
                some = np.flatnonzero((rows.family == number) & (rows.form == position))
                if some.size:
                    g[some] = self._paths(form, rows.take(some), noise[some])

        # Equation (13)
        error_sd = np.sqrt((self._dependence - 1) * bins.dispersion / self._above_anchor)
        error = min(error_sd, constants.MOST_DEPENDENCE_SD) * even_normals(5)
        g += error[:, None]
        at_the_top = g[:, [np.searchsorted(middles, bins.middles[-1])]]
        rise, damping = (
            np.maximum(g - at_the_top, 0),
            constants.DAMPING * np.exp(np.clip(at_the_top, -30, 30)),
        )
        slopes = np.exp(np.minimum(g - rise, 30)) * (1 + damping * rise) ** (1 / damping)

        # Past a cut-off, the largest values fix the level far better than their count does.
        past_the_cut = np.minimum(np.searchsorted(bins.t, rows.cut + 1), bins.middles.size)
        anchor, t = self._anchors(np.maximum(rows.joint, np.isfinite(rows.cut) * past_the_cut))
        distance = anchor - bins.base - rows.place
        xi = np.isinf(rows.cut) * self._signs[rows.family] * np.exp(rows.level + error)
        return Extrapolation(anchor, t, 1 / distance, slopes * np.abs(distance)[:, None], xi)
