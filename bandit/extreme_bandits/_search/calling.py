"""Make one call, here or in a process of its own that can be killed."""

import math
import multiprocessing
import os
import pickle
import signal
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any, NamedTuple

import cloudpickle
import loky

from extreme_bandits._core.arm import Name
from extreme_bandits._core.checks import LARGEST_REWARD
from extreme_bandits._search.result import Call
from extreme_bandits._search.seeds import reseed_this_process
from tailstats import as_floats
from tailstats.workers import shielded_from_ctrl_c

_THREAD_LIMITS = "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"
_IDLE_SECONDS = 20  # after which a process ends by itself, as one on a cluster must


class Job(NamedTuple):
    callables: Mapping[Name, Callable[[], Any]]
    key: Callable[[Any], float]
    sign: int

    def call(self, name: Name) -> tuple[Call, Any]:
        start = time.perf_counter()
        try:
            value = float(as_floats(self.key(returned := self.callables[name]()), "the value"))
            if not abs(value) <= LARGEST_REWARD:
                raise ValueError(f"it gave {value}")
        except Exception as error:
            return Call(name, None, error, time.perf_counter() - start), None
        return Call(name, value, None, time.perf_counter() - start), returned


def packed(value: Any, stand_in: Any = None) -> bytes:
    """Pickle a value, or the stand-in if the value would not come back."""
    try:
        pickle.loads(data := cloudpickle.dumps(value))
    except Exception:
        return pickle.dumps(stand_in)
    return bytes(data)


# What runs inside a worker

_loaded: list[Job] = []


def _serve(parent: int) -> None:
    """Leave Ctrl-C to the parent, and do not outlive it."""

    def watch() -> None:
        while os.getppid() == parent or os.name == "nt":
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


def _load(payload: bytes, seed: Sequence[int]) -> None:
    _loaded.append(pickle.loads(payload))
    reseed_this_process(seed)


def _is_loaded() -> bool:
    return bool(_loaded)


def _call(name: Name, record: float) -> tuple[Call, bytes, bytes]:
    """What was returned may be large, so it travels only if it beats the record."""
    (job,) = _loaded
    call, returned = job.call(name)
    wanted = call.value is not None and job.sign * call.value > record
    error = packed(call.error, RuntimeError(repr(call.error)))
    return call._replace(error=None), error, packed(returned if wanted else None)


class Process:
    """One worker, which is replaced when it dies or overstays. `threads` limits its libraries."""

    def __init__(self, payload: bytes, threads: int) -> None:
        self._payload, self._lock, self._closed = payload, threading.Lock(), False
        self._limits = {name: os.environ.get(name, str(threads)) for name in _THREAD_LIMITS}
        self._executor: Any = None

    def _ready(self, seed: Sequence[int]) -> Any:
        """Starting up is not part of a call's time."""
        with self._lock, shielded_from_ctrl_c():
            if self._closed:
                raise BrokenExecutor("the search has ended")
            self._executor = executor = self._executor or loky.ProcessPoolExecutor(
                1,
                timeout=_IDLE_SECONDS,
                initializer=_serve,
                initargs=(os.getpid(),),
                env=self._limits,
            )
            loaded = executor.submit(_is_loaded)
        if not loaded.result():
            executor.submit(_load, self._payload, seed).result()
        return executor

    def call(
        self, name: Name, record: float, seed: Sequence[int], timeout: float | None
    ) -> tuple[Call, Any]:
        start = math.nan
        try:
            executor, start = self._ready(seed), time.perf_counter()
            call, error, returned = executor.submit(_call, name, record).result(timeout)
            return call._replace(error=pickle.loads(error)), pickle.loads(returned)
        except TimeoutError:
            failure: Exception = TimeoutError(f"it was ended after {timeout:g} s")
        except (BrokenExecutor, SystemExit) as cause:
            failure = RuntimeError("its process died")
            failure.__cause__ = cause
        duration = 0.0 if math.isnan(start) else time.perf_counter() - start
        self._kill()
        return Call(name, None, failure, duration), None

    def _kill(self) -> None:
        with self._lock:
            executor, self._executor = self._executor, None
        if executor is not None:
            executor.shutdown(kill_workers=True)

    def close(self) -> None:
        self._closed = True
        self._kill()


_on_this_thread = threading.local()


def call_on_cluster(payload: bytes, search_id: str, *arguments: Any) -> tuple[Call, Any]:
    """A Dask worker cannot end a thread, so each of its threads keeps a process."""
    if getattr(_on_this_thread, "search_id", None) != search_id:
        multiprocessing.current_process().daemon = False  # a daemon may not have children
        _on_this_thread.search_id, _on_this_thread.process = search_id, Process(payload, 1)
    call, returned = _on_this_thread.process.call(*arguments)
    return call, returned
