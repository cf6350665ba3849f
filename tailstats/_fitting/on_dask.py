"""Sketch a Dask array or series where its parts live, and merge the sketches in order."""

from functools import reduce
from typing import Any

from dask.base import get_scheduler
from dask.delayed import delayed

from tailstats._fitting.sketch import TailSketch
from tailstats._sample.observations import NanPolicy, Tail
from tailstats.workers import wait_for_a_worker

_FAN_IN = 8


def _sketch(
    x: Any, weights: Any, censored: Any, missing: Any, tail: Tail, nan_policy: NanPolicy
) -> TailSketch:
    sketch = TailSketch(tail=tail, nan_policy=nan_policy)
    sketch.update(x, weights=weights, censored=censored, missing=missing)
    return sketch


def _merge(sketches: list[TailSketch]) -> TailSketch:
    return reduce(TailSketch.merge, sketches)


def _parts(name: str, column: Any, x: Any) -> list[Any]:
    if column is None:
        return [None] * x.npartitions
    shape: Any = getattr(column, "shape", ())
    one_column = len(shape) == 1 or (len(shape) == 2 and shape[1] == 1)
    if getattr(column, "npartitions", None) != x.npartitions or not one_column:
        raise ValueError(f"{name} must be a Dask array or series of one column, cut as x is")
    # Optimising would fuse small files, and differently for each column.
    parts = column.to_delayed(optimize_graph=False)
    return list(getattr(parts, "flat", parts))


def sketch_on_workers(
    x: Any, weights: Any, censored: Any, missing: Any, tail: Tail, nan_policy: NanPolicy
) -> TailSketch:
    columns = _parts("x", x, x), _parts("weights", weights, x), _parts("censored", censored, x)
    level = [
        delayed(_sketch)(*part, missing, tail, nan_policy) for part in zip(*columns, strict=True)
    ]
    while len(level) > 1:
        level = [delayed(_merge)(level[i : i + _FAN_IN]) for i in range(0, len(level), _FAN_IN)]
    if hasattr(client := getattr(get_scheduler(), "__self__", None), "nthreads"):
        wait_for_a_worker(client)
    whole: TailSketch = level[0].compute()
    return whole
