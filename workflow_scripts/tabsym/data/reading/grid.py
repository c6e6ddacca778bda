"""Rows of text, from a delimited file or a sheet, gathered into named columns."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from tabsym.data.reading.header import SAMPLE_ROWS, extent, find_header, no_header
from tabsym.data.reading.limits import check_bytes, check_shape
from tabsym.data.reading.missing import says_nothing
from tabsym.data.reading.names import distinct_names, target_positions, tidy
from tabsym.data.reading.notes import Notes, listed
from tabsym.errors import TabsymError

Row = tuple[int, list[str]]  # its number in the file, and its cells
_BATCH_CELLS = 500_000
_UNNAMED = re.compile(r"|Unnamed: \d+(\.\d+)*")


@dataclass(frozen=True)
class Grid:
    """Cells are trimmed, and an empty one is null. A sheet has no separator."""

    columns: dict[str, pa.Array]
    row_numbers: list[int]
    separator: str | None

    def place(self, index: int) -> str:
        return f"{_unit(self.separator)} {self.row_numbers[index]}"


def gather(rows: Iterable[Row], target: str, separator: str | None, notes: Notes) -> Grid:
    unit = _unit(separator)
    empty: list[int] = []
    filled = _without_empty(rows, empty)
    sample = list(islice(filled, SAMPLE_ROWS))
    start = find_header([cells for _, cells in sample], target)
    if start is None:
        raise no_header([cells for _, cells in sample], target)
    if start:
        titles = [number for number, _ in sample[:start]]
        notes.add(f"Skipped {listed(unit, titles)}, above the header.")
    (first, header), body = sample[start], sample[start + 1 :]
    if separator and _lacks_row_names(header, [cells for _, cells in body]):
        header = ["", *header]
    numbers, columns = _transpose(chain(body, filled), header, separator)
    if gaps := [number for number in empty if numbers and first < number < numbers[-1]]:
        notes.add(f"Dropped the empty {listed(unit, gaps)}.")
    kept = _without_fillers([tidy(name) for name in header], columns, target, notes)
    names = distinct_names([name for name, _ in kept], target, notes)
    return Grid(dict(zip(names, (cells for _, cells in kept), strict=True)), numbers, separator)


def _unit(separator: str | None) -> str:
    return "line" if separator else "row"


def _without_empty(rows: Iterable[Row], empty: list[int]) -> Iterator[Row]:
    for number, cells in rows:
        if says_nothing(cells):
            empty.append(number)
        else:
            yield number, cells


def _lacks_row_names(header: list[str], body: list[list[str]]) -> bool:
    """R starts each row with a name of its own, and leaves that column out of the header."""
    return (
        len({cells[0] for cells in body}) == len(body) > 1
        and {len(cells) for cells in body} == {len(header) + 1}
        and mode(map(extent, body)) == len(header) + 1
    )


def _transpose(
    rows: Iterable[Row], header: list[str], separator: str | None
) -> tuple[list[int], list[pa.Array]]:
    width, named = len(header), extent(header)
    numbers, batches, batch, padded = [], [], [], []
    characters = 0  # a workbook stores a repeated text once
    for number, cells in rows:
        characters += sum(map(len, cells))
        check_bytes(characters)
        if extent(cells) > width or (separator and len(cells) < named):
            raise _ragged(number, cells, named, separator)
        if len(cells) > width:
            padded.append(number)
        numbers.append(number)
        batch += cells[:width] + [""] * (width - len(cells))
        if len(batch) >= _BATCH_CELLS:
            check_shape(len(numbers), width)
            batches.append(_trimmed(batch))
            batch = []
    check_shape(len(numbers), width)
    flat = pa.concat_arrays([*batches, _trimmed(batch)])
    columns = [flat.take(np.arange(column, len(flat), width)) for column in range(width)]
    if 0 < len(padded) < len(numbers) and columns[-1].null_count:
        # Its last value may be missing, and an unquoted separator have shifted the others.
        raise TabsymError(
            f"Line {padded[0]} has more separators than the header and other lines. Delete the "
            f"last, or put quotes around any value that contains {separator!r}."
        )
    return numbers, columns


def _ragged(number: int, cells: list[str], named: int, separator: str | None) -> TabsymError:
    if len(cells) < named:
        remedy = "Complete it, or delete it if it is a remark. The file may also be cut short."
    elif separator:
        remedy = f"Put quotes around any value that contains {separator!r}."
    else:
        remedy = "Name that column, or clear it."
    return TabsymError(
        f"The header names {named} columns, but {_unit(separator)} {number}, which starts with "
        f"{cells[0][:40]!r}, has {len(cells)}. {remedy}"
    )


def _trimmed(cells: list[str]) -> pa.Array:
    trimmed = pc.utf8_trim_whitespace(pa.array(cells, pa.large_string()))
    return pc.if_else(pc.equal(trimmed, ""), None, trimmed)


def _without_fillers(
    names: list[str], columns: list[pa.Array], target: str, notes: Notes
) -> list[tuple[str, pa.Array]]:
    """Without the nameless columns that are empty, or that lead the table and name its rows."""
    kept: list[tuple[str, pa.Array]] = []
    for position, (name, cells) in enumerate(zip(names, columns, strict=True), 1):
        nameless = _UNNAMED.fullmatch(name) and not target_positions([name], target)
        if nameless and cells.null_count == len(cells):
            continue
        if nameless and not kept and _is_index(cells):
            notes.add(f"Dropped column {position}, which has no name: it is a saved index.")
        else:
            kept.append((name, cells))
    return kept


def _is_index(cells: pa.Array) -> bool:
    """Whole numbers or text, and hardly a value twice; tables that were stacked repeat a few."""
    fractions = pc.any(pc.match_substring_regex(cells, r"^[+-]?\d*[.,]\d+$")).as_py()
    return not fractions and not cells.null_count and 4 * len(cells.unique()) > len(cells)
