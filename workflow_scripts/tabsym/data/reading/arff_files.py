"""Weka's ARFF files, dense or sparse, whose columns keep the types that they declare."""

import csv
import re
from operator import length_hint

import arff
import numpy as np
import pandas as pd

from tabsym.data.reading import dates
from tabsym.data.reading.limits import check_size, reported_as
from tabsym.data.reading.request import Request
from tabsym.errors import TabsymError

_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*["]"""
_COMMENT = re.compile(rf"""^((?:{_QUOTED}|[^'"])*?)(?:\s|(?<=[}}'"]))%.*""")
_ATTRIBUTE = re.compile(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.*)")
# Java's letters for the parts of a date, and Python's.
_CODES = {"yy": "%y", "y": "%Y", "MMMM": "%B", "MMM": "%b", "M": "%m", "d": "%d", "H": "%H"}
_CODES |= {"h": "%I", "m": "%M", "s": "%S", "S": "%f", "a": "%p", "Z": "%z", "X": "%z", "E": "%a"}


def read_arff(content: bytes, request: Request) -> pd.DataFrame:
    file = map(bytes.decode, content.splitlines())
    lines = [(_COMMENT.sub(r"\1", line) if "%" in line else line).strip() for line in file]
    declared = [found.groups() for line in lines if (found := _ATTRIBUTE.match(line))]
    # A sparse file is small on disk, however large it is in memory.
    check_size(sum(line[:1] not in "%@" for line in lines), len(declared))
    unread = iter(lines)
    try:
        table = arff.load(map(_plain, unread, range(len(lines))), return_type=arff.DENSE_GEN)
        types = [("", float if kind == "NUMERIC" else object) for _, kind in table["attributes"]]
        rows = np.fromiter(map(tuple, table["data"]), types)
    except (arff.ArffException, csv.Error, ValueError, TypeError) as error:
        # liac-arff's own str() fails if the line holds a per cent sign.
        number = str(len(lines) - length_hint(unread))
        cause = str(getattr(error, "message", error)).replace("%d", number, 1)[:200].rstrip(".")
        raise TabsymError(
            f"The ARFF file is malformed or cut short: {cause}. Mend or copy it again. Values need "
            "one comma between them, not spaces or tabs, and none after the last."
        ) from error
    names = request.distinct([name.strip("'\"") for name, _ in declared])
    frame = pd.DataFrame(rows).set_axis(names, axis=1)
    for name, (_, kind) in zip(names, declared, strict=True):
        if pattern := re.fullmatch(r"""(?i)date\s*(["']?)(.*)\1""", kind):
            frame[name] = _times(frame[name], pattern[2] or "yyyy-MM-dd'T'HH:mm:ss")
    return frame


def _plain(line: str, number: int) -> str:
    """liac-arff lacks dates, truncates "integers", and mistakes where a quoted name ends."""
    if attribute := _ATTRIBUTE.match(line):
        kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", attribute[2])
        return f"@attribute {number} " + re.sub(r"(?i)^(date|string)\b.*", "string", kind)
    return "@relation table" if line.lower().startswith("@relation") else line


def _times(texts: pd.Series, pattern: str) -> pd.Series:
    parts = re.findall(r"'([^']*)'|((.)\3*)", pattern.replace("\\", ""))
    codes = (text or _CODES.get(run) or _CODES.get(letter, run) for text, run, letter in parts)
    with reported_as(f"Column {texts.name!r} does not fit its format {pattern!r} ({{}}). Mend it."):
        times = dates.with_formats(texts, "".join(codes), "ISO8601")
        if unread := texts[times.isna()].dropna().tolist():
            raise ValueError(unread[0])
    return dates.in_their_century(texts.name, times, "yy" in pattern and "yyy" not in pattern)
