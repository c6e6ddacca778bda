"""Numbers as they are written: decimal points or commas, thousands separators, % and units."""

import re
from contextlib import suppress
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

_GAPS = " '\u2019\u00a0\u2009\u202f\uf8f0"  # the last is cp932's reading of a no-break space
_DASHES = "[\u2010-\u2014\u2212\uff0d]"
# Other code pages have these for £, ¥, € and ¢. Any other letter before digits makes a code.
_TWINS = "ŁЈĄҐЂˆўΆ"
_CURRENCY = r"|%|[A-Z]{0,3}\$|USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|Rs\.?|kr\.?"
# A unit has no colon and does not end in two digits, so that 15 Mar 2020 stays a date.
_AMOUNT = (
    rf"(?:(\()|[+-])?(?P<sign>[^\d{_GAPS}]{{0,6}}?)[-+.,({_GAPS}]*\d[\d.,{_GAPS}]*+(?:[eE][+-]?\d+)?+"
    rf"(?:\)|-\B)?[{_GAPS}]*(?P<unit>|\"|/?[^\s!-#&-@][^:]{{0,19}}?(?<!\d\d))(?(1)\)?)"
)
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
        if self.unit == "%" and not some(cells, "[eE]"):
            # Moving the point in the text gives the very float that 0.123 would.
            return _parsed(pc.replace_substring_regex(cells, r"([\d.])$", r"\1e-2"))
        return pc.divide(_parsed(cells), 100.0) if self.unit == "%" else _parsed(cells)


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
    marks = "".join(mark for mark in ".," if every(cells, number_pattern(mark)))
    return Numerals(cells, marks, unit)


def every(cells: pa.Array, pattern: str) -> bool:
    """Whether all cells that are not missing match. The first few settle most columns."""
    matches = (pc.match_substring_regex(part, pattern) for part in (cells[:100], cells[100:]))
    return not any(found.false_count for found in matches)


def some(cells: pa.Array, pattern: str) -> bool:
    return bool(pc.match_substring_regex(cells, pattern).true_count)


def _without_unit(cells: pa.Array) -> tuple[pa.Array, str]:
    """Drop the currency before the numbers and the unit after them, if all but 0 share these."""
    distinct = cells.unique()
    filled = distinct.filter(pc.invert(pc.match_substring_regex(distinct, r"^0([.,]0*)?$")))
    amounts = filled.filter(pc.match_substring_regex(filled, r"\d"))
    if not (first := re.fullmatch(_AMOUNT, amounts[0].as_py() if len(amounts) else "")):
        return cells, ""
    sign, unit, gap = first["sign"], first["unit"], f"[{_GAPS}]*"
    # Which mark beyond ASCII it is must not matter: a wrong guess of the encoding changes it.
    is_code = sign[:1].isalpha() and sign[0] not in _TWINS and not some(amounts, "[.,]")
    is_sign = re.fullmatch(_CURRENCY, sign) or not (sign.isascii() or is_code)
    # Beside other words, or alone, 4WD is a category.
    is_level = re.search("[A-Za-z]", unit) and not 1 < len(amounts) == len(filled)
    spelt = rf"^([+(-]?){_any_form(sign)}{gap}(.*\d(?:\)|-\B)?){gap}{_any_form(unit)}(\)?)$"
    if not is_sign or is_level or not every(amounts, spelt):
        return cells, ""
    return pc.replace_substring_regex(cells, spelt, r"\1\2\3"), sign + unit


def _any_form(unit: str) -> str:
    """A pattern for the unit in any case, in the singular or the plural, with a point or none."""
    pattern = re.sub(r"(?i)(?<=[a-z]{2})e?s?\b(\\\.)?", r"e?s?\\.?", re.escape(unit))
    return pattern if re.fullmatch("(?i).|m..?", unit) else f"(?i:{pattern})"  # mW is not MW
