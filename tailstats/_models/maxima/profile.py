"""The textbook fit of block maxima: maximum likelihood, with profile intervals.

An answer's profile interval is its range over the parameters whose deviance is small enough. So the
edge of that region is traced once, and serves every question.
"""

from functools import cached_property

import numpy as np
from scipy import special

from tailstats._base.types import Elementwise, Floats
from tailstats._models.extrapolation import even_normals
from tailstats._models.maxima.likelihood import XI_RANGE, Form, Likelihood
from tailstats._models.maxima.model import MaximaModel

_TEST_LEVEL = 0.05
_DIRECTIONS = 2000
_REFINEMENTS = 4


def _directions(size: int) -> Floats:
    """Both ways along a line, or a Fibonacci spiral over the sphere."""
    if size == 1:
        return np.array([[-1.0], [1.0]])
    height, turn = np.linspace(-1, 1, _DIRECTIONS), np.pi * (1 + 5**0.5) * np.arange(_DIRECTIONS)
    radius = np.sqrt(1 - height**2)
    return np.column_stack([radius * np.cos(turn), radius * np.sin(turn), height])


class MaximumLikelihood(MaximaModel):
    """Covariates move the location, and the scale too if the deviance calls for it."""

    def __init__(self, likelihood: Likelihood) -> None:
        self.likelihood, count = likelihood, likelihood.terms.shape[1]
        self.best, self._root, self._height = self._climb(likelihood.form("", True, False))
        self._notes = []
        if count:
            still = self._climb(likelihood.form("", False, False))[2]
            wider = self._climb(likelihood.form("", True, True))
            of_location, of_scale = 2 * (self._height - still), 2 * (wider[2] - self._height)
            if moves := special.chdtrc(count, max(of_scale, 0)) < _TEST_LEVEL:
                self.best, self._root, self._height = wider
            self._notes.append(
                f"The covariates lower the deviance by {of_location:.1f} through the location, "
                f"and by {of_scale:.1f} more through the scale, on {count} degree(s) of freedom "
                f"each. So the scale {'moves too' if moves else 'is held fixed'}."
            )
        if not XI_RANGE[0] + 0.02 < self.best[2] < XI_RANGE[1] - 0.02:
            raise ValueError(
                f"the likelihood has no maximum, since xi runs off to {self.best[2]:.0f}, as it "
                "does on short records; use the default method"
            )

    @cached_property
    def draws(self) -> Floats:  # type: ignore[override]
        """Rows whose deviances follow the chi-square law, in all directions."""
        normals = np.column_stack([even_normals(10 + i) for i in range(self._root.shape[1])])
        return self._edge(self.best, normals @ self._root.T, (normals**2).sum(axis=1))

    def _climb(self, form: Form) -> tuple[Floats, Floats, float]:
        flat = np.zeros(form.free.size)
        best, root = self.likelihood.climb(form, lambda rows: rows @ flat, flat)
        return best, root, float(self.likelihood(best[None])[0])

    def _edge(self, start: Floats, rays: Floats, deviance: Elementwise) -> Floats:
        """Bisect for the point on each ray that has this deviance."""
        log_length = np.zeros((len(rays), 1))
        for step in 2.0 ** np.arange(2, -13, -1):
            inside = (
                self.likelihood(start + np.exp(log_length) * rays) > self._height - deviance / 2
            )
            log_length += np.where(inside, step, -step)[:, None]
        return np.asarray(start + np.exp(log_length) * rays)

    def _improved(self, rows: Floats, others: Floats) -> Floats:
        """Raise each row's likelihood by a Newton step along each of the `others`."""
        for other in others / 10:
            before, here, after = (self.likelihood(rows + side * other) for side in (-1, 0, 1))
            with np.errstate(all="ignore"):
                length = np.nan_to_num((after - before) / (4 * here - 2 * before - 2 * after))
            tried = rows + np.outer(np.clip(length, -20, 20), other)
            rows = np.where((self.likelihood(tried) > here)[:, None], tried, rows)
        return rows

    def rows(self, asked: Floats, confidence_level: float) -> Floats:
        """The best row, and then the edge of the region as the `asked` combinations see it."""
        deviance = special.chdtri(1, 1 - confidence_level)
        basis = np.linalg.svd(asked @ self._root)[2] @ self._root.T
        seen, others = basis[: len(asked)], basis[len(asked) :]
        edge = self._edge(self.best, _directions(len(asked)) @ seen, deviance)
        for _ in range(_REFINEMENTS * (4 - len(asked)) if len(others) else 0):
            edge = self._edge(self.best, self._improved(edge, others) - self.best, deviance)
        return np.vstack([self.best, edge])

    def summarise(self, answers: Floats, confidence_level: float) -> Floats:
        return np.array([answers[0], answers.min(axis=0), answers.max(axis=0)])

    def notes(self) -> list[str]:
        return ["Intervals are those of the profile likelihood.", *self._notes]
