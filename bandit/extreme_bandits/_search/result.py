"""What a search found."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from extreme_bandits._core.arm import Name
from extreme_bandits._core.policy import Policy

if TYPE_CHECKING:
    import pandas as pd


class CallFailedWarning(UserWarning):
    """A callable raised, timed out, or returned something other than a finite number."""


class Call(NamedTuple):
    """One call: who was called, the value or else the exception, and its duration in seconds."""

    name: Name
    value: float | None
    error: Exception | None = None
    duration: float = 0.0


@dataclass
class SearchResult:
    """The best value found, which callable found it, what it returned, and every call.

    `seconds` is the time that the search has taken, over all its starts.
    """

    policy: Policy = field(repr=False)
    value: float | None = None
    name: Name = None
    returned: Any = field(default=None, repr=False)
    history: list[Call] = field(default_factory=list, repr=False)
    seconds: float = field(default=0.0, repr=False)

    def to_dataframe(self) -> "pd.DataFrame":
        """The history, with one row a call in the order in which they ended."""
        import pandas as pd

        return pd.DataFrame(self.history, columns=list(Call._fields)).astype({"value": float})
