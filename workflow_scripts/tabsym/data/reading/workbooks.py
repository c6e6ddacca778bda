"""Excel workbooks, as the text that their cells stand for."""

import datetime
import re
import unicodedata
import warnings
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from typing import Any

from openpyxl import load_workbook
from openpyxl.utils import range_boundaries

from tabsym.data.reading.grid import Grid, Row, gather
from tabsym.data.reading.header import SAMPLE_ROWS, extent, find_header, no_header
from tabsym.data.reading.notes import Notes, listed
from tabsym.errors import TabsymError

# When it streams a sheet, openpyxl reports both of these as empty cells.
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCOMPUTED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(content: bytes, target: str, notes: Notes) -> Grid:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # styles that it does not know
            book = load_workbook(BytesIO(content), read_only=True, data_only=True)
            sheet = _the_sheet(book.worksheets, target, notes)
            return gather(_whole_rows(sheet, notes), target, None, notes)
    except TabsymError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise TabsymError(
            f"The file is not an xlsx workbook, or it is damaged ({error}). "
            "Open it in a spreadsheet program and save it as xlsx or CSV."
        ) from error


def _the_sheet(sheets: list[Any], target: str, notes: Notes) -> Any:
    samples = {}
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        filled = (cells for _, cells in _rows(sheet) if extent(cells))
        samples[sheet] = list(islice(filled, SAMPLE_ROWS))
    tables = [sheet for sheet, sample in samples.items() if _is_table(sample, target)]
    tables = [sheet for sheet in tables if sheet.sheet_state == "visible"] or tables
    if not tables:
        fullest = max(sheets, key=lambda sheet: sum(map(extent, samples[sheet])))
        if find_header(samples[fullest], target) is None:
            raise no_header(samples[fullest], target)
        return fullest
    if len(tables) > 1:
        raise TabsymError(
            f"The {listed('sheet', [sheet.title for sheet in tables])} each have a column "
            f"{target!r}. Save the one that you mean as a file of its own."
        )
    if sum(map(bool, samples.values())) > 1:
        notes.add(f"Read the sheet {tables[0].title!r}, and no other.")
    return tables[0]


def _is_table(sample: list[list[str]], target: str) -> bool:
    """A sheet that describes the columns names the target too, but below a header of its own."""
    start = find_header(sample, target)
    if start is None or start == len(sample) - 1:
        return False
    width = extent(sample[start])
    return width > 1 and not any(
        all(row[:width]) and extent(row) == width for row in sample[:start]
    )


def _rows(sheet: Any) -> Iterator[Row]:
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_text(value) for value in values]
        yield number, cells[: extent(cells)]


def _whole_rows(sheet: Any, notes: Notes) -> Iterator[Row]:
    """With the value of a cell that is merged downwards repeated in each of its rows."""
    with sheet._get_source() as source:
        xml = source.read()
    if b"</f>" in xml and (formula := _UNCOMPUTED.search(xml)):
        raise TabsymError(
            f"The formula in cell {formula[1].decode()} was never computed. "
            "Open the workbook in a spreadsheet program and save it."
        )
    merges = defaultdict(list)
    for reference in _MERGED.findall(xml):
        left, top, _, bottom = range_boundaries(reference.decode())
        if bottom > top:
            merges[top].append((left - 1, bottom))
            notes.add("Repeated the value of each merged cell in the rows that it spans.")
    del xml
    spanning: list[tuple[int, int, str]] = []
    for number, cells in _rows(sheet):
        spanning = [merge for merge in spanning if number <= merge[1]]
        for column, _, value in spanning if extent(cells) else []:
            cells.extend([""] * (column + 1 - len(cells)))
            cells[column] = value
        spanning += [
            (c, bottom, cells[c]) for c, bottom in merges.get(number, []) if c < len(cells)
        ]
        yield number, cells


def _text(value: object) -> str:
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    if isinstance(value, float):
        # Unlike text, a number such as 1.234 cannot be in thousands, and 1.2340 shows that.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(value))
    return "" if value is None else unicodedata.normalize("NFC", str(value))
