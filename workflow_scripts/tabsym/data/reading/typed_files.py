"""Binary files, whose columns keep the types that they declare."""

from functools import partial
from io import BytesIO

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tabsym.data.reading.limits import check_bytes, check_shape, reported_as
from tabsym.data.reading.request import Request
from tabsym.errors import TabsymError

_BYTES = (pa.binary(), pa.large_binary())
_TEXT = (pa.string(), pa.large_string(), *_BYTES)
# In Stata and SAS an empty text is missing, and pandas reads XPORT's zero as 16 to the -65.
_RESPELT = {"": None, b"": None, 16.0**-65: 0.0}


def read_typed(kind: str, content: bytes, request: Request) -> pd.DataFrame:
    with reported_as(f"The {kind} file is damaged or cut short ({{}}). Copy or write it again."):
        table = _parquet(content) if kind == "Parquet" else _by_pandas(kind, BytesIO(content))
        indices = (table.schema.pandas_metadata or {}).get("index_columns", [])
    for field in table.schema:
        if pa.types.is_nested(getattr(field.type, "storage_type", field.type)):
            raise TabsymError(f"Column {field.name!r} holds lists or records. Drop or spread it.")
    check_shape(*table.shape)
    check_bytes(table.nbytes)
    # An index with a name is a column like any other.
    if unnamed := [n for n in table.column_names if n in indices and n.startswith("__index")]:
        request.note("Dropped the saved index, which has no name.")
        table = table.drop_columns(unnamed)
    return pd.concat(map(_series, table.columns), axis=1, keys=request.distinct(table.column_names))


def _by_pandas(kind: str, file: BytesIO) -> pa.Table:
    read = {"Feather": pd.read_feather, "ORC": pd.read_orc, "Stata": pd.read_stata}.get(kind)
    encoding = "infer" if kind == "sas7bdat" else None  # XPORT records none
    frame = read(file) if read else pd.read_sas(file, format=kind.lower(), encoding=encoding)
    if kind == "Stata":  # codes without a label stay numbers among the labels
        frame = frame.apply(lambda c: c.cat.rename_categories(str) if c.dtype == "category" else c)
    return pa.Table.from_pandas(frame if kind in ("Feather", "ORC") else frame.replace(_RESPELT))


def _parquet(content: bytes) -> pa.Table:
    # Spark's timestamps overflow in nanoseconds.
    opened = partial(pq.ParquetFile, pa.BufferReader(content), coerce_int96_timestamp_unit="us")
    footer, schema = opened().metadata, opened().schema_arrow
    check_shape(footer.num_rows, footer.num_columns)
    check_bytes(sum(footer.row_group(i).total_byte_size for i in range(footer.num_row_groups)))
    # The footer counts a repeated text once, so measure text before spelling it out in each row.
    texts = [i for i, field in enumerate(schema) if field.type in _TEXT]
    table = opened(read_dictionary=texts).read()
    chunks = (c for i in texts for c in table[i].chunks if pa.types.is_dictionary(c.type))
    sizes = (pc.binary_length(chunk.dictionary).take(chunk.indices) for chunk in chunks)
    check_bytes(sum(pc.sum(size, min_count=0).as_py() for size in sizes))
    return table.cast(schema)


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
