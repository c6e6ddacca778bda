"""Numbers as they are written: decimal points or commas, thousands separators, % and currencies."""

from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

_GAPS = " '\u2019\u00a0\u2009\u202f"
_UNIT = "[%$€£¥₹]"
_EXPONENT = r"([eE][+-]?\d+)?"
_INFINITY = "(?i:inf|infinity)"
_OTHER_MARK = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    other = _OTHER_MARK[mark]
    whole = (
        rf"\d+|[1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+|[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}}"
    )
    return rf"^[+-]?((({whole})([{mark}]\d*)?|[{mark}]\d+){_EXPONENT}|{_INFINITY})$"


class Numerals(NamedTuple):
    """A column's cells without their unit, and the decimal marks under which all are numbers."""

    cells: pa.Array
    marks: str
    unit: str = ""
    plain: pa.Array | None = None  # their values, if they are written as a program writes them

    def values(self, mark: str) -> pa.Array:
        """Whole numbers as int64 if none is missing, anything else as float64."""
        if self.plain is not None and mark == ".":
            return self.plain
        cells = pc.replace_substring_regex(self.cells, f"[{_OTHER_MARK[mark]}{_GAPS}]", "")
        cells = pc.replace_substring(cells, ",", ".")
        if self.unit == "%":
            # Moving the point in the text gives the very float that 0.123 would.
            cells = pc.replace_substring_regex(cells, r"([\d.])$", r"\1e-2")
        return _parsed(cells)


def _parsed(cells: pa.Array) -> pa.Array:
    if not cells.null_count and every(cells, r"^[+-]?\d{1,18}$"):
        return pc.ascii_ltrim(cells, "+").cast(pa.int64())
    return cells.cast(pa.float64())


def as_numerals(cells: pa.Array) -> Numerals:
    with suppress(pa.ArrowInvalid):
        if not pc.is_nan(plain := _parsed(cells)).true_count:
            is_whole = pa.types.is_integer(plain.type)
            return Numerals(
                cells, ".," if is_whole or every(cells, _pattern(",")) else ".", "", plain
            )
    if every(cells, r"^([12]?\d?\d\.){3}[12]?\d?\d$"):
        return Numerals(cells, "")  # IP addresses
    cells = pc.replace_substring(cells, "\u2212", "-")
    cells, unit = _without_unit(cells)
    # Accountants bracket a negative number, and SAP puts the minus last.
    cells = pc.replace_substring_regex(cells, r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$", r"-\1\2")
    return Numerals(cells, "".join(mark for mark in ".," if every(cells, _pattern(mark))), unit)


def are_numbers(cells: pa.Array, mark: str) -> pa.Array:
    return pc.match_substring_regex(cells, _pattern(mark))


def every(cells: pa.Array, pattern: str) -> bool:
    """Whether all cells that are not missing match. The first few settle most columns."""
    matches = (pc.match_substring_regex(part, pattern) for part in (cells[:100], cells[100:]))
    return not any(found.false_count for found in matches)


def some(cells: pa.Array, pattern: str) -> bool:
    return any(
        pc.match_substring_regex(part, pattern).true_count for part in (cells[:100], cells[100:])
    )


def _without_unit(cells: pa.Array) -> tuple[pa.Array, str]:
    """A unit is taken off only if every number has the same one."""
    found = pc.extract_regex(cells.drop_null(), f"(?P<unit>{_UNIT})")
    units = pc.struct_field(found, "unit").unique().to_pylist()
    with_unit = len(found) - found.null_count
    known = [unit for unit in units if unit]
    numbers = pc.sum(pc.match_substring_regex(cells, r"\d"), min_count=0).as_py()
    if len(known) != 1 or with_unit < numbers or (known == ["%"] and not every(cells, "^[^eE]*$")):
        return cells, ""
    sign = f"[{_GAPS}]*[{known[0]}][{_GAPS}]*"
    bare = pc.replace_substring_regex(cells, rf"^([+(-]?){sign}|{sign}(\)?)$", r"\1\2")
    return bare, known[0]
