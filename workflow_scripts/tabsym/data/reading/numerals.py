"""Numbers as they are written: decimal points or commas, thousands separators, % and currencies."""

import re
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

_GAPS = " '\u2019\u00a0\u2009\u202f\uf8f0"  # the last is cp932's reading of a no-break space
_DASHES = "[\u2010-\u2014\u2212\uff0d]"
# Other code pages have these for £, ¥, € and ¢. Any other letter before digits makes a code.
_TWINS = "ŁЈĄҐЂˆўΆ"
_OTHER_MARK = {".": ",", ",": "."}


def number_pattern(mark: str) -> str:
    other = _OTHER_MARK[mark]
    thousands = rf"[1-9]\d{{0,2}}([{other}{_GAPS}]\d{{3}})+"
    lakhs = rf"[1-9]\d?([{other}]\d\d)+[{other}]\d{{3}}"
    digits = rf"(\d+|{thousands}|{lakhs})([{mark}]\d*)?|[{mark}]\d+"
    return rf"^[+-]?(({digits})([eE][+-]?\d+)?|(?i:inf|infinity))$"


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
            either_mark = pa.types.is_integer(plain.type) or every(cells, number_pattern(","))
            return Numerals(cells, ".," if either_mark else ".", "", plain)
    if every(cells, r"^([12]?\d?\d\.){3}[12]?\d?\d$"):
        return Numerals(cells, "")  # IP addresses
    cells, unit = _without_unit(pc.replace_substring_regex(cells, _DASHES, "-"))
    # Accountants bracket a negative number, and SAP puts the minus last.
    cells = pc.replace_substring_regex(cells, r"^(?:\(([\d.,]+)\)|([\d.,]+)-)$", r"-\1\2")
    return Numerals(
        cells, "".join(mark for mark in ".," if every(cells, number_pattern(mark))), unit
    )


def every(cells: pa.Array, pattern: str) -> bool:
    """Whether all cells that are not missing match. The first few settle most columns."""
    matches = (pc.match_substring_regex(part, pattern) for part in (cells[:100], cells[100:]))
    return not any(found.false_count for found in matches)


def some(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.match_substring_regex(cells, pattern).true_count)


def _without_unit(cells: pa.Array) -> tuple[pa.Array, str]:
    """A unit is %, $ or a short mark beyond ASCII, and every number has the same one.

    Which mark it is must not matter, since a wrong guess of the encoding turns one into another.
    """
    numbers = cells.filter(pc.match_substring_regex(cells, r"\d"))
    unit = re.sub(f"[-+().,0-9{_GAPS}]", "", numbers[0].as_py()) if len(numbers) else ""
    if len(unit) > 6 or (unit.isascii() and unit not in ("%", "$")):
        return cells, ""
    sign = f"[{_GAPS}]*{re.escape(unit)}[{_GAPS}]*"
    are_codes = unit[0].isalpha() and unit[0] not in _TWINS and every(numbers, f"^{sign}[^.,]*$")
    if are_codes or not every(numbers, sign) or (unit == "%" and some(cells, "[eE]")):
        return cells, ""
    return pc.replace_substring_regex(cells, rf"^([+(-]?){sign}|{sign}(\)?)$", r"\1\2"), unit
