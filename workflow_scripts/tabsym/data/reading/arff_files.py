"""Weka's ARFF files, dense or sparse, whose columns keep the types that they declare."""

import csv
import re
from io import BytesIO, TextIOWrapper
from operator import length_hint

import arff
import numpy as np
import pandas as pd
import pyarrow as pa

from tabsym.data.reading.limits import check_shape
from tabsym.data.reading.request import Request
from tabsym.errors import TabsymError

_ATTRIBUTE = re.compile(r"""(?i)@attribute\s+('(?:\\.|[^'])*'|"[^"]*"|[^\s{]+)\s*(.*)""")
# Weka accepts these in a line of data, and liac-arff cannot be asked to.
_LAYOUTS = {
    ",$": "ends in a comma",
    r"^[^,]*\t[^,]*$": "has tabs between its values",
    "^[^,]* [^,]*$": "has spaces between its values",
}


def read_arff(content: bytes, request: Request) -> pd.DataFrame:
    lines = [_plain(line.strip()) for line in TextIOWrapper(BytesIO(content), encoding="utf-8")]
    unread = iter(lines)
    try:
        table = arff.load(unread, return_type=arff.DENSE_GEN)
        names, kinds = zip(*table["attributes"], strict=True)
        # A sparse file is small on disk, however large it is in memory.
        check_shape(sum(line[:1] not in "%@" for line in lines), len(names))
        types = [("", float if kind == "NUMERIC" else object) for kind in kinds]
        rows = np.fromiter(map(tuple, table["data"]), types)
    except TabsymError:
        raise
    except (arff.ArffException, csv.Error, ValueError, TypeError) as error:
        number = len(lines) - length_hint(unread)
        raise _refusal(error, number, lines[number - 1]) from error
    columns = (rows[f"f{i}"] for i in range(len(names)))
    cells = [c if c.dtype == float else pa.array(c, pa.large_string()) for c in columns]
    return pa.table(cells, request.distinct(names)).to_pandas()


def _refusal(error: Exception, number: int, line: str) -> TabsymError:
    for layout, cause in _LAYOUTS.items():
        if line[:1] not in "@{" and re.search(layout, line):
            return TabsymError(f"Line {number} {cause}. Put one comma between each two values.")
    # liac-arff's own str() fails if the line holds a per cent sign.
    cause = str(getattr(error, "message", error)).replace("%d", str(number), 1)[:200].rstrip(".")
    return TabsymError(f"The ARFF file is malformed or cut short: {cause}. Mend or copy it again.")


def _plain(line: str) -> str:
    """With declarations as liac-arff needs them: it lacks dates, and truncates "integers"."""
    if attribute := _ATTRIBUTE.match(line):
        kind = re.sub(r"(?i)^(integer|real|numeric)\b.*", "numeric", attribute[2])
        kind = re.sub(r"(?i)^(date|string)\b.*", "string", kind)
        return f"@attribute {attribute[1]} " + re.sub(r"(?<=})\s*%[^}]*$", "", kind)
    return "@relation table" if line.lower().startswith("@relation") else line
