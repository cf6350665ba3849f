"""A file as named columns of numbers and labels, read in batches."""

import csv
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from tailstats._base.types import Floats
from tailstats.files._formats import SOURCES, Source, text_source
from tailstats.files._layout import Reading
from tailstats.files._numbers import NumberReader
from tailstats.files._totals import TotalsGuard

_TRUTHS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


class Batch(NamedTuple):
    """Some rows: numbers with NaN where missing, and labels as names and each row's code."""

    numbers: dict[str, Floats]
    labels: dict[str, tuple[list[str], NDArray[np.int32]]]
    share_read: float

    def column(self, name: str) -> NDArray[Any]:
        """A column's numbers, or else its labels, with None where a label is empty."""
        if name in self.numbers:
            return self.numbers[name]
        names, codes = self.labels[name]
        return np.array([label or None for label in names], object)[codes]


def _listed(names: Sequence[str]) -> str:
    return ", ".join(map(repr, names[:20])) + (", ..." if len(names) > 20 else "")


def _floats(column: pa.Array) -> Floats:
    """View a column as floats. Arrow's own conversion would take longer than reading the file."""
    if column.null_count:
        column = pc.fill_null(column, np.nan)
    return np.asarray(np.frombuffer(column.buffers()[1], float, len(column), 8 * column.offset))


class Table:
    """An open file.

    Attributes
    ----------
    names, numeric : list of str
        All columns, and those that hold numbers.
    notes : list of str
        What was skipped or assumed. Reading the batches may add to it.
    """

    def __init__(self, source: Source, reading: Reading) -> None:
        self._source, self._reading = source, reading
        self.names, self.numeric = source.layout.names, source.layout.numeric
        self.notes = list(source.layout.notes)

    def only_numeric(self, besides: Sequence[str | None] = ()) -> str:
        """Return the one numeric column, other than `besides`."""
        found = [name for name in self.numeric if name not in besides]
        found = [name for name in found if name not in self._source.layout.empty_so_far] or found
        if not found:
            raise ValueError(f"no column of numbers was found among {_listed(self.names)}")
        if len(found) > 1:
            raise ValueError(f"choose a column with --column, from {_listed(found)}")
        return found[0]

    def _numbers(self, name: str, column: pa.Array, reader: NumberReader, flag: bool) -> Floats:
        kind = column.type
        if pa.types.is_string(kind) or pa.types.is_large_string(kind):
            for word, digit in _TRUTHS.items() if flag else ():
                column = pc.replace_substring_regex(column, rf"(?i)^\s*{word}\s*$", digit)
            column = reader.read(column)
            if reader.note and reader.note not in self.notes:
                self.notes.append(reader.note)
        elif pa.types.is_duration(kind):
            return np.asarray(column.to_numpy(zero_copy_only=False) / np.timedelta64(1, "s"))
        elif name not in self.numeric and not (pa.types.is_integer(kind) or flag):
            raise ValueError(f"column {name!r} holds values of type {kind}, not numbers")
        return _floats(
            column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
        )

    def batches(
        self, numbers: Sequence[str], labels: Sequence[str] = (), flags: Sequence[str] = ()
    ) -> Iterator[Batch]:
        """Read these columns. `flags` are numbers that may also read true, false, yes or no."""
        wanted, source = list(dict.fromkeys([*numbers, *flags, *labels])), self._source
        for name in wanted:
            if name not in self.names:
                raise ValueError(f"there is no column {name!r}, only {_listed(self.names)}")
        style = self._reading.decimal, source.decimal_hint, source.delimiter
        readers = {name: NumberReader(name, *style) for name in (*numbers, *flags)}
        totals = TotalsGuard()
        for batch, share in source.batches(wanted):
            if batch.num_rows == 0:
                continue
            found = Batch({}, {}, share)
            for name, reader in readers.items():
                found.numbers[name] = self._numbers(name, batch[name], reader, name in flags)
            for name in numbers:
                totals.see(name, found.numbers[name])
            for name in labels:
                text = pc.utf8_trim_whitespace(pc.fill_null(batch[name].cast(pa.string()), ""))
                coded = text.dictionary_encode()
                found.labels[name] = coded.dictionary.to_pylist(), coded.indices.to_numpy()
            yield found
        totals.check()


@contextmanager
def open_table(path: str | PathLike[str], reading: Reading | None = None) -> Iterator[Table]:
    """Open a file, or standard input for "-". Any `ValueError` raised meanwhile names the file.

    The format goes by the file's suffix, and anything unknown is read as delimited text.
    """
    reading = reading or Reading()
    name, file = "standard input" if path == "-" else str(path), Path(path)
    with ExitStack() as stack:
        if path == "-" or not file.is_file():
            # The head is read twice, which a pipe does not allow.
            stream = sys.stdin.buffer if path == "-" else stack.enter_context(file.open("rb"))
            file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / f"input{file.suffix}"
            with file.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        try:
            yield Table(SOURCES.get(file.suffix.lower(), text_source)(file, reading), reading)
        except UnicodeError as error:
            raise ValueError(
                f"{name}: it is not {reading.encoding} text; pass --encoding, such as cp1252 or "
                "utf-16, or give the file the suffix of its format"
            ) from error
        except (ValueError, OSError, csv.Error, pa.ArrowException) as error:
            hint = "; see --encoding" if "UTF8" in str(error) else ""
            raise ValueError(f"{name}: {error}{hint}") from error
