"""Read recorded sources from a file, in wide or long format."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from tailstats._base.types import Floats
from tailstats.files._layout import Reading
from tailstats.files._table import Table, open_table

__all__ = ["read_sources"]

MOST_CELLS = 50_000_000
MOST_SOURCES = 1_000


def _load(table: Table, numbers: Sequence[str], labels: Sequence[str]) -> pd.DataFrame:
    parts, cells = [], 0
    for batch in table.batches(numbers, labels):
        text = {
            name: np.array(names, object)[codes] for name, (names, codes) in batch.labels.items()
        }
        parts.append(pd.DataFrame({**batch.numbers, **text}))
        if (cells := cells + parts[-1].size) > MOST_CELLS:
            raise ValueError(f"a replay holds at most {MOST_CELLS:,} cells; use part of the file")
    if not parts:
        raise ValueError("it holds no data")
    frame = pd.concat(parts, ignore_index=True)
    return frame[frame.replace("", np.nan).notna().any(axis=1)]


def _source_column(table: Table, time: str | None) -> str:
    """Find the column of source names in a table with only one column of numbers."""
    labels = [name for name in table.names if name not in (*table.numeric, time)]
    frame = _load(table, [], labels) if labels else pd.DataFrame()
    found = [name for name in labels if 1 < frame[name].nunique() < len(frame) ** 0.5]
    if len(found) != 1:
        raise ValueError(
            "a replay needs a column of numbers for each source, or --by for a column of names"
        )
    table.notes.append(f"The sources are the groups of column {found[0]!r}.")
    return found[0]


def _times(frame: pd.DataFrame, time: str) -> "pd.Series[float] | pd.Series[pd.Timestamp]":
    if frame[time].dtype.kind == "f":
        times = frame[time]
    else:
        times = pd.to_datetime(frame[time], format="ISO8601", utc=True, errors="coerce")
    if times.isna().any():
        bad = frame[time][times.isna()].iloc[0]
        raise ValueError(f"in column {time!r}, {bad!r} is not a number or an ISO 8601 time")
    return times


def _long(frame: pd.DataFrame, column: str, by: str, time: str | None) -> pd.DataFrame:
    frame = frame.assign(**{by: frame[by].replace("", "(no label)")})
    if frame[by].nunique() > MOST_SOURCES:
        raise ValueError(f"column {by!r} names more than {MOST_SOURCES:,} sources")
    steps = frame.groupby(by).cumcount() if time is None else _times(frame, time)
    series = frame[column].set_axis(pd.MultiIndex.from_arrays([steps, frame[by]]))
    if series.index.has_duplicates:
        step, source = series.index[series.index.duplicated()][0]
        raise ValueError(f"source {source!r} has two values at {step}")
    if steps.nunique() * frame[by].nunique() > MOST_CELLS:
        raise ValueError(f"aligned in time, the sources need more than {MOST_CELLS:,} cells")
    return series.unstack().reindex(columns=frame[by].unique())


def _counters(wide: pd.DataFrame) -> list[str]:
    """The columns that look like a row number or a clock."""
    rising = (name for name in wide.columns if (np.diff(wide[name].dropna()) > 0).all())
    return list(rising) if len(wide) > 10 else []


def read_sources(
    path: str,
    reading: Reading | None = None,
    columns: Sequence[str] = (),
    by: str | None = None,
    time: str | None = None,
) -> tuple[dict[str, Floats], list[str]]:
    """Return each source's series, and notes on how the file was read."""
    with open_table(path, reading) as table:
        numbers = list(columns) or [name for name in table.numeric if name not in (by, time)]
        if by is None and len(numbers) == 1:
            by = _source_column(table, time)
        if by is not None and len(numbers) != 1:
            table.only_numeric([by, time])
            raise ValueError("with --by, give one --column")
        clock = [] if time is None else [time]
        if time in table.numeric:
            frame = _load(table, numbers + clock, [by] if by else [])
        else:
            frame = _load(table, numbers or [table.only_numeric()], clock + ([by] if by else []))
        if by is not None:
            wide = _long(frame, numbers[0], by, time)
            if time is None:
                table.notes.append("Sources are aligned by position; --time aligns them in time.")
        else:
            wide = frame[numbers]
            if time is not None:
                wide = wide.iloc[np.argsort(_times(frame, time), kind="stable")]
            for name in [] if columns else _counters(wide):
                table.notes.append(f"Column {name!r} only rises or is empty: it is not a source.")
                wide = wide.drop(columns=name)
        if missing := int(wide.isna().sum().sum()):
            table.notes.append(f"{missing:,} cell(s) are empty: a probe there gives no reward.")
    return {str(name): wide[name].to_numpy(float) for name in wide}, table.notes
