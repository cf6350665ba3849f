"""Find a table in the first rows of a file: its delimiter, its header and its numeric columns."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tailstats.files._numbers import is_missing, is_number

NO_DELIMITER = "\x1f"
_ROWS_EXAMINED = 300
_SPOILT_NUMBER = re.compile(r"^#[A-Z/0]+[!?]|(^|\s)[-+]?\d[\d.,]*(\s|$)")  # #DIV/0!, about 12


@dataclass(frozen=True)
class Reading:
    """Settings for a file that cannot be read without help. None means: work it out.

    Attributes
    ----------
    delimiter : str
    decimal : {".", ","}
    header_row : int
        The line of the header, counted from 1; 0 if there is none.
    sheet : str
    encoding : str
    """

    delimiter: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    sheet: str | None = None
    encoding: str = "utf-8"


class Layout(NamedTuple):
    """Column names, which of them hold numbers, and how many rows come before the data."""

    names: list[str]
    numeric: list[str]
    skip: int
    notes: list[str]
    empty_so_far: Sequence[str] = ()


def _is_blank(row: list[str]) -> bool:
    return not any(cell.strip() for cell in row)


def _usual_width(rows: list[list[str]]) -> tuple[int, float]:
    widths = Counter(len(row) for row in rows if not _is_blank(row))
    width = max(widths, key=lambda w: (widths[w], w), default=0)
    return width, widths[width] / max(widths.total(), 1)


def find_delimiter(lines: list[str], reading: Reading) -> str:
    lines = [line.strip("\r\n") for line in lines[:_ROWS_EXAMINED] if line.strip()]
    for delimiter in "\t;|, ":
        rows = list(csv.reader(lines, delimiter=delimiter))
        width, share = _usual_width(rows)
        if width < 2 or share < 0.5 or (delimiter == " " and not all(map(is_number, rows[-1]))):
            continue
        numbers = [is_number(line) for line in lines]
        if delimiter not in ", " or not all(numbers[len(lines) // 2 :]):
            return delimiter
        # Lines such as 12,5 are either two columns or one number. A header tells which.
        above = rows[: numbers.index(True)]
        if above and len(above[-1]) == width:
            return delimiter
        if not above and share == 1 and delimiter == "," and reading.decimal is None:
            raise ValueError(
                f"{lines[0]!r} could be one number or {width} columns; "
                "pass --decimal comma or --decimal point for one, or --delimiter , for several"
            )
    return NO_DELIMITER


def _numeric_columns(rows: list[list[str]], width: int) -> list[int]:
    full = [row for row in rows[:_ROWS_EXAMINED] if len(row) == width]
    columns = [[row[i] for row in full if not is_missing(row[i])] for i in range(width)]
    return [
        i for i, cells in enumerate(columns) if 2 * sum(map(is_number, cells)) >= max(len(cells), 1)
    ]


def _distinct_names(header: list[str]) -> list[str]:
    names: list[str] = []
    for position, cell in enumerate(header, 1):
        name = cell.strip() or f"column {position}"
        names.append(f"{name} (column {position})" if name in names else name)
    return names


def _first_data_row(rows: list[list[str]], width: int, numeric: list[int]) -> int:
    for start, row in enumerate(rows):
        # A damaged number such as <0.1 is data too, to be refused rather than taken for a name.
        cells = [row[i] for i in numeric if i < len(row) and row[i].strip()]
        if cells and all(re.match(r"[^\w#]{0,2}\d", cell) or is_number(cell) for cell in cells):
            if len(row) == width or is_number(row[0]):
                return start
        elif len(row) == width and any(map(is_number, cells)):
            follows_a_full_row = start > 0 and len(rows[start - 1]) == width
            if follows_a_full_row or any(map(is_missing, row)):
                return start
    return len(rows)


def _is_spoilt_data(row: list[str], below: list[list[str]], numeric: list[int]) -> bool:
    """Whether a row with words where numbers belong is otherwise like the rows below it."""
    if any(_SPOILT_NUMBER.search(row[i]) for i in numeric):
        return True
    labels = [i for i, cell in enumerate(row) if i not in numeric and not is_missing(cell)]
    return any(row[i][0].isdigit() or any(r[i : i + 1] == [row[i]] for r in below) for i in labels)


def _name_count(row: list[str]) -> int:
    """How many distinct names a row holds. A row of units has fewer than the header."""
    return len({cell for cell in row if re.match(r"\s*\w", cell)})


def _find_header(rows: list[list[str]], width: int, numeric: list[int]) -> tuple[int | None, int]:
    """Return the header's row, if there is one, and the row after what precedes the data."""
    start = _first_data_row(rows, width, numeric)
    named = [
        i
        for i, row in enumerate(rows[:start])
        if len(row) == width and not all(is_missing(row[c]) for c in numeric or range(width))
    ]
    if not named:
        return None, start
    if not numeric:
        return named[0], named[0] + 1
    while named[-1] - 1 in named and _is_spoilt_data(rows[named[-1]], rows[start:], numeric):
        named.pop()
    last = named[-1]
    has_units = last - 1 in named and _name_count(rows[last - 1]) > _name_count(rows[last])
    return last - has_units, last + 1


def find_layout(rows: list[list[str]], header_row: int | None) -> Layout:
    """`rows` are the file's first rows, blank ones included."""
    width, _ = _usual_width(rows[header_row or 0 :])
    if width == 0:
        raise ValueError("it holds no data")
    numeric = _numeric_columns(rows[header_row or 0 :], width)
    if header_row is None:
        header, skip = _find_header(rows, width, numeric)
    else:
        header, skip = (header_row - 1 if header_row else None), header_row
    cells = [""] * width if header is None else rows[header]
    if len(cells) != width:
        raise ValueError(f"the header has {len(cells)} cell(s), but the data rows have {width}")
    names, notes = _distinct_names(cells), []
    skipped = [row for row in rows[: skip if header is None else header] if not _is_blank(row)]
    if skipped:
        last = " ".join(skipped[-1]).strip()[:60]
        notes.append(f"{len(skipped)} line(s) above the table were skipped, down to {last!r}.")
    if header is not None and skip > header + 1:
        notes.append(f"The line {' '.join(rows[skip - 1])[:60]!r} is skipped as a row of units.")
    if header is None and header_row is None:
        notes.append("The first row is read as data; if it is a header, pass --header-row.")
    # A column with no values yet may have them later. One with no name is a row number.
    empty = [
        i for i in range(width) if all(is_missing(r[i]) for r in rows[skip:] if len(r) == width)
    ]
    wanted = [i for i in sorted({*numeric, *empty}) if cells[i].strip()] or numeric
    return Layout(names, [names[i] for i in wanted], skip, notes, [names[i] for i in empty])
