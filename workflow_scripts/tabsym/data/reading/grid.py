"""Rows of text, from a delimited file or a sheet, gathered into named columns."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from statistics import mode
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import ArrayLike

from tabsym.data.reading import limits, missing, numerals
from tabsym.data.reading.header import SAMPLE_ROWS, checked_header, extent
from tabsym.data.reading.request import Request, listed, tidy
from tabsym.errors import TabsymError

Row = tuple[int, list[str]]  # its number in the file, and its cells
Columns = tuple[np.ndarray, list[pa.Array]]  # the rows' numbers, and their cells by column
Shortcut = Callable[[int, int], Columns | None]  # from a line on, if all have that many cells
_BATCH_CELLS = 500_000
_TOO_FEW = "Complete it, or delete it if it is a remark. The file may also be cut short."
_TOO_MANY = "Put quotes around any value that contains the separator, or name each column."


class Grid(NamedTuple):
    """Cells are trimmed, and an empty one is null. A sheet has no separator."""

    columns: dict[str, pa.Array]
    row_numbers: np.ndarray
    separator: str | None

    def place(self, index: int) -> str:
        return f"{'line' if self.separator else 'row'} {self.row_numbers[index]}"

    def cell(self, name: str, rows: ArrayLike) -> str:
        """Describe the first filled cell in the marked rows, as in "line 3 has 'forty'"."""
        index = np.argmax(np.logical_and(rows, self.columns[name].is_valid()))
        return f"{self.place(int(index))} has {self.columns[name][index].as_py()[:40]!r}"

    def stray(self, name: str, rows: ArrayLike, kind: str) -> TabsymError:
        return TabsymError(
            f"Column {name!r} holds {kind}, but {self.cell(name, rows)}. Write it like the other "
            f"{kind}, or leave it empty. If the column is text, save it as such in Parquet."
        )


def gather(
    rows: Iterable[Row], separator: str | None, request: Request, shortcut: Shortcut | None = None
) -> Grid:
    unit, empty = "line" if separator else "row", list[int]()
    records = _without_empty(rows, empty)
    if not (head := list(islice(records, SAMPLE_ROWS))):
        raise TabsymError("The file is empty. Export the table again.")
    sample = [cells for _, cells in head]
    if request.header is False:
        header = _by_position(min(max(map(extent, sample)), len(sample[0])), request)
        first, body = head[0][0], head
    else:
        if start := checked_header(sample, request):
            titles = [number for number, _ in head[:start]]
            request.note(f"Skipped {listed(unit, titles)}, above the header.")
        (first, header), body = head[start], head[start + 1 :]
        header = header if separator else header[: extent(header)]  # a sheet's rows are padded
        if _lacks_row_names(header, sample[start + 1 :]):
            header = ["", *header]
    at_once = shortcut(body[0][0], len(header)) if shortcut and body else None
    numbers, columns = at_once or _transpose(chain(body, records), header, separator)
    if gaps := [number for number in empty if len(numbers) and first < number < numbers[-1]]:
        request.note(f"Dropped the empty {listed(unit, gaps)}.")
    columns = [missing.without(pc.utf8_trim_whitespace(cells), [""]) for cells in columns]
    return Grid(_named(header, columns, request), numbers, separator)


def _without_empty(rows: Iterable[Row], empty: list[int]) -> Iterator[Row]:
    """A row of blanks or dashes is a gap or a rule, not a record."""
    for number, cells in rows:
        if any(cell.strip().strip("-") for cell in cells):
            yield number, cells
        else:
            empty.append(number)


def _by_position(width: int, request: Request) -> list[str]:
    """Names for a table that has none. The target becomes one of them."""
    position = int(request.target) if re.fullmatch(r"-?[0-9]{1,9}", request.target) else 0
    if not 0 < abs(position) <= width:
        raise TabsymError(
            f"Without a header the target is a position from 1 to {width}, or -1 for the last "
            f"column, and not {request.target!r}."
        )
    request.target = f"column {position if position > 0 else width + 1 + position}"
    request.note(f"The table has no header. The target is {request.target} of {width}.")
    return [f"column {number}" for number in range(1, width + 1)]


def _lacks_row_names(header: list[str], body: list[list[str]]) -> bool:
    """R starts each row with a name of its own, and leaves that column out of the header."""
    are_names = len({cells[0] for cells in body}) == len(body) > 1
    return are_names and {*map(len, body), mode(map(extent, body))} == {len(header) + 1}


def _transpose(rows: Iterator[Row], header: list[str], separator: str | None) -> Columns:
    width, named = len(header), extent(header)
    numbers, padded, whole = list[int](), [], pa.chunked_array([], pa.large_string())
    while batch := list(islice(rows, 1 + _BATCH_CELLS // width)):
        for number, cells in batch:
            if extent(cells) > width or len(cells) < named:
                raise TabsymError(
                    f"The table has {named} columns, but {'line' if separator else 'row'} {number}"
                    f", which starts with {cells[0][:40]!r}, has {len(cells)}. "
                    + (_TOO_FEW if len(cells) < named else _TOO_MANY)
                )
            if len(cells) > width:
                padded.append(number)
            numbers.append(number)
        flat = [cell for _, row in batch for cell in row[:width] + [""] * (width - len(row))]
        whole = pa.chunked_array([*whole.chunks, flat], whole.type)
        limits.check_size(len(numbers), width, whole.nbytes)
    whole = whole.combine_chunks()
    columns = [whole.take(np.arange(column, len(whole), width)) for column in range(width)]
    if 0 < len(padded) < len(numbers) and numerals.some(columns[-1], r"^\s*$"):
        # Its last value may be missing, and an unquoted separator have shifted the others.
        raise TabsymError(
            f"Line {padded[0]} has more separators than the header and other lines. Delete the "
            f"last, or put quotes around any value that contains {separator!r}."
        )
    return np.array(numbers), columns


def _named(header: list[str], columns: list[pa.Array], request: Request) -> dict[str, pa.Array]:
    """Drop the nameless columns that are empty, or that lead the table and name its rows."""
    kept: dict[int, str] = {}
    for place, (name, cells) in enumerate(zip(map(tidy, header), columns, strict=True)):
        nameless = re.fullmatch(r"|Unnamed: \d+(\.\d+)*", name) and not request.positions([name])
        if nameless and not kept and _is_index(cells):
            request.note(f"Dropped column {place + 1}, which has no name: it is a saved index.")
        elif not nameless or cells.null_count < len(cells):
            kept[place] = name
    return dict(zip(request.distinct([*kept.values()]), (columns[i] for i in kept), strict=True))


def _is_index(cells: pa.Array) -> bool:
    """Whole numbers or text, and hardly a value twice; tables that were stacked repeat a few."""
    has_fractions = numerals.some(cells, r"^[+-]?\d*[.,]\d+$")
    return not has_fractions and not cells.null_count and 4 * len(cells.unique()) > len(cells)
