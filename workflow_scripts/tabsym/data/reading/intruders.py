"""What does not belong in a table, yet would pass for data: totals, remarks and stray words."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabsym.data.reading.grid import Grid
from tabsym.data.reading.numerals import every, number_pattern
from tabsym.data.reading.request import Request
from tabsym.errors import TabsymError

_TOTAL = (
    r"^(?i:(grand |sub-?)?totals?|sum|summe|gesamt|totale|totaal|somme|suma|average|mean|"
    r"итого|合计|合計):?$"
)
_FEW_VALUES = 10  # so few distinct numbers may be levels, as in 0, 1, 2, "3+"


def refuse_other_rows(grid: Grid, label: str) -> None:
    """A second header, a row that calls itself a total, or a remark below the table."""
    labels = grid.columns[label]
    if len(labels) == 0:
        return
    headers = pc.equal(labels, label)
    # A class may be called "average", but then it has more rows than the last.
    totals = pc.match_substring_regex(labels, _TOTAL)
    is_lone = totals.true_count == 1 and totals[-1].as_py()
    unlabelled = totals.fill_null(True) if is_lone else labels.is_null()
    for name, cells in grid.columns.items():
        if headers.true_count and cells is not labels:
            same = pc.equal(pc.utf8_ltrim(cells, "\ufeff"), name)
            headers = pc.and_kleene(headers, same)
        if unlabelled.true_count:
            totals = pc.match_substring_regex(cells, _TOTAL)
            # "Average" is a category if a row with a label has it too.
            if totals.true_count and not pc.and_not(totals, unlabelled).true_count:
                raise _not_data(grid, pc.index(totals, True).as_py(), "seems to be a total")
    if len(grid.columns) > 1 and headers.true_count:
        raise _not_data(grid, pc.index(headers, True).as_py(), "repeats the header")
    last = [cells[-1].as_py() for cells in grid.columns.values()]
    if len(last) > 2 and not any(last[1:]) and " " in (last[0] or "") and not labels[-1].is_valid:
        raise _not_data(grid, -1, f"seems to be a remark, {last[0][:40]!r}")


def refuse_totals(frame: pd.DataFrame, label: str, grid: Grid) -> None:
    """A last row with no class of its own, in which each number is the sum of those above."""
    if len(frame) < 4 or (frame[label].iloc[:-1] == frame[label].iloc[-1]).any():
        return
    numbers = frame.select_dtypes("number", exclude="timedelta").to_numpy(np.float64)
    shown = np.isfinite(numbers[-1]) & (numbers[-1] != 0)
    with np.errstate(all="ignore"):
        sums = np.nansum(numbers[:-1, shown], axis=0)
        add_up = shown.any() and np.allclose(sums, numbers[-1, shown], rtol=1e-6, atol=0)
    if add_up and (shown.sum() > 1 or pd.isna(frame[label].iloc[-1])):
        raise _not_data(grid, -1, "seems to be a total")


def refuse_stray_words(name: str, cells: pa.Array, grid: Grid, request: Request) -> None:
    """A word among measurements would turn them all into categories."""
    masks = (pc.match_substring_regex(cells, number_pattern(mark)) for mark in ".,")
    numeric = max(masks, key=lambda mask: mask.true_count)
    numbers, words = cells.filter(numeric), cells.filter(pc.invert(numeric))
    if len(numbers) < len(words) and not every(cells, r"^[+-]?[\d.,]*\d$"):
        return
    if len(numbers) == 0 or every(cells, r"^\d+(\.\d+){2,}$"):
        return  # addresses or versions
    measured = len(numbers.unique()) > _FEW_VALUES
    rare = len(words.unique()) <= 3 or len(numbers) >= 9 * len(words)
    two_marks = every(words, r"^[+-]?\d*[.,]\d+$")
    stray = (measured and rare) or two_marks or (len(words) == 1 and len(numbers) >= 3)
    if stray and not every(words, r"^[A-Z]+\d"):  # codes, such as 250 and V57
        raise grid.stray(name, pc.invert(numeric).fill_null(False), "numbers")
    request.note(f"kept as text, since {words[0].as_py()[:40]!r} stands among its numbers", name)


def _not_data(grid: Grid, index: int, problem: str) -> TabsymError:
    return TabsymError(f"{grid.place(index).capitalize()} {problem}. Delete it, as it is not data.")
