"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from io import BytesIO, TextIOWrapper
from itertools import chain, islice, tee
from statistics import mode

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow_csv

from tabsym.data.reading import limits, numerals
from tabsym.data.reading.grid import Columns, Grid, Row, gather
from tabsym.data.reading.header import SAMPLE_ROWS, extent, find_header
from tabsym.data.reading.request import Request
from tabsym.errors import TabsymError

# Of two separators that fit equally well, the one that is rarer inside values wins.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_QUOTED = rb'(?<![^\s,;|])"((?:%b|[^"])*)"(?![^\s,;|])'  # a whole cell, given its escaped quote


def read_delimited(content: bytes, request: Request) -> Grid:
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    content, separators = content.rstrip(b"\n\x1a"), list(_SEPARATORS)  # \x1a ends a DOS file
    if declared := re.match(rb'(?i)"?sep=([ -~\t])"?[,;\t]*(?=\n)', content):
        separators, content = [declared[1].decode()], content[declared.end() :]
    if b'\\"' in content and b'"' in re.sub(_QUOTED % b'""', b"", content):  # as R escapes quotes
        escaped = re.compile(_QUOTED % rb'\\"')
        content = escaped.sub(lambda cell: b'"%b"' % cell[1].replace(b'\\"', b'""'), content)
    limits.check_size(lines := content.count(b"\n"), 1)
    head, dialects = content[: 2**23], [(s, q) for q in "\"'" for s in separators if s != q]
    dialects = [d for d in dialects if d[0].encode() in head] or dialects
    separator, quote = max(dialects, key=lambda pair: _fit(head, pair[0], pair[1], request))
    if separator not in ",\t":
        request.note(f"Split the columns at {_SEPARATORS.get(separator, repr(separator))}.")
    shortcut = partial(_regular_columns, content, separator, quote, lines + 1)
    return gather(_rows(content, separator, quote), separator, request, shortcut)


def _regular_columns(
    content: bytes, separator: str, quote: str, last: int, first: int, width: int
) -> Columns | None:
    """Arrow's reader is ten times as fast as `_rows`, and agrees with it on tidy lines."""
    lines = last + 1 - first
    is_padded = separator == " " or (quote.encode() in content and f" {quote}".encode() in content)
    if is_padded or width > limits.MAX_COLUMNS or lines * width > limits.MAX_CELLS:
        return None
    names = list(map(str, range(width)))
    try:
        list(_rows(content[content.rfind(b"\n") + 1 :], separator, quote))  # a quote left open
        table = arrow_csv.read_csv(
            pa.BufferReader(content),
            arrow_csv.ReadOptions(skip_rows=first - 1, column_names=names, use_threads=False),
            arrow_csv.ParseOptions(delimiter=separator, quote_char=quote, newlines_in_values=True),
            arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
        )
    except (TabsymError, pa.ArrowInvalid):
        return None
    columns = [cells.combine_chunks() for cells in table.columns]
    may_have_gap = all(numerals.some(cells, r"^[\s\pZ-]*$") for cells in columns)
    longest = max(pc.max(pc.binary_length(cells)).as_py() for cells in columns)
    is_tidy = len(table) == lines and not may_have_gap and longest <= csv.field_size_limit()
    return (first + np.arange(lines), columns) if is_tidy else None


def _fit(head: bytes, separator: str, quote: str, request: Request) -> tuple[float, ...]:
    """How well a dialect splits the first rows. More is better."""
    sample: list[list[str]] = []
    with suppress(TabsymError):  # reading the whole file reports it
        rows = (cells for _, cells in _rows(head, separator, quote) if extent(cells))
        sample.extend(islice(rows, SAMPLE_ROWS))
    start = None if request.header is False else find_header(sample, request)
    widths = [len(cells) for cells in sample[start:]] or [1]
    splits, evenness = mode(widths) > 1, widths.count(mode(widths)) / len(widths)
    return (start is not None and splits, splits, separator != " ", quote == '"', evenness)


def _rows(content: bytes, separator: str, quote: str) -> Iterator[Row]:
    split = partial(csv.reader, delimiter=separator, quotechar=quote, skipinitialspace=True)
    # A sample may end inside a character. The extra line shows a quote left open at the end.
    lines, again = tee(chain(TextIOWrapper(BytesIO(content), "utf-8", errors="ignore"), ["\n"]))
    reader, number = split(lines), 1
    try:
        for cells in reader:
            if len(record := list(islice(again, reader.line_num + 1 - number))) > 1:
                # A stray quote inside a line is harmless, but this one may have swallowed rows.
                list(split(record, strict=True))
            yield number, cells
            number += len(record)
    except csv.Error as error:
        raise TabsymError(
            f"Line {number} opens a quote that is not closed properly, or has a value of more than "
            f"{csv.field_size_limit():,} characters. Mend it, or copy the file again."
        ) from error
