"""Curves of block maxima, and curves that covariates have moved."""

from functools import cached_property

import numpy as np

from tailstats._answers.curves import Curves
from tailstats._base.types import Floats
from tailstats._diagnostics.prepared import PreparedSample
from tailstats._models.effects import Move
from tailstats._models.maxima.likelihood import levels
from tailstats._models.maxima.model import MaximaModel


class MaximaCurves(Curves):
    """The generalised extreme value law at one row of the design, under each of `rows`."""

    def __init__(
        self,
        prepared: PreparedSample,
        confidence_level: float,
        model: MaximaModel,
        terms: Floats,
        rows: Floats | None = None,
    ) -> None:
        super().__init__(prepared, confidence_level)
        self._model, self._terms = model, terms
        self._rows = model.rows(model.asked_at(terms), confidence_level) if rows is None else rows
        self._law = model.likelihood.law(self._rows, terms)
        self.xi = self._rows[:, 2] * (prepared.bound == np.inf)

    def recordable(self, x: Floats) -> Floats:
        return np.minimum(x, self.prepared.bound)

    def draws(self, t: Floats) -> Floats:
        return self.recordable(levels(*self._law, self._rows[:, 2:3], t))

    def summarise(self, answers: Floats) -> Floats:
        return self._model.summarise(answers, self.confidence_level)

    @cached_property
    def plausible(self) -> Curves:
        model = self._model
        return MaximaCurves(self.prepared, self.confidence_level, model, self._terms, model.draws)


class MovedCurves(Curves):
    """Each draw under average conditions meets a draw of the effects. `recorded` is raw."""

    def __init__(self, curves: Curves, move: Move, recorded: PreparedSample) -> None:
        super().__init__(curves.prepared, curves.confidence_level)
        self._curves, self._move, self._recorded = curves, move, recorded
        self.xi = curves.xi * (recorded.bound == np.inf)

    def recordable(self, x: Floats) -> Floats:
        return self._recorded.recordable(x)

    def draws(self, t: Floats) -> Floats:
        return self.recordable(self._move(self._curves.draws(t)))
