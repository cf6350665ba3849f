"""The effect of a number is a line, or one in its log, which makes it a power; and it may bend."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from scipy import special

from tailstats._base.types import Elementwise, Floats
from tailstats._law.draws import Stream, even_normals
from tailstats._law.law import Law
from tailstats._models.covariates.bends import BendTests
from tailstats._models.covariates.lines import advantage, rival_lines
from tailstats._models.fitted import Fitted
from tailstats._sample.bend import Bend
from tailstats._sample.covariates import Design
from tailstats._sample.findings import Finding, Noticed
from tailstats._sample.record import Record

_SHARE_ABOVE = 0.3
_BEND_LEVEL = 0.005  # for each kind of bend, so under 1 straight effect in 50 gets one


def _lead(values: Floats, terms: Floats, one: Elementwise, other: Elementwise) -> float:
    """By how many standard errors one set of terms is better, for a threshold and a scale."""
    forms = terms[:, one], terms[:, other]
    lines = [rival_lines(values, rows, _SHARE_ABOVE)[0].at(rows) for rows in forms]
    lead = advantage(lines[0], lines[1], values, _SHARE_ABOVE)
    excess = values - lines[lead < 0]
    if np.sum(above := excess > 0) < 10 * len(one):
        return lead
    scales = [
        rival_lines(excess[above], r[above], 0.5, in_logs=True)[0].at(r[above]) for r in forms
    ]
    return (lead + advantage(scales[0], scales[1], excess[above], 0.5)) / 2**0.5


class Forms(NamedTuple):
    """The `columns` of the record's terms that are fitted, with any bends of the `design`.

    `rivals` has, for a term, the column of its other form and the chance that this is right.
    """

    record: Record
    design: Design
    columns: Elementwise
    rivals: dict[int, tuple[int, float]]

    @classmethod
    def of(cls, record: Record) -> Self:
        """For each covariate, the form whose quantile line fits better."""
        values, design = record.data.values, record.design
        columns, rivals = np.arange(design.size), {}
        used = values > 0 if values.min() == 0 else np.s_[:]
        for rival, term in enumerate(design.positive, design.size):
            other = np.where(columns == term, rival, columns)
            if (lead := _lead(values[used], record.terms[used], other, columns)) > 1:
                columns, rival, lead = other, term, -lead
            rivals[term] = rival, special.ndtr(lead)
        return cls(record, design, columns, rivals)

    @property
    def _fitted(self) -> Elementwise:
        return np.append(self.columns, np.arange(self.design.centre.size, self.design.width))

    @property
    def terms(self) -> Floats:
        return self.design.with_bends(self.record.terms)[:, self._fitted]

    def _with(self, bend: Bend, term: int) -> Self:
        """A finer curve takes the place of a coarser one."""
        rivals, reach = dict(self.rivals), np.abs(self.record.terms).max(axis=0)
        if not bend.of_zeros and term in rivals:
            other, _ = rivals.pop(term)
            # A curve needs the scale on which no rows lie far from the others.
            if not bend.is_step and reach[other] < reach[bend.column]:
                columns = np.where(self.columns == bend.column, other, self.columns)
                return self._replace(columns=columns, rivals=rivals)
        kind = bend.column, bend.of_zeros, False
        kept = [
            old
            for old in self.design.bends
            if bend.is_step or (old.column, old.of_zeros, old.is_step) != kind
        ]
        return self._replace(design=self.design._replace(bends=(*kept, bend)), rivals=rivals)

    def bent(self, fitted: Fitted) -> Self | None:
        """With the bend that the values most clearly ask for, or else that their zeros do."""
        every, terms = self.record.terms, self.terms
        numbers = [term for term in range(self.design.size) if np.unique(every[:, term]).size > 2]
        for of_zeros, residuals in enumerate(fitted.residuals if numbers else ()):
            own = terms if of_zeros else terms[:, self.design.moving_values]
            tests = BendTests(every, own, residuals, fitted.dependence)
            found = [
                (log_p, bend, term)
                for term in numbers
                for log_p, bend in (*tests.curves(int(self.columns[term])), *tests.step(term))
                if log_p < np.log(_BEND_LEVEL / len(numbers))
            ]
            if found:
                _, bend, term = min(found, key=lambda one: one[0])
                return self._with(bend._replace(of_zeros=bool(of_zeros)), term)
        return None

    def _findings(self) -> Iterator[Finding]:
        design = self.design
        owners = [one for one in design.covariates for _ in range(one.width)]
        for term, (covariate, column) in enumerate(zip(owners, self.columns, strict=True)):
            centre, spread = design.centre[term], design.spread[term]
            knots = [bend.knots for bend in design.bends if bend.column in (term, column)]
            places = {centre + spread * one[0] for one in knots if one.size == 1}
            steps = sorted(np.round([*places], 3 - int(np.floor(np.log10(spread)))) + 0.0)
            ways = ["is curved"] * any(one.size > 1 for one in knots)
            ways += [f"steps near {', '.join(map(covariate.written, steps))}"] * bool(steps)
            if ways:
                text = f"{' and '.join(ways)}, so its `effects` are an average"
            elif column != term:
                text = "is a power of it, so its `effects` hold at its geometric mean"
            else:
                continue
            yield Finding(Noticed.METHOD, f"The effect of '{covariate.name}' {text}.")

    def _spread(self, slopes: Floats) -> Floats:
        """Some draws take the other form, with the slope that best matches their own."""
        found, every = np.zeros((len(slopes), self.design.width), slopes.dtype), self.record.terms
        found[:, self._fitted] = slopes
        for term, (rival, chance) in self.rivals.items():
            own = self.columns[term]
            takes = np.append(False, special.ndtr(even_normals(Stream.FORMS, term)) < chance)
            found[takes, rival] = found[takes, own] * np.mean(every[:, own] * every[:, rival])
            found[takes, own] = 0
        return found

    def averaged(self, fitted: Fitted) -> Fitted:
        """From a fit to `terms`, one with slopes for every column of the design."""
        law = fitted.laws
        assert isinstance(law, Law)
        assert law.slopes is not None
        names = ["of_location", "of_scale"] + ["of_share"] * (law.slopes.of_share is not None)
        spread = {name: self._spread(getattr(law.slopes, name)) for name in names}
        return fitted._replace(
            laws=replace(law, slopes=law.slopes._replace(**spread)),  # type: ignore[arg-type]
            design=self.design,
            findings=(*fitted.findings, *self._findings()),
        )
