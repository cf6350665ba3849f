"""Gather the samples that `tailstats fit` was asked for, as sketches once they outgrow memory."""

import glob
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from tqdm import tqdm

from tailstats._fitting.fit import fit
from tailstats._fitting.maxima import fit_maxima
from tailstats._fitting.sketch import TailSketch
from tailstats._report.result import TailFit
from tailstats._sample.dates import read_times
from tailstats._sample.observations import Tail
from tailstats.files import Batch, Reading, Table, open_table

HELD_IN_MEMORY = 10_000_000
MOST_WITHOUT_A_SKETCH = 30_000_000
MOST_SAMPLES = 200


@dataclass(frozen=True)
class Selection:
    """The columns that play each part. No `columns` means the only numeric one, or `every` one."""

    columns: Sequence[str]
    every: bool
    by: str | None
    weights: str | None
    censored: str | None
    missing: Sequence[float]
    time: str | None
    dates: str | None
    covariates: Sequence[str]
    maxima: bool

    @property
    def needs_every_row(self) -> bool:
        return bool(self.time or self.covariates or self.maxima)

    def columns_in(self, table: Table) -> list[str]:
        taken = self.by, self.weights, self.censored, self.time, *self.covariates
        every = [name for name in table.numeric if name not in taken] if self.every else []
        return list(dict.fromkeys(self.columns)) or every or [table.only_numeric(taken)]


@dataclass
class Sample:
    """One column of one group: chunks of its values and of their companions, or their sketch."""

    tail: Tail
    selection: Selection
    chunks: list[dict[Any, Any]] = field(default_factory=list)
    sketch: TailSketch | None = None

    def spill(self) -> None:
        self.sketch = self.sketch or TailSketch(tail=self.tail, nan_policy="omit")
        while self.chunks:
            self.sketch.update(**self.chunks.pop(0))

    def fit(self, options: dict[str, Any]) -> TailFit:
        if self.sketch is not None:
            return self.sketch.fit(**options)
        selection = self.selection
        whole: Any = {key: np.concatenate([c[key] for c in self.chunks]) for key in self.chunks[0]}
        if selection.time:
            day_first = None if selection.dates is None else selection.dates == "day-first"
            seconds = read_times(f"column {selection.time!r}", whole["times"], day_first)
            whole["times"] = (seconds * 1e6).astype("M8[us]")
        if selection.covariates:
            whole["covariates"] = {n: whole.pop(("covariate", n)) for n in selection.covariates}
        fitter = fit_maxima if selection.maxima else fit
        return fitter(**whole, tail=self.tail, nan_policy="omit", **options)


def expand(patterns: Sequence[str]) -> list[str]:
    """Expand any patterns that the shell left, in sorted order."""
    paths = []
    for pattern in patterns:
        if pattern == "-" or Path(pattern).exists():
            paths.append(pattern)
        elif matches := sorted(glob.glob(pattern, recursive=True)):  # noqa: PTH207 (may be absolute)
            paths += matches
        else:
            raise ValueError(f"{pattern}: there is no such file")
    return list(dict.fromkeys(paths))


def _read_ahead(batches: Iterator[Batch]) -> Iterator[Batch]:
    """Read the next batch on another core while this one is used."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, batches, None)
        while (batch := coming.result()) is not None:
            coming = reader.submit(next, batches, None)
            yield batch


def _groups(batch: Batch, by: str | None) -> Iterator[tuple[str | None, Any]]:
    if by is None:
        yield None, slice(None)
        return
    names, codes = batch.labels[by]
    order = np.argsort(codes, kind="stable")
    blank = np.logical_and.reduce([np.isnan(column) for column in batch.numbers.values()])
    for name, rows in zip(names, np.split(order, np.cumsum(np.bincount(codes))[:-1]), strict=True):
        if name or not blank[rows].all():
            yield name or "(no label)", rows


class Collector:
    """Samples by name, and notes on how the files were read."""

    def __init__(self, selection: Selection, tail: Tail) -> None:
        self._selection, self._tail, self._size = selection, tail, 0
        self._columns: list[str] = []
        self.samples: dict[str, Sample] = {}
        self.notes: list[str] = []

    def _add(self, batch: Batch) -> None:
        selection = self._selection
        roles: dict[Any, str | None] = {("covariate", name): name for name in selection.covariates}
        roles |= {
            "weights": selection.weights,
            "censored": selection.censored,
            "times": selection.time,
        }
        companions = {role: batch.column(name) for role, name in roles.items() if name}
        for group, rows in _groups(batch, selection.by):
            extras = {role: companion[rows] for role, companion in companions.items()}
            for column in self._columns:
                name = column if group is None else group
                if group is not None and len(self._columns) > 1:
                    name = f"{column}, {group}"
                values = batch.numbers[column][rows]
                if selection.missing:
                    values = np.where(np.isin(values, selection.missing), np.nan, values)
                chunk = {"x": values, **extras}
                self.samples.setdefault(name, Sample(self._tail, selection)).chunks.append(chunk)
                self._size += chunk["x"].size * len(chunk)
            if len(self.samples) > MOST_SAMPLES:
                raise ValueError(f"more than {MOST_SAMPLES} columns and groups were asked for")
        if selection.needs_every_row and self._size > MOST_WITHOUT_A_SKETCH:
            raise ValueError(
                f"--time, --covariate and --maxima take at most {MOST_WITHOUT_A_SKETCH:,} cells"
            )
        for sample in self.samples.values() if self._sketched else ():
            sample.spill()

    @property
    def _sketched(self) -> bool:
        return self._size > HELD_IN_MEMORY and not self._selection.needs_every_row

    def _read(self, table: Table) -> Iterator[float]:
        selection = self._selection
        self._columns = self._columns or selection.columns_in(table)
        weights, by, censored = (
            [name] if name else [] for name in (selection.weights, selection.by, selection.censored)
        )
        others = [name for name in (selection.time, *selection.covariates) if name]
        numbers = [*self._columns, *weights, *(name for name in others if name in table.numeric)]
        labels = [*by, *(name for name in others if name not in table.numeric)]
        for batch in _read_ahead(table.batches(numbers, labels, censored)):
            self._add(batch)
            yield batch.share_read
        self.notes += [note for note in table.notes if note not in self.notes]

    def read(self, paths: Sequence[str], reading: Reading) -> None:
        """Read the files as consecutive parts of one table."""
        layout = "reading {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
        small = "-" not in paths and sum(Path(path).stat().st_size for path in paths) < 2**24
        with tqdm(total=len(paths), delay=1, leave=False, bar_format=layout, disable=small) as bar:
            for done, path in enumerate(paths):
                with open_table(path, reading) as table:
                    for share in self._read(table):
                        bar.update(done + share - bar.n)
        if not self.samples:
            raise ValueError(f"{paths[0]}: it holds no data")
        if self._sketched:
            self.notes.append("The data were too large to hold, so they were fitted from a sketch.")
