"""CSV, TSV and their relatives."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO, TextIOWrapper
from itertools import chain, islice
from statistics import mode
from typing import Any

from tabsym.data.reading.grid import Grid, Row, gather
from tabsym.data.reading.header import SAMPLE_ROWS, extent, find_header
from tabsym.data.reading.limits import check_shape
from tabsym.data.reading.notes import Notes
from tabsym.errors import TabsymError

# Of two separators that fit equally well, the one that is rarer inside values wins.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SAMPLE_BYTES = 2**23


def read_delimited(content: bytes, target: str, notes: Notes) -> Grid:
    content = content.removesuffix(b"\x1a")  # DOS's end-of-file mark
    separators = list(_SEPARATORS)
    if declared := re.match(rb'(?i)"?sep=([ -~\t])"?[,;\t]*(?=[\r\n])', content):
        separators, content = [declared[1].decode()], content[declared.end() :]
    head = content[:_SAMPLE_BYTES]
    lines = max(content.count(b"\n"), content.count(b"\r"))
    check_shape(lines - 1, 1)
    dialects = [(s, quote) for quote in "\"'" for s in separators if s != quote]
    separator, quote = max(dialects, key=lambda pair: _fit(head, pair[0], pair[1], target))
    _check_size(content, separator, quote, lines)
    if separator not in ",\t":
        notes.add(f"Split the columns at {_SEPARATORS.get(separator, repr(separator))}.")
    return gather(_rows(content, separator, quote), target, separator, notes)


def _check_size(content: bytes, separator: str, quote: str, lines: int) -> None:
    """Without quotes or padding, a count of the separators gives the size before any parsing."""
    if separator != " " and quote.encode() not in content:
        check_shape(lines - 1, content.count(separator.encode()) // (lines + 1))


def _fit(head: bytes, separator: str, quote: str, target: str) -> tuple[float, ...]:
    """How well a dialect splits the first rows. More is better."""
    sample: list[list[str]] = []
    with suppress(TabsymError):  # reading the whole file reports it
        rows = (cells for _, cells in _rows(head, separator, quote) if extent(cells))
        sample.extend(islice(rows, SAMPLE_ROWS))
    start = find_header(sample, target)
    widths = [len(cells) for cells in sample[start:]] or [1]
    splits = mode(widths) > 1
    evenness = widths.count(mode(widths)) / len(widths)
    return (start is not None and splits, splits, separator != " ", quote == '"', evenness)


def _rows(content: bytes, separator: str, quote: str) -> Iterator[Row]:
    dialect: dict[str, Any] = {"delimiter": separator, "quotechar": quote, "skipinitialspace": True}
    record: list[str] = []

    def lines() -> Iterator[str]:
        # A sample may end inside a character. The extra line shows a quote left open at the end.
        text = TextIOWrapper(BytesIO(content), encoding="utf-8", errors="ignore", newline=None)
        for line in chain(text, ["\n"]):
            record.append(line)
            yield line

    number = 1
    try:
        for cells in csv.reader(lines(), **dialect):
            if len(record) > 1:
                # A stray quote inside a line is harmless, but this one may have swallowed rows.
                list(csv.reader(record, strict=True, **dialect))
            yield number, cells
            number += len(record)
            record.clear()
    except csv.Error as error:
        raise TabsymError(
            f"Line {number} opens a quote that is not closed properly, or has a value of more than "
            f"{csv.field_size_limit():,} characters. Mend it, or copy the file again if it is cut "
            "short."
        ) from error
