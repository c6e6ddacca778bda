"""Parquet files, whose columns keep the types that they declare."""

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from tabsym.data.reading.limits import check_bytes, check_shape
from tabsym.data.reading.names import distinct_names
from tabsym.data.reading.notes import Notes
from tabsym.errors import TabsymError

_TEXT = (pa.string(), pa.large_string())
_BYTES = (pa.binary(), pa.large_binary())


def is_parquet(content: bytes) -> bool:
    """A header may start with a column PAR1, but goes on with text."""
    return content.startswith(b"PAR1") and (content.endswith(b"PAR1") or content[4:5] == b"\x15")


def read_parquet(content: bytes, target: str, notes: Notes) -> pd.DataFrame:
    try:
        table = _read_within_limits(content)
        indices = (table.schema.pandas_metadata or {}).get("index_columns", [])
    except TabsymError:
        raise
    except (OSError, ValueError, pa.ArrowException) as error:
        raise TabsymError(
            f"The Parquet file is damaged or cut short ({error}). Copy or write it again."
        ) from error
    # An index with a name is a column like any other.
    unnamed = [
        name for name in table.column_names if name in indices and name.startswith("__index")
    ]
    if unnamed:
        notes.add("Dropped the saved index, which has no name.")
        table = table.drop_columns(unnamed)
    names = distinct_names(table.column_names, target, notes)
    columns = zip(names, table.columns, strict=True)
    return pd.DataFrame({name: _series(name, cells, notes) for name, cells in columns})


def _read_within_limits(content: bytes) -> pa.Table:
    footer = pq.read_metadata(pa.BufferReader(content))
    schema = footer.schema.to_arrow_schema()
    check_shape(footer.num_rows, footer.num_columns)
    check_bytes(sum(footer.row_group(i).total_byte_size for i in range(footer.num_row_groups)))
    for field in schema:
        if pa.types.is_nested(getattr(field.type, "storage_type", field.type)):
            raise TabsymError(
                f"Column {field.name!r} holds lists or records. Drop it, or spread it over "
                "several columns."
            )
    # The footer counts a repeated text once, so measure text before spelling it out in each row.
    texts = [i for i, field in enumerate(schema) if field.type in _TEXT + _BYTES]
    table = pq.ParquetFile(pa.BufferReader(content), read_dictionary=texts).read()
    check_bytes(sum(_spelt_out(chunk) for i in texts for chunk in table.column(i).chunks))
    for i in texts:
        table = table.set_column(i, schema[i], table.column(i).cast(schema[i].type))
    return table


def _spelt_out(cells: pa.DictionaryArray) -> int:
    return int(pc.sum(pc.binary_length(cells.dictionary).take(cells.indices), min_count=0).as_py())


def _series(name: str, cells: pa.ChunkedArray, notes: Notes) -> pd.Series:
    kind = cells.type
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        # By way of text, which gives the nearest float.
        return cells.cast(pa.string()).cast(pa.float64()).to_pandas()
    if pa.types.is_boolean(kind) and cells.null_count:
        return cells.to_pandas().astype("boolean")
    if kind in _BYTES:
        return cells.to_pandas().str.decode("utf-8", errors="backslashreplace")
    if pa.types.is_temporal(kind):
        notes.about(name, "read dates and times as text")
        series = cells.to_pandas()
        return series.astype(str).where(series.notna())
    return cells.to_pandas()
