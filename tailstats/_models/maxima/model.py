"""What the two fits of block maxima share: rows of parameters, and what is read from them."""

from abc import ABC, abstractmethod

import numpy as np

from tailstats._base.estimate import Estimate
from tailstats._base.types import Elementwise, Floats
from tailstats._models.effects import Effect, Move, effect_draws
from tailstats._models.extrapolation import PowerLaw
from tailstats._models.maxima.likelihood import Likelihood
from tailstats._sample.covariates import Contrast, Design


class MaximaModel(ABC):
    """`draws` are plausible rows of parameters, and `best` is the estimate."""

    likelihood: Likelihood
    design: Design
    draws: Floats
    best: Floats

    @abstractmethod
    def notes(self) -> list[str]:
        """How the fit was made."""

    @abstractmethod
    def rows(self, asked: Floats, confidence_level: float) -> Floats:
        """The best row, then those that give intervals for the `asked` combinations of a row."""

    @abstractmethod
    def summarise(self, answers: Floats, confidence_level: float) -> Floats:
        """A value and its interval, from the answer under each of `rows`."""

    def asked_at(self, terms: Floats) -> Floats:
        """The combinations that give the location, the log scale and xi, at a row of the design."""
        asked = np.eye(3, self.best.size)
        asked[0, self.likelihood.of_location] = asked[1, self.likelihood.of_scale] = terms
        return asked

    def xi(self, confidence_level: float) -> Estimate:
        rows = self.rows(np.eye(self.best.size)[2:3], confidence_level)
        return Estimate(*self.summarise(rows[:, 2], confidence_level).tolist())

    def xi_quantile(self, level: Elementwise) -> Elementwise:
        return np.quantile(self.draws[:, 2], level)

    def power_law(self) -> PowerLaw:
        heavy = self.draws[self.draws[:, 2] > 0]
        location, scale = (part[:, 0] for part in self.likelihood.law(heavy, np.empty(0)))
        return PowerLaw(heavy[:, 2], location, scale / heavy[:, 2], np.zeros(len(heavy)))

    def move(self, row: Floats) -> Move:
        return self.likelihood.move(self.best[None], row)

    def standardised(self, values: Floats) -> Floats:
        """Each value as it would have been under average conditions."""
        return np.asarray(self.move(self.likelihood.terms).undone()(values)[0])

    def effect(self, contrast: Contrast, confidence_level: float) -> Effect:
        _, start, end, size = contrast
        found = []
        for part, asked in enumerate((self.asked_at(end) - self.asked_at(start))[:2]):
            rows = self.rows(asked[None], confidence_level)
            before, after = (self.likelihood.move(rows, row) for row in (start, end))
            draws = effect_draws(before, after, size)
            found.append(Estimate(*self.summarise(draws[:, part], confidence_level).tolist()))
        return Effect(*found)
