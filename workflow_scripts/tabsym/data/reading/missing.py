"""The spellings of a missing value. Which of them count depends on the rest of the column."""

import pyarrow as pa
import pyarrow.compute as pc

from tabsym.data.reading.numerals import every

# Among words, case counts: "Na" is sodium and "Nan" is a name.
_AMONG_WORDS = {
    *("?", "NA", "N/A", "n/a", "N.A.", "n.a.", "NaN", "nan", "NAN", "<NA>", "NaT"),
    *("NULL", "null", "(null)", "\\N"),
    *("#N/A", "#NA", "#NV", "#NULL!", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!"),
}
# Among words the others may well be categories, such as a class "None", or "-" beside "+".
AMONG_NUMBERS = {
    *(word.lower() for word in _AMONG_WORDS),
    *("none", "nil", "missing", "unknown", "undefined", "n.d.", "-nan", "0000-00-00"),
    *(".", "..", "\N{EN DASH}", "\N{EM DASH}", "-", "--", "---"),
}
_ANSWERS = "^(YES|NO|TRUE|FALSE|POS|NEG|LOW|MED|HIGH|OK|FAIL|PASS)$"


def spellings_among_numbers(cells: pa.Array) -> list[str]:
    found = cells.filter(pc.is_in(pc.ascii_lower(cells), pa.array(AMONG_NUMBERS, cells.type)))
    return sorted(found.unique().to_pylist())


def spellings_among_words(cells: pa.Array, candidates: list[str]) -> list[str]:
    spellings = [word for word in candidates if word in _AMONG_WORDS]
    words = without(cells, spellings)
    if "NA" in spellings and every(words, "^[A-Z]{2,5}$") and not every(words, _ANSWERS):
        spellings.remove("NA")  # North America, or Namibia
    return spellings


def without(cells: pa.Array, spellings: list[str]) -> pa.Array:
    return pc.if_else(pc.is_in(cells, pa.array(spellings)), None, cells) if spellings else cells
