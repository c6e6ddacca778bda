"""Find the header among a file's first rows."""

import re
from collections.abc import Sequence
from statistics import mode

from tabsym.data.reading.missing import AMONG_NUMBERS
from tabsym.data.reading.request import Request
from tabsym.errors import TabsymError

SAMPLE_ROWS = 200
Sample = Sequence[Sequence[str]]
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?")


def extent(cells: Sequence[str]) -> int:
    """How many cells there are, up to the last filled one."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def find_header(sample: Sample, request: Request) -> int | None:
    """The widest row that holds the target's name as a name, and not as a title or a value."""
    places = {i: found[0] for i, row in enumerate(sample) if (found := request.positions(row))}
    for index in sorted(places, key=lambda i: -extent(sample[i])):
        row, column = sample[index], places[index]
        # A class may share its column's name, wavelengths may name columns, and a row of
        # remarks may be as wide as the table. Any two of these together mean a row of data.
        recurs = any(places[i] == column and sample[i] != row for i in places if i != index)
        below_another = any(extent(above) >= max(2, extent(row) - 1) for above in sample[:index])
        is_title = extent(row) == 1 and any(extent(other) > 1 for other in sample)
        if (request.header or recurs + _holds_numbers(row) + below_another < 2) and not is_title:
            return index
    return None


def checked_header(sample: Sample, request: Request) -> int:
    """Return the header's index. Without header=True, refuse a row that looks like a record."""
    found, width = find_header(sample, request), mode(map(extent, sample))
    start = [extent(row) >= width for row in sample].index(True) if found is None else found
    like, unlike = _likeness(sample[start], sample[start + 1 :])
    is_value = found is None and request.positions(sample[start])
    if not request.header and (like > unlike or is_value):
        verdict = "has" if like > 1 + 4 * unlike else "may have"
        raise TabsymError(
            f"The table {verdict} no header: its first row is like a record. Give header=False "
            "(--no-header) and the target's position, from 1, or -1 for the last column. If that "
            "row does name the columns, give header=True (--header)."
        )
    if found is None:
        request.find_target(sample[start])
    return start


def _likeness(row: Sequence[str], below: Sample) -> tuple[int, int]:
    """How many of the row's cells are like their column, and how many unlike it."""
    like, unlike, is_numbered = 0, 0, not _holds_numbers(row)
    for place, cell in enumerate(map(str.strip, row)):
        column = [other[place].strip() for other in below if place < len(other) and other != row]
        column = [value for value in column if value and value.lower() not in AMONG_NUMBERS]
        if not column or not cell or cell.lower() in AMONG_NUMBERS:
            continue
        if not all(map(_NUMBER.fullmatch, column)):
            fits = cell in column
            like, unlike = like + fits, unlike + (not fits and 2 * len(set(column)) <= len(column))
        elif not _NUMBER.fullmatch(cell):
            return 0, 1  # a word above numbers
        elif not is_numbered:
            value, *values = map(_roughly, [cell, *column])
            fits = 2 * min(values) - max(values) <= value <= 2 * max(values) - min(values)
            like, unlike = like + fits, unlike + (not fits)
    return like, unlike


def _roughly(number: str) -> float:
    """The last point or comma is taken for the decimal mark."""
    return float(re.sub(r"[.,](?=.*[.,])", "", number).replace(",", "."))


def _holds_numbers(row: Sequence[str]) -> bool:
    """Whether the row has numbers other than 0, 1, 2, ..., pandas' default column names."""
    numbers = [cell.strip() for cell in row if _NUMBER.fullmatch(cell.strip())]
    return len(numbers) == 1 or numbers != [str(n) for n in range(len(numbers))]
