"""Binary files, whose columns keep the types that they declare."""

from base64 import b64decode
from collections import Counter
from io import BytesIO

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tabsym.data.reading.limits import check_size, reported_as
from tabsym.data.reading.request import Request
from tabsym.errors import TabsymError

_BYTES = (pa.binary(), pa.large_binary(), pa.binary_view())
# In Stata and SAS an empty text is missing, and pandas reads XPORT's zero as 16 to the -65.
_RESPELT = {"": None, b"": None, 16.0**-65: 0.0}


def read_typed(kind: str, content: bytes, request: Request) -> pd.DataFrame:
    pa.array(pd.array([], "period[D]"))  # registers pandas' types, or periods would be numbers
    readers = {
        "Parquet": _parquet,
        "Arrow": lambda file: pa.ipc.open_stream(file).read_all(),
        "Feather": pd.read_feather,
        "ORC": pd.read_orc,
        "Stata": lambda file: _stata(file, request).replace(_RESPELT),
        "sas7bdat": lambda file: pd.read_sas(file, format=kind, encoding="infer").replace(_RESPELT),
        "XPORT": lambda file: pd.read_sas(file, format=kind).replace(_RESPELT),
    }
    with reported_as(f"The {kind} file is damaged or cut short ({{}}). Copy or write it again."):
        table = pa.table(readers[kind](BytesIO(content)))
    for field in table.schema:
        if pa.types.is_nested(getattr(field.type, "storage_type", field.type)):
            raise TabsymError(f"Column {field.name!r} holds lists or records. Drop or spread it.")
    check_size(table.num_rows, table.num_columns, table.get_total_buffer_size())
    # An index with a name is a column like any other.
    if unnamed := [name for name in table.column_names if name.startswith("__index_level_")]:
        request.note("Dropped the saved index, which has no name.")
        table = table.drop_columns(unnamed)
    return pd.concat(map(_series, table.columns), axis=1, keys=request.distinct(table.column_names))


def _parquet(file: BytesIO) -> pa.Table:
    parquet = pq.ParquetFile(file, coerce_int96_timestamp_unit="us")  # Spark's overflow in ns
    groups = map((footer := parquet.metadata).row_group, range(footer.num_row_groups))
    check_size(footer.num_rows, footer.num_columns, sum(group.total_byte_size for group in groups))
    table = parquet.read(use_threads=False)  # pyarrow 17's threads can abort Python as it exits
    stored = (footer.metadata or {}).get(b"ARROW:schema")
    # Of the categories that the file declares, Arrow restores only those of text.
    for i, field in enumerate(pa.ipc.read_schema(BytesIO(b64decode(stored))) if stored else []):
        if pa.types.is_dictionary(field.type) and not pa.types.is_dictionary(table[i].type):
            levels = pd.Categorical(table[i].to_pylist(), ordered=field.type.ordered)
            table = table.set_column(i, field.name, pa.array(levels))
    return table


def _stata(file: BytesIO, request: Request) -> pd.DataFrame:
    """Labels make categories of the target, and of a column in which most codes have one."""
    with pd.read_stata(file, convert_categoricals=False, iterator=True) as reader:
        frame, label_sets = reader.read(), reader.value_labels()
    for name, labels in zip(list(frame), map(label_sets.get, reader._lbllist), strict=True):
        codes = sorted(frame[name].dropna().unique()) if labels else []
        if codes and (2 * len(labels.keys() & codes) > len(codes) or request.positions([name])):
            named = {f"{code:.15g}": labels.get(code, f"{code:.15g}") for code in codes}
            uses = Counter(named.values())
            names = [text if uses[text] == 1 else f"{text} ({n})" for n, text in named.items()]
            frame[name] = pd.Categorical(frame[name], codes, ordered=True).rename_categories(names)
    return frame


def _series(cells: pa.ChunkedArray) -> pd.Series:
    kind = cells.type
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        cells = cells.cast(pa.string()).cast(pa.float64())  # text gives the nearest float
    elif pa.types.is_time(kind):  # since midnight
        cells = cells.cast(pa.time64("ns")).cast(pa.int64()).cast(pa.duration("ns"))
    series = cells.to_pandas(date_as_object=False)
    if pa.types.is_boolean(kind) and cells.null_count:
        return series.astype("boolean")
    return series.str.decode("utf-8", errors="backslashreplace") if kind in _BYTES else series
