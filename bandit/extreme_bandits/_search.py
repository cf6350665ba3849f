"""Spend a budget of calls across randomised procedures, to find the best value."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from extreme_bandits._core.arm import Name
from extreme_bandits._core.checks import whole_number
from extreme_bandits._core.policy import Policy, Seed
from extreme_bandits._experiments.play import Factory
from extreme_bandits.policies.adaptive_hunter import AdaptiveHunter

_FAILURES_IN_A_ROW = 3


class CallFailedWarning(UserWarning):
    """A callable raised, or returned something other than a finite number."""


class Call(NamedTuple):
    """One call: who was called, and the value or else the exception."""

    name: Name
    value: float | None
    error: Exception | None = None


@dataclass
class SearchResult:
    """The best value found, which callable found it, what it returned, and every call."""

    policy: Policy = field(repr=False)
    value: float | None = None
    name: Name = None
    returned: Any = field(default=None, repr=False)
    history: list[Call] = field(default_factory=list, repr=False)


def search(
    callables: Mapping[Name, Callable[[], Any]] | Sequence[Callable[[], Any]],
    budget: int,
    *,
    minimize: bool = False,
    key: Callable[[Any], float] = float,
    policy: Factory = AdaptiveHunter,
    rng: Seed = None,
) -> SearchResult:
    """Call the most promising of several randomised callables, `budget` times in all.

    A call that raises is kept in the history, and its callable's first failure gives a warning.
    After three failures in a row the callable is dropped. On Ctrl-C, the `KeyboardInterrupt`
    carries the results so far as its attribute ``partial``.

    Parameters
    ----------
    callables : mapping or sequence
        Functions of no arguments, by name or by number.
    budget : int
    minimize : bool
        Look for the smallest value instead of the largest.
    key : callable
        Takes the value from what a callable returns, such as ``lambda result: result.fun``.
    policy : class
    rng : int or numpy.random.Generator, optional

    Raises
    ------
    RuntimeError
        If no call gave a value.

    Examples
    --------
    >>> import numpy as np
    >>> rng = np.random.default_rng(0)
    >>> solvers = {"steady": lambda: rng.normal(10, 0.1), "erratic": lambda: rng.normal(12, 2)}
    >>> search(solvers, 300, minimize=True, rng=0).name
    'erratic'
    """
    named = dict(callables) if isinstance(callables, Mapping) else dict(enumerate(callables))
    if not all(map(callable, named.values())):
        raise TypeError("callables must hold functions of no arguments")
    budget, sign = whole_number("budget", budget), -1 if minimize else 1
    result = SearchResult(policy(list(named), budget, rng=rng))
    streaks, warned = dict.fromkeys(named, 0), set()
    try:
        for _ in range(budget):
            name = result.policy.ask()
            try:
                returned = named[name]()
                result.policy.tell(name, sign * (value := float(key(returned))))
            except Exception as error:
                result.history.append(Call(name, None, error))
                streaks[name] += 1
                if name not in warned:
                    warned.add(name)
                    warnings.warn(f"{name!r} failed: {error!r}", CallFailedWarning, stacklevel=2)
                if streaks[name] >= _FAILURES_IN_A_ROW:
                    if result.policy.arms == [name]:
                        break
                    result.policy.retire_arm(name)
                continue
            result.history.append(Call(name, value))
            streaks[name] = 0
            if result.value is None or sign * value > sign * result.value:
                result.value, result.name, result.returned = value, name, returned
    except KeyboardInterrupt as interruption:
        vars(interruption)["partial"] = result
        raise
    if result.value is None:
        raise RuntimeError("every call failed") from result.history[-1].error
    return result
