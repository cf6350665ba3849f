"""The choices that a user makes for a fit, checked before any data is read."""

from dataclasses import dataclass

from tailstats._base.arguments import at_least, finite
from tailstats._models.classical import METHODS
from tailstats._sample.observations import check_choice

METHOD_NAMES = ("average", *METHODS)


def check_confidence_level(level: float) -> None:
    if not 0.01 <= level <= 0.999:
        raise ValueError(f"confidence_level must be from 0.01 to 0.999, not {level:g}")


@dataclass(frozen=True)
class Options:
    confidence_level: float
    method: str
    b: float | None
    k: int | None
    threshold: float | None

    def __post_init__(self) -> None:
        check_choice("method", self.method, METHOD_NAMES)
        check_confidence_level(self.confidence_level)
        if self.b is not None:
            at_least("b", self.b, 0.05)
        if self.threshold is not None:
            object.__setattr__(self, "threshold", float(finite("threshold", self.threshold)))
        if self.k is not None and self.threshold is not None:
            raise ValueError("give k or threshold, not both")
        if self.method == "average" and (self.k, self.threshold) != (None, None):
            raise ValueError(
                "the default method has no single threshold; with k or threshold, "
                f"choose a method from {', '.join(map(repr, METHODS))}"
            )
