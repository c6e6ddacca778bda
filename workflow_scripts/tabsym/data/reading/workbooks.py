"""Excel workbooks, as the text that their cells stand for."""

import re
import unicodedata
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from functools import reduce
from io import BytesIO
from itertools import islice
from xml.etree.ElementTree import XML
from zipfile import ZipFile

from python_calamine import CalamineSheet, SheetVisibleEnum, load_workbook

from tabsym.data.reading.grid import Grid, Row, gather
from tabsym.data.reading.header import SAMPLE_ROWS, extent, find_header
from tabsym.data.reading.limits import reported_as
from tabsym.data.reading.request import Request, listed
from tabsym.errors import TabsymError

# calamine reports no formulas, and drops the day of a date before 1900, whose number is negative.
_FORMULA = rb'<c r="([A-Z]+)(\d+)"([^>]*)>\s*<f\b[^>]*(?:/>|>[^<]*</f>)\s*(?:<v>([^<]*))?'
_NEGATIVE = rb'<c r="([A-Z]+)(\d+)" s="[1-9][^>]*><v>(-[^<]+)'


def read_workbook(content: bytes, request: Request) -> Grid:
    damage = "The file is not a readable xlsx or xls workbook ({}). Save it as xlsx or CSV."
    with reported_as(damage), load_workbook(BytesIO(content)) as book:
        sheets = [book.get_sheet_by_name(name, load_merged_cells=True) for name in book.sheet_names]
        visible = {s.name for s in book.sheets_metadata if s.visible == SheetVisibleEnum.Visible}
        sheet = _the_sheet(sheets, visible, request)
        xml = _computed_xml(content, sheets.index(sheet)) if b"xl/workbook.xml" in content else b""
        return gather(_rows(sheet, xml, request), None, request)


def _the_sheet(sheets: list[CalamineSheet], visible: set[str], request: Request) -> CalamineSheet:
    tables = [sheet for sheet in sheets if _is_table(sheet, request)]
    tables = [sheet for sheet in tables if sheet.name in visible] or tables
    tables = tables or [max(sheets, key=lambda sheet: sheet.height * sheet.width)]
    if len(tables) > 1:
        raise TabsymError(
            f"The {listed('sheet', [sheet.name for sheet in tables])} each have a column "
            f"{request.target!r}. Save the one that you mean as a file of its own."
        )
    if sum(sheet.height > 0 for sheet in sheets) > 1:
        request.note(f"Read the sheet {tables[0].name!r}, and no other.")
    return tables[0]


def _is_table(sheet: CalamineSheet, request: Request) -> bool:
    """A sheet that describes the columns names the target too, but below a header of its own."""
    rows = (list(map(_text, values)) for values in sheet.iter_rows())
    sample = list(islice(filter(extent, rows), SAMPLE_ROWS))
    start = 0 if sample and request.header is False else find_header(sample, request)
    width = 0 if start is None or start == len(sample) - 1 else extent(sample[start])
    is_legend = any(all(row[:width]) and extent(row) == width for row in sample[:start])
    return width > 1 and not is_legend


def _computed_xml(content: bytes, position: int) -> bytes:
    """Libraries store a formula with no value, or with 0 and a request to recalculate the book."""
    read = ZipFile(BytesIO(content)).read
    book, links = read("xl/workbook.xml").decode(), XML(read("xl/_rels/workbook.xml.rels"))
    wanted = re.findall(r'\bsheet\s[^>]*:id="([^"]*)', book)[position]
    (path,) = (link.attrib["Target"] for link in links if link.get("Id") == wanted)
    formulas = re.findall(_FORMULA, xml := read("xl/" + path.removeprefix("/xl/")))
    is_stale = re.search('fullCalcOnLoad="(1|true)"', book)
    computed = {column for column, _, _, value in formulas if value not in (b"", b"0")}
    for column, row, attributes, value in formulas:
        if (is_stale and column not in computed) or not (value or b't="str"' in attributes):
            raise TabsymError(
                f"The formula in cell {(column + row).decode()} was never computed. "
                "Open the workbook in a spreadsheet program, recalculate it and save it."
            )
    return xml


def _rows(sheet: CalamineSheet, xml: bytes, request: Request) -> Iterator[Row]:
    rows = sheet.to_python(skip_empty_area=False)
    for letters, number, days in re.findall(_NEGATIVE, xml):
        row, column = rows[int(number) - 1], reduce(lambda n, c: 26 * n + c - 64, letters, 0) - 1
        if isinstance(row[column], time):
            row[column] = datetime(1899, 12, 30) + timedelta(seconds=round(float(days) * 86400))
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            if left < len(row) and any(value != "" for value in row):
                row[left] = rows[top][left]
                request.note("Repeated the value of each merged cell in the rows that it spans.")
    return enumerate((list(map(_text, row)) for row in rows), 1)


def _text(value: object) -> str:
    if isinstance(value, float):
        # Unlike text, a number such as 1.234 cannot be in thousands, and 1.2340 shows that.
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(value).removesuffix(".0"))
    return unicodedata.normalize("NFC", str(value))
