"""The default method, which averages over families of tails."""

import numpy as np

from tailstats._law.body import Body
from tailstats._law.draws import even_normals, headed
from tailstats._law.law import INFINITE_HEIGHT
from tailstats._models.curves import Grid, nodes_beyond
from tailstats._models.default.draws import draw
from tailstats._models.default.posterior import Posterior
from tailstats._models.default.prior import Prior
from tailstats._models.default.shape import read_shape
from tailstats._models.fitted import Fitted
from tailstats._sample.findings import on_sharing
from tailstats._sample.sample import Sample


def fit_default(sample: Sample, prior: Prior) -> Fitted:
    posterior, body, scores = Posterior(sample, prior), Body.of(sample), even_normals(1)
    nodes = nodes_beyond(posterior.anchor_t, sample.hazard.t[-1])
    grid, draws = Grid.around(body, nodes), draw(sample, posterior, nodes)
    levels = body.blurred_at_the_top(grid.levels(draws.tail, scores), even_normals(11))
    heights = grid.height(levels).astype(np.float32)
    # The sample's own part needs no margin, and nor does a cell that is known to hold the rest.
    start = max(posterior.anchor_t, (sample.hazard.t[-1] - 2) * (sample.hazard.slack[-1] > 0))
    # The margins are for a prior from other data, and not for one from this series' own kin.
    own, *close, _ = posterior.kinships().tolist() if prior.kin else (1, 0)
    calibration = prior.calibration.under(sample.clustering)
    heights = calibration.levels.applied(heights, share=np.clip(grid.t - start, 0, 1) * own)
    if sample.stalls:
        # Beyond the last level seen, the curves take its two extremes.
        seen, low = grid.height(sample.ranked.values[-1]), headed(even_normals(8), 1)[:, None] < 0
        last = sample.hazard.t[-1] < body.shifted(grid.t, headed(scores, 0)[:, None])
        heights = np.where(last, np.where(low, seen, INFINITE_HEIGHT), np.minimum(heights, seen))
    shape = read_shape(sample, body, posterior, draws, calibration)
    if sample.ends_at_its_top:  # the sample spans the whole law, and a curve would blur its pile
        grid = grid._replace(t=sample.hazard.t[-1] + np.array([20.0, 21.0]))
        heights = np.full((len(heights), 2), grid.height(sample.support.high))
    law, base = grid.law(heights, scores, sample), posterior.bins.base
    k = sample.ranked.count_above(base)
    shares = prior.kin and not sample.ends_at_its_top
    findings = (*sample.findings, on_sharing(sum(close))) if shares else sample.findings
    return Fitted(law, shape, body, base, k, posterior.anchor_t, findings)
