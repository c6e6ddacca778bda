"""Columns of text become numbers, flags or text."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabsym.data.reading import dates, intruders, missing
from tabsym.data.reading.grid import Grid
from tabsym.data.reading.numerals import Numerals, as_numerals, every, some
from tabsym.data.reading.request import Request, quoted
from tabsym.errors import TabsymError


def typed_frame(grid: Grid, request: Request) -> pd.DataFrame:
    label = request.find_target(list(grid.columns))
    intruders.refuse_other_rows(grid, label)
    gaps = {name: missing.spellings_among_numbers(cells) for name, cells in grid.columns.items()}
    filled = {name: missing.without(cells, gaps[name]) for name, cells in grid.columns.items()}
    numerals = {name: as_numerals(cells) for name, cells in filled.items()}
    if any(map(str.isalpha, numerals[label].unit)):  # "36 months" names a class
        numerals[label] = Numerals(filled[label], "")
    texts = {name: filled[name] for name in filled if not numerals[name].marks and name != label}
    times = dates.read_times(grid._replace(columns=texts), request)
    in_use = {column.marks for column in numerals.values() if len(column.marks) == 1}
    typed = {}
    for name, column in numerals.items():
        spellings, cells = gaps[name], grid.columns[name]
        has_values = column.cells.null_count < len(cells)
        are_codes = _are_codes(column) or (name == label and _would_merge(column.cells))
        if name in times:
            typed[name] = times[name]
        elif has_values and column.marks and not are_codes:
            typed[name] = _numbers(name, column, _decimal_mark(name, column, in_use, grid), request)
        elif has_values and every(column.cells, "^(?i:true|false)$"):
            flags = pc.equal(pc.ascii_lower(column.cells), "true").to_pandas()
            typed[name] = flags.astype("boolean" if column.cells.null_count else bool)
        else:
            spellings = missing.spellings_among_words(cells, spellings)
            words = pc.replace_substring(missing.without(cells, spellings), "\u00a0", " ")
            typed[name] = (words if len(words.drop_null()) else words.cast("double")).to_pandas()
            if kept := [word for word in gaps[name] if word not in spellings]:
                request.note(f"kept {quoted(kept)} as a category, not as a missing value", name)
            if has_values and column.marks:
                request.note("kept as text, since numbers would lose zeros or digits", name)
            elif name == label:
                _note_lookalikes(name, cells, request)
            elif has_values:
                intruders.refuse_stray_words(name, column.cells, grid, request)
        if spellings:
            request.note(f"read {quoted(spellings)} as missing", name)
    frame = pd.DataFrame(typed)
    intruders.refuse_totals(frame, label, grid)
    return frame


def _note_lookalikes(name: str, labels: pa.Array, request: Request) -> None:
    classes = pd.Series(labels.drop_null().unique().to_pylist(), dtype=object)
    if alike := classes[classes.str.casefold().str.rstrip(".").duplicated(keep=False)].tolist():
        request.note(f"kept {quoted(alike)} apart, though they look alike", name)


def _are_codes(column: Numerals) -> bool:
    """Digits with a leading zero, or more of them than a number would keep. Not so "06 months"."""
    pattern = rf"^0\d|\d{{{16 if column.cells.null_count else 19}}}"
    are_digits = len(column.unit) < 2 and not pc.ascii_is_decimal(column.cells).false_count
    return are_digits and some(column.cells, pattern)


def _would_merge(labels: pa.Array) -> bool:
    """1 and 1.0 are one class, but 1.1 and 1.10 are two."""
    fractions = labels.filter(pc.match_substring_regex(labels, r"[.,]0*[1-9]\d*$")).unique()
    return len(pc.ascii_rtrim(fractions, "0").unique()) < len(fractions)


def _numbers(name: str, column: Numerals, mark: str, request: Request) -> pd.Series:
    if mark == ",":
        request.note("read with a comma as the decimal mark", name)
    elif column.plain is None and not every(column.cells, r"^[\w.+-]*$"):
        request.note("dropped thousands separators, or respelt the minus", name)
    if column.unit:
        request.note("read 1% as 0.01" if column.unit == "%" else f"dropped {column.unit!r}", name)
    return column.values(mark).to_pandas()


def _decimal_mark(name: str, column: Numerals, marks_in_use: set[str], grid: Grid) -> str:
    """For a column that reads both ways, as 1,234 and 1.234 do, the other columns decide."""
    is_whole = column.plain is not None and pa.types.is_integer(column.plain.type)
    if len(column.marks) == 1 or is_whole or not some(column.cells, "[.,]"):
        return column.marks[0]
    if len(marks_in_use) == 1:
        return next(iter(marks_in_use))
    marked = pc.index(pc.match_substring_regex(column.cells, "[.,]"), True).as_py()
    example = column.cells[marked].as_py()
    if "." in example:
        if grid.separator == "," or (grid.separator != ";" and not marks_in_use):
            return "."
    elif grid.separator == "," and not marks_in_use and not every(column.cells, ","):
        return "."  # 987 beside "1,234"
    whole = example.replace(",", "").replace(".", "")
    raise TabsymError(
        f"{example!r} in column {name!r}, {grid.place(marked)}, may be {whole} or a fraction, and "
        "no other column settles it. Save the table without thousands separators, with a fourth "
        "decimal, or as Parquet."
    )
