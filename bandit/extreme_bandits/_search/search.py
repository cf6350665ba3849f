"""The loop of a search: ask, call, tell."""

import math
import time
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, wait
from os import PathLike
from typing import Any, NamedTuple

import numpy as np
from tqdm import tqdm

from extreme_bandits._core.arm import Name
from extreme_bandits._core.checks import checked_cost, whole_number
from extreme_bandits._core.policy import Policy, Seed
from extreme_bandits._experiments.play import Factory
from extreme_bandits._search.backends import Backend, Pending, opened
from extreme_bandits._search.calling import Job, Lost
from extreme_bandits._search.checkpoint import Checkpoint, Entry, checkpointed, mark
from extreme_bandits._search.result import Call, CallFailedWarning, SearchResult
from extreme_bandits._search.seeds import repeats_in_order, reseed_within
from extreme_bandits.policies.adaptive_hunter import AdaptiveHunter
from tailstats import as_floats

_GUESSED_CALLS = 1000  # the horizon of a timed search, until calls have been timed
_FEWEST_TO_STOP = (20, 3)  # calls in all, and for each callable, before a forecast may end a search
_FUTILE_CALLS = (50, 20)  # in all, and for each callable


class _Limits(NamedTuple):
    """Infinite where none was given. `target` has the sign of the rewards."""

    calls: float
    seconds: float
    target: float
    least_chance: float


class _Search:
    def __init__(self, job: Job, limits: _Limits, policy: Policy, backend: Backend) -> None:
        self._job, self._limits, self._backend = job, limits, backend
        self.result, self._record = SearchResult(policy, _key=mark(job.key)), -math.inf
        self._warned: set[Name] = set()
        self._earlier: dict[Name, list[float]] = {}
        self._later: dict[Name, list[float]] = {}
        self._next_forecast = max(_FEWEST_TO_STOP[0], _FEWEST_TO_STOP[1] * len(job.callables))
        policy._sign = job.sign

    def _take(self, call: Call, returned: Any, seconds: float) -> bool:
        """Tell the policy, and return whether the call set a record."""
        result, limits, cost = self.result, self._limits, None
        result.history.append(call)
        since, result.seconds = seconds - result.seconds, seconds
        if limits.seconds < math.inf:
            # A call costs its share of whichever budget it strains more.
            taken = max(call.duration / self._backend.size, since * (self._backend.size == 1))
            cost = max(taken / limits.seconds, 1 / limits.calls)
            expected = len(result.history) * limits.seconds / max(seconds, 1e-9)
            result.policy.horizon = int(min(expected, limits.calls, 1e15)) or 1
        if call.value is None:
            result.policy.cancel(call.name, cost=cost)
            return False
        result.policy.tell(call.name, call.value, cost)
        if is_record := (reward := self._job.sign * call.value) > self._record:
            self._record = reward
            result.value, result.name, result.returned = call.value, call.name, returned
        return is_record

    def resume(self, entries: list[Entry]) -> None:
        for entry in entries:
            self.result.policy._find(entry.call.name).pending += 1  # it was asked for back then
            self._take(*entry)
            if entry.call.value is not None:
                self._earlier.setdefault(entry.call.name, []).append(entry.call.value)

    def _is_hopeless(self) -> bool:
        """Whether the calls that are left are unlikely to beat the best."""
        result, count = self.result, len(self.result.history)
        if not self._limits.least_chance or count < self._next_forecast:
            return False
        self._next_forecast, left = count + 1 + count // 50, result.policy.horizon - count
        chance = result.forecast(max(left, 1)).chance.value
        if hopeless := left > 0 and chance < self._limits.least_chance:
            result.stopped = f"It stopped as the {left:,} calls left had a chance of {chance:.2g}."
        return bool(hopeless)

    def _is_settled(self, resumed: int) -> bool:
        if self.result.value is None:
            futile = max(_FUTILE_CALLS[0], _FUTILE_CALLS[1] * len(self._job.callables))
            return len(self.result.history) - resumed >= futile
        if reached := self._record >= self._limits.target:
            self.result.stopped = "It reached its target."
        return reached or self._is_hopeless()

    def _check_fresh(self, call: Call) -> None:
        if call.value is not None and call.name in self._earlier:
            (later := self._later.setdefault(call.name, [])).append(call.value)
            if repeats_in_order(self._earlier[call.name], later):
                raise RuntimeError(
                    f"{call.name!r} gives its earlier values again, in order: its random generator "
                    "has the same seed at each start. Seed it afresh, or not at all"
                )

    def _warn(self, call: Call) -> None:
        if call.error is not None and call.name not in self._warned:
            self._warned.add(call.name)
            warnings.warn(f"{call.name!r} failed: {call.error!r}", CallFailedWarning, stacklevel=4)

    def run(self, checkpoint: Checkpoint, seed: int, bar: "tqdm[Any]") -> None:
        result, limits = self.result, self._limits
        origin, resumed = time.monotonic() - result.seconds, len(result.history)
        running: list[Pending] = []
        while not self._is_settled(resumed):
            started = len(result.history) + len(running)
            may_start = started < limits.calls and time.monotonic() - origin < limits.seconds
            if may_start and len(running) < self._backend.size:
                name = result.policy.ask()
                running.append(self._backend.start(name, self._record, [seed, resumed, started]))
                continue
            if not running:
                return
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                running.remove(future)
                (call, returned), seconds = future.result(), time.monotonic() - origin
                is_record = self._take(call, returned, seconds)
                checkpoint.add(Entry(call, returned if is_record else None, seconds))
                self._warn(call)
                self._check_fresh(call)
            share = max(len(result.history) / limits.calls, result.seconds / limits.seconds)
            best = "none" if result.value is None else f"{result.value:.6g}"
            bar.set_description_str(f"{len(result.history):,} calls, best {best}", refresh=False)
            bar.update(min(share, 1) - bar.n)


def _itself(returned: Any) -> Any:
    return returned


def _duration(name: str, value: Any) -> float:
    try:
        if seconds := checked_cost(value):
            return seconds
    except ValueError:
        pass
    raise ValueError(f"{name} must be a positive number of seconds, not {value!r}")


def _entries_of(result: SearchResult, job: Job) -> list[Entry]:
    if not isinstance(result, SearchResult):
        raise TypeError(f"resume takes an earlier result, not {result!r}; a file is a checkpoint=")
    if missing := {call.name for call in result.history} - job.callables.keys():
        raise ValueError(f"resume needs the callables of that result, and {missing} are missing")
    if result.policy._sign != job.sign:
        raise ValueError(f"resume needs the same minimize as that result: {job.sign > 0}")
    if result._key != mark(job.key):
        raise ValueError("resume needs the same key as that result")
    ends = np.cumsum([call.duration for call in result.history])
    seconds = (ends * result.seconds / (ends[-1] or 1)).tolist() if ends.size else []
    pairs = zip(result.history, seconds, strict=True)
    return [
        Entry(call, result.returned if call.value == result.value else None, at)
        for call, at in pairs
    ]


def search(
    callables: Mapping[Name, Callable[[], Any]] | Sequence[Callable[[], Any]],
    budget: int | None = None,
    seconds: float | None = None,
    timeout: float | None = None,
    workers: Any = 1,
    target: float | None = None,
    checkpoint: str | PathLike[str] | None = None,
    *,
    minimize: bool = False,
    stop_below: float | None = None,
    resume: SearchResult | None = None,
    key: Callable[[Any], Any] | None = None,
    policy: Factory = AdaptiveHunter,
    progress: bool | None = None,
    rng: Seed = None,
) -> SearchResult:
    """Call the most promising of several randomised callables, until a budget is spent.

    A call that raises, times out, dies or gives no finite number is a wasted call and no more. It
    is kept in the history, and a callable's first failure gives a warning. On Ctrl-C or an error,
    the exception carries the results so far as its attribute ``partial``.

    Parameters
    ----------
    callables : mapping or sequence
        Functions of no arguments, by name or by number. Lambdas and closures work everywhere.
    budget, seconds : int, float
        The number of calls, the time after which none is started, or both. Under `seconds`, a slow
        callable has to earn its time.
    timeout : float, optional
        End a call after this many seconds. Calls then run in another process.
    workers : int, Executor, str or distributed.Client
        The number of processes, with -1 for one a core, a Dask cluster, or any executor. Each
        process has its own copy of the callables, in which numpy's and Python's generators are
        seeded afresh. Threads share them.
    target : float, optional
        Stop once a value is at least this good.
    checkpoint : path, optional
        Keep every finished call in this file, from which the same search goes on. Reading it runs
        no code: a result that is not plain data comes back `Sealed`.
    minimize : bool
        Look for the smallest value instead of the largest.
    stop_below : float, optional
        Stop once the rest of the budget has less than this chance to beat the best.
    resume : SearchResult, optional
        Go on from this result, which stays as it is. The budget is then for the further calls.
    key : callable
        Takes the value from what a callable returns, such as ``lambda result: result.fun``.
    policy : class
        Which callable to call next. With `resume`, give it again.
    progress : bool, optional
        Show a bar. By default it shows in a terminal, after two seconds.
    rng : int or numpy.random.Generator, optional

    Raises
    ------
    RuntimeError
        If no call gave a value. The search stops early for that after 50 calls, or 20 a callable.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> solvers = {"steady": lambda: rng.normal(10, 0.1), "erratic": lambda: rng.normal(12, 2)}
    >>> search(solvers, 300, minimize=True, rng=0).name
    'erratic'
    """
    listed = callables if isinstance(callables, Iterable) else [None]
    named = dict(callables) if isinstance(callables, Mapping) else dict(enumerate(listed))
    if not all(map(callable, named.values())):
        raise TypeError("callables must be a dict or a list of functions of no arguments")
    if not callable(key or _itself):
        raise TypeError(f"key must be a function, such as lambda found: found.fun, not {key!r}")
    if not callable(policy):
        raise TypeError("policy must be a class, such as MaxUCB, not a name or an instance")
    if budget is None and seconds is None:
        raise ValueError("give a budget of calls, of seconds, or both")
    job, generator = Job(named, key or _itself, -1 if minimize else 1), np.random.default_rng(rng)
    if stop_below is not None and not 0 < stop_below < 1:
        raise ValueError(f"stop_below must be a chance between 0 and 1, not {stop_below!r}")
    earlier, spent = ([], 0.0) if resume is None else (_entries_of(resume, job), resume.seconds)
    limits = _Limits(
        math.inf if budget is None else len(earlier) + whole_number("budget", budget),
        math.inf if seconds is None else spent + _duration("seconds", seconds),
        math.inf if target is None else job.sign * float(as_floats(target, "target")),
        stop_below or 0,
    )
    chooser = policy(list(named), len(earlier) + int(budget or _GUESSED_CALLS), rng=generator)
    seed, layout = int(generator.integers(2**63)), "{l_bar}{bar}| {elapsed}<{remaining}"
    hidden = None if progress is None else not progress
    with (
        opened(job, workers, None if timeout is None else _duration("timeout", timeout)) as backend,
        checkpointed(checkpoint, job, chooser.arms) as kept,
        tqdm(total=1, bar_format=layout, disable=hidden, delay=0 if progress else 2) as bar,
    ):
        running = _Search(job, limits, chooser, backend)
        if [one.call[:2] for one in kept.entries[: len(earlier)]] != [
            one.call[:2] for one in earlier[: len(kept.entries)]
        ]:
            raise ValueError("resume and checkpoint hold different searches")
        for entry in earlier[len(kept.entries) :]:
            kept.add(entry)
        running.resume(earlier + kept.entries[len(earlier) :])
        # A seeded script would make its first calls again.
        if kept.entries[len(earlier) :] and backend.is_here:
            reseed_within(job, [seed, len(kept.entries)])
        try:
            running.run(kept, seed, bar)
        except BaseException as interruption:
            vars(interruption)["partial"] = running.result
            raise
    if running.result.value is None:
        cause = next((call.error for call in reversed(running.result.history)), None)
        raise RuntimeError(f"every call failed, the last with {cause!r}") from cause
    if isinstance(lost := running.result.returned, Lost):
        running.result.returned = None
        warnings.warn(
            f"the best call gave a {lost.kind}, which cannot be pickled; `returned` is None",
            stacklevel=2,
        )
    return running.result
