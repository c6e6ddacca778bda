"""Weka's ARFF files, dense or sparse, whose columns keep the types that they declare."""

import csv
import re
from collections.abc import Iterator
from io import BytesIO, TextIOWrapper
from itertools import islice
from typing import Any

import arff
import pandas as pd
import pyarrow as pa

from tabsym.data.reading.limits import check_shape
from tabsym.data.reading.names import distinct_names
from tabsym.data.reading.notes import Notes
from tabsym.errors import TabsymError

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+('(?:\\.|[^'])*'|"[^"]*"|[^\s{]+)\s*(.*)""")
_BATCH_CELLS = 500_000


def is_arff(content: bytes) -> bool:
    return bool(re.match(rb"(?i)(\s|%[^\r\n]*+)*+@relation\b", content))


def read_arff(content: bytes, target: str, notes: Notes) -> pd.DataFrame:
    try:
        declared = arff.load(_lines(content), return_type=arff.DENSE_GEN)
        names, kinds = zip(*declared["attributes"], strict=True)
        # A sparse file is small on disk, however large it is in memory.
        check_shape(_count_rows(content), len(names))
        schema = pa.schema(
            (name, pa.float64() if kind in ("NUMERIC", "REAL") else pa.large_string())
            for name, kind in zip(distinct_names(names, target, notes), kinds, strict=True)
        )
        return pa.Table.from_batches(_batches(declared["data"], schema), schema).to_pandas()
    except TabsymError:
        raise
    except (arff.ArffException, csv.Error, ValueError, TypeError) as error:
        raise TabsymError(
            f"The ARFF file is malformed or cut short: {_cause(error, content)} Mend it, or copy "
            "the file again."
        ) from error


def _lines(content: bytes) -> Iterator[str]:
    """With declarations as liac-arff needs them: it lacks dates, and truncates "integers"."""
    for raw in TextIOWrapper(BytesIO(content), encoding="utf-8"):
        line = raw.strip()
        if attribute := _ATTRIBUTE.match(line):
            name, kind = attribute.groups()
            kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", kind)
            kind = re.sub(r"(?i)^(date|string)\b.*", "string", kind)
            kind = re.sub(r"(?<=})\s*%[^}]*$", "", kind)
            line = f"@attribute {name} {kind}"
        elif line.lower().startswith("@relation"):
            line = "@relation table"
        yield line


def _count_rows(content: bytes) -> int:
    return sum(line[:1] not in "%@" for line in _lines(content))


def _batches(rows: Iterator[list[Any]], schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    while batch := list(islice(rows, max(1, _BATCH_CELLS // len(schema)))):
        yield pa.record_batch([list(column) for column in zip(*batch, strict=True)], schema)


def _cause(error: Exception, content: bytes) -> str:
    """liac-arff tells the line only when it reads the whole file at once."""
    try:
        arff.load(_lines(content))
    except arff.ArffException as located:
        # Its own str() fails if the line holds a per cent sign.
        return str(located.message).replace("%d", str(located.line), 1)[:200].rstrip(".") + "."
    except (csv.Error, ValueError):
        pass
    return f"{error}."
