"""Read numbers as people write them, and refuse to guess where they could mean two things."""

import re
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "<na>")
_CURRENCY = r"^([+-]?)[$€£¥] ?| ?[$€£¥]$"
_SPACERS = " '’\u00a0\u202f"


def _pattern(decimal: str) -> str:
    marks = _SPACERS + ("," if decimal == "." else ".")
    whole = rf"(\d+|[1-9]\d{{0,2}}([{marks}]\d{{3}})+)"
    return rf"(?i)^[+-]?(({whole}([{decimal}]\d*)?|[{decimal}]\d+)(e[+-]?\d+)?|inf|infinity)$"


_PATTERNS = {decimal: _pattern(decimal) for decimal in ".,"}
_NAMES = {".": "point", ",": "comma"}


def _bare(cell: str) -> str:
    return re.sub(_CURRENCY, r"\1", cell.strip().replace("−", "-"))


def _marks(cell: str) -> set[str]:
    """The decimal marks under which the cell is a number."""
    bare = _bare(cell)
    return {decimal for decimal, pattern in _PATTERNS.items() if re.match(pattern, bare)}


def is_number(cell: str) -> bool:
    return bool(_marks(cell))


def is_missing(cell: str) -> bool:
    return cell.strip().lower() in MISSING


def evident_decimal(cells: list[str]) -> str | None:
    """The decimal mark, if some of the cells allow only one and none allows only the other."""
    found = {marks.pop() for cell in cells if len(marks := _marks(cell)) == 1}
    return found.pop() if len(found) == 1 else None


class NumberReader:
    """Converts one column of text, batch by batch, under one convention."""

    def __init__(self, name: str, decimal: str | None, hint: str | None, delimiter: str) -> None:
        self._name, self._hint, self._delimiter = name, hint, delimiter
        self.decimal, self.note = decimal, ""
        self._rows = 0

    def _settle(self, cells: pa.Array) -> None:
        """Choose the decimal mark, from the first cells that hold a point or a comma."""
        marked = pc.filter(cells, pc.match_substring_regex(cells, r"\d[.,]|[.,]\d"))
        if len(marked) == 0:
            return
        sample: list[str] = marked[:5000].to_pylist()
        clear = next((marks for cell in sample if len(marks := _marks(cell)) == 1), None)
        example = next((cell for cell in sample if is_number(cell)), None)
        # Fixed decimals mark every cell, while thousands mark only the large ones.
        all_marked = len(marked) == len(cells) - cells.null_count
        if clear or example is None:
            self.decimal = clear.pop() if clear else "."
        elif self._hint:
            self.decimal = self._hint
        elif "." in example and all_marked and self._delimiter != ";":
            self.decimal = "."
            self.note = f"{example} is read with a decimal point; if not, pass --decimal comma."
        elif "," in example and not all_marked and self._delimiter == "," and len(sample) > 9:
            self.decimal = "."
            self.note = f"{example} is read as thousands; if not, pass --decimal comma."
        else:
            raise ValueError(
                f"in column {self._name!r}, {example!r} could hold a decimal mark or a thousands "
                "separator; pass --decimal point or --decimal comma"
            )
        if self.decimal == ",":
            self.note = f"Column {self._name!r} is read with decimal commas."

    def _parse(self, cells: pa.Array) -> pa.Array:
        cells = pc.replace_substring(cells, "−", "-")
        cells = pc.replace_substring_regex(cells, _CURRENCY, r"\1")
        decimal = self.decimal or "."
        valid = pc.fill_null(pc.match_substring_regex(cells, _PATTERNS[decimal]), True)
        if (row := pc.index(valid, False).as_py()) >= 0:
            cell = cells[row].as_py()
            problem = f"is not a number with a decimal {_NAMES[decimal]} (see --decimal)"
            if not is_number(cell):
                problem = (
                    "is not a number; correct or empty it, or if it is the header pass --header-row"
                )
            place = f"in column {self._name!r}, data row {self._rows + row + 1:,}"
            raise ValueError(f"{place}, {cell[:60]!r} {problem}")
        cells = pc.replace_substring_regex(cells, f"[{_SPACERS}{'.,'.replace(decimal, '')}]", "")
        return pc.cast(pc.replace_substring(cells, ",", "."), pa.float64())

    def _convert(self, cells: pa.Array) -> pa.Array:
        with suppress(pa.ArrowInvalid):  # clean columns need nothing more
            if self.decimal == "." or pc.all(pc.ascii_is_decimal(cells)).as_py():
                return pc.cast(cells, pa.float64())
        cells = pc.utf8_trim_whitespace(cells)
        missing = pc.is_in(pc.utf8_lower(cells), pa.array(MISSING, cells.type))
        cells = pc.if_else(missing, pa.scalar(None, cells.type), cells)
        if self.decimal is None:
            self._settle(cells)
        if self.decimal != ",":
            with suppress(pa.ArrowInvalid):
                return pc.cast(cells, pa.float64())
        return self._parse(cells)

    def read(self, cells: pa.Array) -> pa.Array:
        """Return the cells as floats, with null for those that are missing."""
        numbers = self._convert(cells)
        self._rows += len(cells)
        return numbers
