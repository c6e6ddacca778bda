"""Which of a file's first rows names the columns."""

import re
from collections.abc import Sequence
from statistics import mode

from tabsym.data.reading.names import no_such_column, target_positions, tidy
from tabsym.errors import TabsymError

SAMPLE_ROWS = 200
_NUMBER = re.compile(r"[+-]?[\d.,]*\d([eE][+-]?\d+)?")


def extent(cells: Sequence[str]) -> int:
    """How many cells there are, up to the last filled one."""
    count = len(cells)
    while count and not cells[count - 1].strip():
        count -= 1
    return count


def find_header(sample: Sequence[Sequence[str]], target: str) -> int | None:
    """The widest row that holds the target's name as a name, and not as a title or a value."""
    places = {
        i: found[0] for i, row in enumerate(sample) if (found := target_positions(row, target))
    }
    candidates = sorted(places, key=lambda i: -extent(sample[i]))
    for index in candidates:
        row, column = sample[index], places[index]
        # A class may share its column's name, wavelengths may name columns, and a row of
        # remarks may be as wide as the table. Any two of these together mean a row of data.
        recurs = any(places[i] == column and sample[i] != row for i in places if i != index)
        below_another = any(extent(above) >= max(2, extent(row) - 1) for above in sample[:index])
        is_title = extent(row) == 1 and any(extent(other) > 1 for other in sample)
        if recurs + _holds_numbers(row) + below_another < 2 and not is_title:
            return index
    return None


def no_header(sample: Sequence[Sequence[str]], target: str) -> TabsymError:
    """The error for a sample in which `find_header` finds nothing."""
    if not sample:
        return TabsymError("The file is empty. Export the table again.")
    width = mode(map(extent, sample))
    first = next(row for row in sample if extent(row) >= width)
    numbers = sum(bool(_NUMBER.fullmatch(tidy(cell))) for cell in first)
    if target_positions(first, target) or (_holds_numbers(first) and 2 * numbers >= width):
        return TabsymError(
            f"The table seems to have no header with {target!r} in it. "
            "Add a first line that names the columns."
        )
    return no_such_column(first, target)


def _holds_numbers(row: Sequence[str]) -> bool:
    """Other than the 0, 1, 2, ... with which pandas names columns."""
    numbers = [cell.strip() for cell in row if _NUMBER.fullmatch(cell.strip())]
    return len(numbers) == 1 or numbers != [str(n) for n in range(len(numbers))]
