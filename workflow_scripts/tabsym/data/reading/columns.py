"""Columns of text become numbers, flags or text."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabsym.data.reading import missing
from tabsym.data.reading.grid import Grid
from tabsym.data.reading.intruders import refuse_other_rows, refuse_stray_words, refuse_totals
from tabsym.data.reading.numerals import Numerals, as_numerals, every, some
from tabsym.data.reading.request import Request, quoted
from tabsym.errors import TabsymError


def typed_frame(grid: Grid, request: Request) -> pd.DataFrame:
    label = request.find_target(list(grid.columns))
    refuse_other_rows(grid, label)
    gaps = {name: missing.spellings_among_numbers(cells) for name, cells in grid.columns.items()}
    numerals = {
        name: as_numerals(missing.without(cells, gaps[name]))
        for name, cells in grid.columns.items()
    }
    marks_in_use = {column.marks for column in numerals.values() if len(column.marks) == 1}
    typed = {}
    for name, column in numerals.items():
        spellings, cells = gaps[name], grid.columns[name]
        has_values = column.cells.null_count < len(cells)
        are_codes = _are_codes(column.cells) or (name == label and _would_merge(column))
        if has_values and column.marks and not are_codes:
            typed[name] = _numbers(name, column, marks_in_use, grid, request)
        elif has_values and every(column.cells, "^(?i:true|false)$"):
            flags = pc.equal(pc.ascii_lower(column.cells), "true").to_pandas()
            typed[name] = flags.astype("boolean" if column.cells.null_count else bool)
        else:
            spellings = missing.spellings_among_words(cells, spellings)
            typed[name] = _text(missing.without(cells, spellings))
            if kept := [word for word in gaps[name] if word not in spellings]:
                request.note(f"kept {quoted(kept)} as a category, not as a missing value", name)
            if has_values and column.marks:
                request.note("kept as text, since numbers would lose zeros or digits", name)
            elif has_values:
                refuse_stray_words(name, column.cells, grid, request, is_label=name == label)
            if name == label:
                _note_lookalikes(name, cells, request)
        if spellings:
            request.note(f"read {quoted(spellings)} as missing", name)
    frame = pd.DataFrame(typed)
    refuse_totals(frame, label, grid)
    return frame


def _text(cells: pa.Array) -> pd.Series:
    return (cells.cast(pa.float64()) if cells.null_count == len(cells) else cells).to_pandas()


def _note_lookalikes(name: str, labels: pa.Array, request: Request) -> None:
    classes = pd.Series(labels.drop_null().unique().to_pylist(), dtype=object)
    bare = classes.map(lambda text: text.casefold().rstrip("."))
    if alike := classes[bare.duplicated(keep=False)].tolist():
        request.note(f"kept {quoted(alike)} apart, though they look alike", name)


def _are_codes(cells: pa.Array) -> bool:
    """Digits alone, with a leading zero or more of them than a number would keep."""
    too_long = 16 if cells.null_count else 19
    if not every(cells[:100], r"^\d+$"):
        return False
    length = pc.binary_length(cells)
    padded = pc.and_(pc.starts_with(cells, "0"), pc.greater(length, 1))
    marked = pc.or_(padded, pc.greater_equal(length, too_long))
    return bool(marked.true_count) and every(cells, r"^\d+$")


def _would_merge(labels: Numerals) -> bool:
    """1 and 1.0 are one class, but 1.1 and 1.10 are two."""
    if labels.plain is None:
        return False
    numbers = labels.cells.drop_null().unique().cast(pa.float64())
    fractions = numbers.filter(pc.not_equal(numbers, pc.floor(numbers)))
    return len(fractions.unique()) < len(fractions)


def _numbers(
    name: str, column: Numerals, marks_in_use: set[str], grid: Grid, request: Request
) -> pd.Series:
    mark = (
        column.marks if len(column.marks) == 1 else _decimal_mark(name, column, marks_in_use, grid)
    )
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
    if is_whole or not some(column.cells, "[.,]"):
        return "."
    marked = pc.index(pc.match_substring_regex(column.cells, "[.,]"), True).as_py()
    example = column.cells[marked].as_py()
    if len(marks_in_use) == 1:
        return next(iter(marks_in_use))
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
