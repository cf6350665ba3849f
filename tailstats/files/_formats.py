"""One reader a file format. Each gives its columns' names, and then batches of chosen columns."""

import csv
import io
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineError, CalamineWorkbook

from tailstats.files._layout import Layout, Reading, find_delimiter, find_layout
from tailstats.files._numbers import evident_decimal

Batches: TypeAlias = Iterator[tuple[pa.RecordBatch, float]]
"""Batches, each with the share of the file that has been read so far."""
_HEAD_CHARACTERS = 2**19
_BATCH_ROWS = 2**19
_BLOCK_BYTES = 2**22


@dataclass(frozen=True)
class Source:
    layout: Layout
    batches: Callable[[list[str]], Batches]
    delimiter: str = ""
    decimal_hint: str | None = None


def _text_stream(raw: pa.NativeFile, path: Path) -> pa.NativeFile:
    return pa.input_stream(raw, compression="gzip" if path.suffix.lower() == ".gz" else None)


def _head(path: Path, encoding: str) -> list[str]:
    with pa.OSFile(str(path)) as raw:
        text = io.TextIOWrapper(_text_stream(raw, path), encoding, newline="")
        lines = text.readlines(_HEAD_CHARACTERS)
    if lines and "\0" in lines[0]:
        raise UnicodeError
    return [line.removeprefix("\ufeff") for line in lines[:1]] + lines[1:]


def text_source(path: Path, reading: Reading) -> Source:
    lines = _head(path, reading.encoding)
    delimiter = reading.delimiter or find_delimiter(
        lines[max((reading.header_row or 0) - 1, 0) :], reading
    )
    reader = csv.reader(lines[:2000], delimiter=delimiter)
    rows, line_ends = [], [0]
    for row in reader:
        rows.append(row)
        line_ends.append(reader.line_num)
    layout = find_layout(rows, reading.header_row)
    ragged: list[Any] = []

    def on_ragged(row: Any) -> str:
        if not row.text.replace(delimiter, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    def batches(names: list[str]) -> Batches:
        skip = line_ends[layout.skip]
        options = (
            pa.csv.ReadOptions(
                use_threads=False,
                block_size=_BLOCK_BYTES,
                skip_rows=skip,
                column_names=layout.names,
                encoding=reading.encoding,
            ),
            pa.csv.ParseOptions(
                delimiter=delimiter,
                newlines_in_values=any('"' in line for line in lines),
                invalid_row_handler=on_ragged,
            ),
            pa.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string()), include_columns=names
            ),
        )
        with pa.OSFile(str(path)) as raw:
            try:
                for batch in pa.csv.open_csv(_text_stream(raw, path), *options):
                    yield batch, raw.tell() / raw.size()
            except pa.ArrowInvalid as error:
                if ragged:
                    row = ragged[0]
                    raise ValueError(
                        f"the row {row.text[:60]!r} has {row.actual_columns} cell(s), but the "
                        f"others have {row.expected_columns}; correct it, or see --delimiter"
                    ) from error
                raise

    numeric = [layout.names.index(name) for name in layout.numeric]
    cells = [row[i] for row in rows[layout.skip :][:100] for i in numeric if i < len(row)]
    return Source(layout, batches, delimiter, evident_decimal(cells))


def _cell_text(cell: Any) -> str:
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _sheet_rows(path: Path, sheet: str | None) -> tuple[list[list[Any]], list[str]]:
    try:
        with CalamineWorkbook.from_path(path) as book:
            sheets = book.sheet_names
            if sheet is not None and sheet not in sheets:
                raise ValueError(
                    f"there is no sheet {sheet!r}, only {', '.join(map(repr, sheets))}"
                )
            rows = book.get_sheet_by_name(sheet or sheets[0]).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise ValueError(f"it cannot be read as a workbook: {error}") from error
    note = f"Only the first sheet, {sheets[0]!r}, is read; pass --sheet for another."
    return rows, [note] * (sheet is None and len(sheets) > 1)


def excel_source(path: Path, reading: Reading) -> Source:
    rows, notes = _sheet_rows(path, reading.sheet)
    layout = find_layout([list(map(_cell_text, row)) for row in rows[:2000]], reading.header_row)
    data = [row for row in rows[layout.skip :] if any(cell != "" for cell in row)]

    def column(name: str) -> pa.Array:
        position = layout.names.index(name)
        cells = [row[position] for row in data]
        if all(cell == "" or type(cell) in (int, float) for cell in cells):
            return pa.array([None if cell == "" else cell for cell in cells], pa.float64())
        return pa.array(list(map(_cell_text, cells)), pa.string())

    def batches(names: list[str]) -> Batches:
        yield pa.record_batch({name: column(name) for name in names}), 1.0

    return Source(layout._replace(notes=notes + layout.notes), batches)


def _is_numeric(kind: pa.DataType) -> bool:
    tests = pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_duration
    return any(test(kind) for test in tests)


def parquet_source(path: Path, reading: Reading) -> Source:
    with pa.parquet.ParquetFile(path) as file:
        schema = file.schema_arrow
    index = (schema.pandas_metadata or {}).get("index_columns", [])
    numeric = [f.name for f in schema if _is_numeric(f.type) and f.name not in index]

    def batches(names: list[str]) -> Batches:
        with pa.parquet.ParquetFile(path, buffer_size=_BLOCK_BYTES, pre_buffer=False) as file:
            done = 0
            for batch in file.iter_batches(_BATCH_ROWS, columns=names):
                done += batch.num_rows
                yield batch, done / file.metadata.num_rows

    return Source(Layout(schema.names, numeric, 0, []), batches)


def _npy_columns(path: Path) -> dict[str, Any]:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.dtype.names:
        return {name: array[name] for name in array.dtype.names}
    if array.ndim not in (1, 2) or array.size == 0 or array.size > 10_000 * len(array):
        raise ValueError(f"it must hold one column or rows by columns, not shape {array.shape}")
    return {f"column {i}": column for i, column in enumerate(array.reshape(len(array), -1).T, 1)}


def npy_source(path: Path, reading: Reading) -> Source:
    columns = _npy_columns(path)
    size = len(next(iter(columns.values())))

    def batches(names: list[str]) -> Batches:
        for start in range(0, size, _BATCH_ROWS):
            mapped = _npy_columns(path)  # mapped afresh, so that pages already read are released
            parts = {name: mapped[name][start : start + _BATCH_ROWS] for name in names}
            native = {
                name: part.astype(part.dtype.newbyteorder("=")) for name, part in parts.items()
            }
            yield pa.record_batch(native), min((start + _BATCH_ROWS) / size, 1)

    numeric = [name for name, column in columns.items() if column.dtype.kind in "iufm"]
    return Source(Layout(list(columns), numeric, 0, []), batches)


SOURCES = {
    ".parquet": parquet_source,
    ".pq": parquet_source,
    ".npy": npy_source,
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), excel_source),
}
