"""The ways in which a tail may depart from its limit, as Gaussian priors on its log scale.

A form is a covariance for f(u), the departure at the share u of the tail that lies further out.
"""

from typing import NamedTuple

import numpy as np

from tailstats._base.types import Floats

DEFAULT_B = 1 / 3
_ORDERS = np.arange(1, 5)
_NEAR_THE_BODY = 0.03


class Forms(NamedTuple):
    """Covariances, the group that each belongs to, and each one's share of its group's prior."""

    covariances: Floats
    groups: list[str]
    shares: Floats


def _multiples(curves: Floats) -> Floats:
    """A standard normal multiple of each curve."""
    return curves[..., :, None] * curves[..., None, :]


def _series(powers: Floats) -> Floats:
    """``a_1 v + a_2 v^2 / 2 + ... + a_4 v^4 / 4``, with standard normal a, for each row v."""
    terms = powers[..., None] ** _ORDERS / _ORDERS
    return np.asarray(terms @ terms.swapaxes(-1, -2))


def _roughness(u: Floats, edges: Floats) -> Floats:
    """A departure of its own in each bin, and none beyond the largest value."""
    bins = np.digitize(u, edges)
    return np.asarray((bins[:, None] == bins) & (u > edges[-1]), dtype=float)


def _joints(u: Floats, joints: Floats, roughness: Floats) -> Floats:
    """Nothing beyond a joint; nearer the body a jump, a random walk in log u, and `roughness`."""
    depth = np.maximum(np.log(u) - np.log(joints)[:, None], 0)
    shared = np.minimum(depth[:, :, None], depth[:, None, :])
    return np.asarray(0.15 * shared + (shared > 0) * (0.05 + roughness))


def _other_modes(u: Floats, edges: Floats) -> Floats:
    """Gaps and heaps up to a joint, which may leave as little as the last bin for the tail."""
    joints = edges[-2:0:-1]
    joints = np.append(joints[:2], joints[2::3])
    return 25 * _joints(u, joints, 0.08 * _roughness(u, edges))


def _splices(u: Floats, joints: Floats) -> Floats:
    """Nothing beyond a joint; nearer the body a jump to another smooth law."""
    inside = u > joints[:, None]
    return _multiples(inside.astype(float)) * (0.4**2 + 1.2**2 * _series(u**0.7))


def _stack(groups: dict[str, Floats]) -> Forms:
    return Forms(
        np.concatenate(list(groups.values())),
        [name for name, group in groups.items() for _ in group],
        np.concatenate([np.full(len(group), 1 / len(group)) for group in groups.values()]),
    )


def vanishing_forms(u: Floats, edges: Floats, b: float) -> Forms:
    """Departures that die out at least as fast as ``u^b``. `edges` are the bins' shares."""
    groups = {"exact": np.zeros((1, u.size, u.size))}
    paces = {"slow": (b, 1.5 * b), "middling": (0.7, 1), "fast": (1.4, 2)}
    for pace, betas in paces.items():
        powers = u ** np.maximum(betas, b)[:, None]
        small = 0.3**2 * _series(powers)
        groups[f"{pace} series"] = (4 if pace == "fast" else 12) * small
        # Burr and Student tails steepen towards the body; mixtures and shifts level off.
        groups[f"{pace} steepening"] = small + _multiples(0.8 * np.log1p(-0.85 * powers))
        groups[f"{pace} levelling"] = small / 4 + _multiples(0.5 * np.log1p(2 * powers))
    joints, rough = edges[1 : max(2, edges.size - 4)], _roughness(u, edges)
    near = max(1, int(np.count_nonzero(joints > _NEAR_THE_BODY)))
    body = _joints(u, joints, 0.003 * rough)
    groups["splice"] = _splices(u, joints[:near])
    groups["joint"] = body[:near:2]
    groups["far joint"] = body[near - 1 :: 2]
    groups["joint and series"] = body[1 % len(body) :: 5] + _series(u ** max(b, 0.6))
    groups["rough"] = np.array([0.1, 0.3])[:, None, None] ** 2 * rough + _series(u ** max(b, 0.4))
    groups["other modes"] = _other_modes(u, edges)
    return _stack(groups)


def drifting_forms(u: Floats, edges: Floats) -> Forms:
    """A scale that is a power of t = -log u, as in Weibull, gamma and normal tails."""
    # The bins start at t = 0.35 in a positive sample, and at 1.05 in a symmetric one.
    drift = _multiples(0.5 * np.log(np.array([[0.35], [1.05]]) - np.log(u)))
    joints = edges[1 : max(2, edges.size - 4) : 3]
    return _stack(
        {
            "exact": np.zeros((1, u.size, u.size)),
            "drift": drift,
            "drift and series": drift + 0.4**2 * _series(u**0.7),
            "drift and joint": drift[0] + _joints(u, joints, 0.003 * _roughness(u, edges)),
            "other modes": _other_modes(u, edges),
        }
    )
