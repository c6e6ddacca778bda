"""Binary files, whose columns keep the types that they declare."""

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
    _refuse_lists(table.schema)
    check_shape(*table.shape)
    check_bytes(table.nbytes)
    # An index with a name is a column like any other.
    if unnamed := [n for n in table.column_names if n in indices and n.startswith("__index")]:
        request.note("Dropped the saved index, which has no name.")
        table = table.drop_columns(unnamed)
    columns = zip(request.distinct(table.column_names), table.columns, strict=True)
    return pd.DataFrame({name: _series(name, cells, request) for name, cells in columns})


def _by_pandas(kind: str, file: BytesIO) -> pa.Table:
    read = {"Feather": pd.read_feather, "ORC": pd.read_orc, "Stata": pd.read_stata}.get(kind)
    encoding = "infer" if kind == "sas7bdat" else None  # XPORT records none
    frame = read(file) if read else pd.read_sas(file, format=kind.lower(), encoding=encoding)
    if kind == "Stata":  # codes without a label stay numbers among the labels
        frame = frame.apply(lambda c: c.cat.rename_categories(str) if c.dtype == "category" else c)
    return pa.Table.from_pandas(frame if kind in ("Feather", "ORC") else frame.replace(_RESPELT))


def _parquet(content: bytes) -> pa.Table:
    footer = pq.read_metadata(pa.BufferReader(content))
    schema = footer.schema.to_arrow_schema()
    check_shape(footer.num_rows, footer.num_columns)
    check_bytes(sum(footer.row_group(i).total_byte_size for i in range(footer.num_row_groups)))
    _refuse_lists(schema)
    # The footer counts a repeated text once, so measure text before spelling it out in each row.
    texts = [i for i, field in enumerate(schema) if field.type in _TEXT]
    table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read()
    check_bytes(sum(_spelt_out(chunk) for i in texts for chunk in table.column(i).chunks))
    for i in texts:
        table = table.set_column(i, schema[i], table.column(i).cast(schema[i].type))
    return table


def _spelt_out(cells: pa.DictionaryArray) -> int:
    return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices), min_count=0).as_py())


def _refuse_lists(schema: pa.Schema) -> None:
    for name, kind in zip(schema.names, schema.types, strict=True):
        if pa.types.is_nested(getattr(kind, "storage_type", kind)):
            raise TabsymError(f"Column {name!r} holds lists or records. Drop it, or spread it out.")


def _series(name: str, cells: pa.ChunkedArray, request: Request) -> pd.Series:
    kind = cells.type
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        cells = cells.cast(pa.string()).cast(pa.float64())  # text gives the nearest float
    series = cells.to_pandas()
    if pa.types.is_boolean(kind) and cells.null_count:
        return series.astype("boolean")
    if pa.types.is_temporal(kind):
        request.note("read dates and times as text", name)
        return series.astype(str).where(series.notna())
    return series.str.decode("utf-8", errors="backslashreplace") if kind in _BYTES else series
