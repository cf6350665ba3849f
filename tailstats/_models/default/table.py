"""The one table of posterior weights, over families, forms, trends, origins and joints."""

from typing import NamedTuple

import numpy as np
from scipy import special

from tailstats._base.types import Elementwise, Floats
from tailstats._models.default import constants
from tailstats._models.default.bins import Bins
from tailstats._models.default.evidence import body_evidence, top_evidence
from tailstats._models.default.families import Family, Span, body_forms, lightening_origin
from tailstats._models.default.origins import Origins
from tailstats._models.extrapolation import even_normals, pick_evenly

_NEGLIGIBLE = 13  # log odds against the family's best row


class Rows(NamedTuple):
    """Each column has an entry a row. `form` and `trend` count within the family and the form.

    `origin` is a position in the family's `Origins`, and `place` is that origin less the base.
    """

    weight: Floats
    family: Elementwise
    form: Elementwise
    trend: Elementwise
    joint: Elementwise
    origin: Elementwise
    place: Floats
    cut: Floats
    level: Floats
    level_sd: Floats

    def take(self, rows: Elementwise) -> "Rows":
        return Rows(*(column[rows] for column in self))

    def draw(self, odds: Elementwise = 1) -> "Rows":
        """Pick rows by weight times `odds`, and draw their levels."""
        picked = self.take(pick_evenly(self.weight * odds))
        return picked._replace(level=picked.level + picked.level_sd * even_normals(4))


def _joint_log_weights(bins: Bins, span: Span, origins: Origins) -> Floats:
    """Each joint's prior, times the likelihood of the body below it."""
    rarest, ample = constants.SMALL_COMPONENT
    shares = np.diff(bins.t) * np.clip(
        (bins.edges.ranks[1:] / bins.dispersion / ample) ** 1.5, rarest, 1
    )
    prior = np.append(1, constants.JOINT_ODDS * shares / np.ptp(bins.t))
    body = body_evidence(body_forms(span), bins, origins, origins.log_prior(*lightening_origin()))
    return np.asarray(np.log(prior) + body)


def _rows(
    family: Family, number: int, bins: Bins, span: Span, origins: Origins, joints: Floats
) -> Rows:
    """One family's rows, with log weights."""
    forms = family.forms(span)
    evidence, sizes = top_evidence(forms, bins, origins), [len(form.trends) for form in forms]
    priors = np.repeat([family.weight * form.weight / len(form.trends) for form in forms], sizes)
    logs = evidence.log_likelihood + joints[:, None, None]
    logs += np.log(priors)[:, None] + origins.log_prior(*family.origin)
    logs[1:] += np.log(family.second_odds)
    cuts = np.concatenate(
        [np.full(len(f.trends), np.inf) if f.cuts is None else f.cuts for f in forms]
    )
    # A power law must have some length above the joint before it can be called cut off.
    logs[1:][cuts < bins.t[1:, None] + constants.SHORTEST_POWER_LAW] = -np.inf
    kept = joint, trend, origin = np.nonzero(logs >= logs.max() - _NEGLIGIBLE)
    return Rows(
        weight=logs[kept],
        family=np.full(joint.size, number),
        form=np.repeat(np.arange(len(forms)), sizes)[trend],
        trend=np.concatenate([np.arange(size) for size in sizes])[trend],
        joint=joint,
        origin=origin,
        place=bins.spread * origins.places[origin],
        cut=cuts[trend],
        level=evidence.level[kept],
        level_sd=evidence.level_sd[kept],
    )


def weigh(families: list[Family], bins: Bins, span: Span, origins: list[Origins]) -> Rows:
    """Equation (11). `origins` has an entry for each family, and the first lie below the data."""
    joints = _joint_log_weights(bins, span, origins[0])
    parts = [_rows(family, n, bins, span, origins[n], joints) for n, family in enumerate(families)]
    table = Rows(*map(np.concatenate, zip(*parts, strict=True)))
    return table._replace(weight=special.softmax(table.weight))
