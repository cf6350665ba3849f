"""What a fit keeps: a law, its shape, and a digest of the sample; and those of any categories."""

from typing import NamedTuple

import numpy as np

from tailstats._law.body import Body
from tailstats._law.draws import DRAW_COUNT, evenly_spread
from tailstats._law.law import Law, Laws
from tailstats._law.rate import Rate
from tailstats._law.shape import Shape
from tailstats._sample.calendar import Calendar
from tailstats._sample.covariates import Design

_BYTES_FOR_CATEGORIES = 450_000
_FEWEST_DRAWS = 40


class Digest(NamedTuple):
    """What a fit keeps of the whole sample.

    `extreme` is the furthest value, or, unless it is `exact`, the edge of its bucket.
    """

    extreme: float
    exact: bool
    calendar: Calendar | None
    rate: Rate

    @property
    def blocks(self) -> bool:
        return self.calendar is not None and self.calendar.blocks


class Part(NamedTuple):
    """A fit of all the rows, or of one category's, as in `Fitted`."""

    laws: Laws
    shape: Shape
    body: Body
    threshold: float
    k: float
    anchor_t: float
    design: Design

    def with_draws(self, count: int) -> "Part":
        """Keep `count` draws that are evenly spread, or repeat those that were kept."""

        if not isinstance(law := self.laws, Law) or self.shape.xi.size == count + 1:
            return self
        arrays = {
            k: v[evenly_spread(v, count)]
            for k, v in self.shape._asdict().items()
            if isinstance(v, np.ndarray)
        }
        far = law.level(np.array([np.log(10 * self.body.worth[0] + 10)]))[:, 0]
        law = law.take(evenly_spread(far, count))
        return self._replace(laws=law, shape=self.shape._replace(**arrays))  # type: ignore[arg-type]


def thinned(whole: Part, parts: dict[str, Part]) -> tuple[Part, dict[str, Part]]:
    """Many categories keep fewer draws each, so that a saved fit stays under 1 MB."""
    bytes_a_draw = sum(220 + 10 * part.design.width for part in parts.values())
    if (count := _BYTES_FOR_CATEGORIES // (bytes_a_draw or 1)) >= DRAW_COUNT:
        return whole, parts
    kept = {name: part.with_draws(max(count, _FEWEST_DRAWS)) for name, part in parts.items()}
    return whole.with_draws(max(count, DRAW_COUNT // 4)), kept
