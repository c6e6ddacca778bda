"""Refuse totals, remarks and stray words, which would otherwise pass for data."""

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
_AMOUNT = r"^(\p{Sc}?)[+-]?\d+(?:[.,]\d{3})*(?:[.,]\d+)? ?(?:([\pL%°]\S*?(?: [a-z.]+?)*)s?)?$"
# Seats, ranks, quarters and dates in parts, as in 12A, 3rd, 1974Q1, 2020 Spring and 9 AM.
_NO_UNIT = r"^\d+([A-Za-z]\d*|st|nd|rd|th| ?([A-Z][a-z]{2,}|[A-Z]\d+|[AP]M))$"
_FEW_VALUES = 10  # so few distinct numbers may be levels, as in 0, 1, 2, "3+"


def refuse_other_rows(grid: Grid, label: str) -> None:
    """Refuse a second header, a row that calls itself a total, or a remark below the table."""
    labels = grid.columns[label]
    headers = pc.equal(labels, label)
    # A class may be called "average", but then it has more rows than the last.
    totals = pc.match_substring_regex(labels, _TOTAL)
    is_lone = totals.true_count == 1 and totals[-1].as_py()
    unlabelled = totals.fill_null(True) if is_lone else labels.is_null()
    for name, cells in grid.columns.items():
        if headers.true_count and cells is not labels:
            headers = pc.and_kleene(headers, pc.equal(pc.utf8_ltrim(cells, "\ufeff"), name))
        if unlabelled.true_count:
            totals = pc.match_substring_regex(cells, _TOTAL)
            # "Average" is a category if a row with a label has it too.
            if totals.true_count and not pc.and_not(totals, unlabelled).true_count:
                raise _not_data(grid, pc.index(totals, True).as_py(), "seems to be a total")
    if len(grid.columns) > 1 and headers.true_count:
        raise _not_data(grid, pc.index(headers, True).as_py(), "repeats the header")
    last = [cells[-1].as_py() for cells in grid.columns.values() if len(cells)]
    if len(last) > 2 and not any(last[1:]) and " " in (last[0] or "") and not labels[-1].is_valid:
        raise _not_data(grid, -1, f"seems to be a remark, {last[0][:40]!r}")


def refuse_totals(frame: pd.DataFrame, label: str, grid: Grid) -> None:
    """Refuse a last row whose numbers are the sums of those above, and whose label is new."""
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
    """A word or a second unit among measurements would turn them all into categories."""
    shapes = pc.replace_substring_regex(cells, _AMOUNT, r"#\1\2")  # 71.5 kg becomes #kg
    usual = shapes.filter(pc.starts_with(shapes, "#")).to_pandas().mode().get(0, "#")
    masks = (pc.match_substring_regex(cells, number_pattern(mark)) for mark in ".,")
    numeric = max(masks, key=lambda m: m.true_count) if usual == "#" else pc.equal(shapes, usual)
    numbers, words = cells.filter(numeric), cells.filter(pc.invert(numeric))
    if len(numbers) < len(words) and not every(cells, rf"^[+-]?[\d.,]*\d$|{_AMOUNT}"):
        return
    if not len(numbers) or not len(words) or every(cells, r"^\d+(\.\d+){2,}$"):
        return  # addresses or versions
    has_few_kinds = len(shapes.filter(pc.invert(numeric)).unique()) <= 3
    rare = len(numbers) >= 9 * len(words) or (has_few_kinds and not every(words, _NO_UNIT))
    is_typo = every(words, r"^[+-]?\d*[.,]\d+$") or (len(words) == 1 and len(numbers) >= 3)
    stray = (rare and len(numbers.unique()) > _FEW_VALUES) or (is_typo and usual == "#")
    if stray and not every(words, r"^[A-Z]+\d"):  # codes, such as 250 and V57
        kind = "numbers" if usual == "#" else f"numbers like {numbers[0].as_py()!r}"
        raise grid.stray(name, pc.invert(numeric).fill_null(False), kind)
    request.note(f"kept as text, since {words[0].as_py()[:40]!r} stands among its numbers", name)


def _not_data(grid: Grid, index: int, problem: str) -> TabsymError:
    return TabsymError(f"{grid.place(index).capitalize()} {problem}. Delete it, as it is not data.")
