"""Excel workbooks, as the text that their cells stand for."""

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
from tabsym.data.reading.header import SAMPLE_ROWS, extent, find_header
from tabsym.data.reading.limits import reported_as
from tabsym.data.reading.request import Request, listed
from tabsym.errors import TabsymError

# When it streams a sheet, openpyxl reports both of these as empty cells.
_MERGED = re.compile(rb'<mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')
_UNCOMPUTED = re.compile(
    rb'<c r="([A-Z]+\d+)"(?![^>]*t="str")[^>]*><f[^>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>'
)


def read_workbook(content: bytes, request: Request) -> Grid:
    damage = "The file is not an xlsx workbook, or it is damaged ({}). Save it as xlsx or CSV."
    with reported_as(damage), warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # styles that it does not know
        book = load_workbook(BytesIO(content), read_only=True, data_only=True)
        sheet = _the_sheet(book.worksheets, request)
        return gather(_whole_rows(sheet, request), None, request)


def _the_sheet(sheets: list[Any], request: Request) -> Any:
    samples = {}
    for sheet in sheets:
        sheet.reset_dimensions()  # some programs state them wrongly
        filled = (cells for _, cells in _rows(sheet) if extent(cells))
        samples[sheet] = list(islice(filled, SAMPLE_ROWS))
    tables = [sheet for sheet, sample in samples.items() if _is_table(sample, request)]
    tables = [sheet for sheet in tables if sheet.sheet_state == "visible"] or tables
    if not tables:
        return max(sheets, key=lambda sheet: sum(map(extent, samples[sheet])))
    if len(tables) > 1:
        raise TabsymError(
            f"The {listed('sheet', [sheet.title for sheet in tables])} each have a column "
            f"{request.target!r}. Save the one that you mean as a file of its own."
        )
    if sum(map(bool, samples.values())) > 1:
        request.note(f"Read the sheet {tables[0].title!r}, and no other.")
    return tables[0]


def _is_table(sample: list[list[str]], request: Request) -> bool:
    """A sheet that describes the columns names the target too, but below a header of its own."""
    start = 0 if sample and request.header is False else find_header(sample, request)
    if start is None or start == len(sample) - 1:
        return False
    width = extent(sample[start])
    is_legend = any(all(row[:width]) and extent(row) == width for row in sample[:start])
    return width > 1 and not is_legend


def _rows(sheet: Any) -> Iterator[Row]:
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [_text(value) for value in values]
        yield number, cells[: extent(cells)]


def _whole_rows(sheet: Any, request: Request) -> Iterator[Row]:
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
        merges[top].append((left - 1, bottom))
    del xml
    spanning: dict[int, tuple[int, str]] = {}
    for number, cells in _rows(sheet):
        for column, (bottom, value) in spanning.items():
            if cells and number <= bottom:
                cells.extend([""] * (column + 1 - len(cells)))
                cells[column] = value
                request.note("Repeated the value of each merged cell in the rows that it spans.")
        spanning |= {c: (last, cells[c]) for c, last in merges.get(number, []) if c < len(cells)}
        yield number, cells


def _text(value: object) -> str:
    if isinstance(value, float):
        # Unlike text, a number such as 1.234 cannot be in thousands, and 1.2340 shows that.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(value))
    text = "" if value is None else str(value).removesuffix(" 00:00:00")  # a date at midnight
    return unicodedata.normalize("NFC", text)
