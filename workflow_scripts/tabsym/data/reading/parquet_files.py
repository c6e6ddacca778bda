"""Parquet files, whose columns keep the types that they declare."""

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tabsym.data.reading.limits import check_bytes, check_shape
from tabsym.data.reading.names import distinct_names
from tabsym.data.reading.notes import Notes
from tabsym.errors import TabsymError

_BATCH_ROWS = 4096


def is_parquet(content: bytes) -> bool:
    """A header may start with a column PAR1, but goes on with text."""
    return content.startswith(b"PAR1") and (content.endswith(b"PAR1") or content[4:5] == b"\x15")


def read_parquet(content: bytes, target: str, notes: Notes) -> pd.DataFrame:
    try:
        table = _read_within_limits(pq.ParquetFile(pa.BufferReader(content)))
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


def _read_within_limits(file: pq.ParquetFile) -> pa.Table:
    footer = file.metadata
    check_shape(footer.num_rows, footer.num_columns)
    check_bytes(sum(footer.row_group(i).total_byte_size for i in range(footer.num_row_groups)))
    # The footer counts a repeated text once, however many rows it fills.
    batches, size = [], 0
    for batch in file.iter_batches(_BATCH_ROWS):
        size += sum(_own_bytes(column) for column in batch.columns)
        check_bytes(size)
        batches.append(batch)
    return pa.Table.from_batches(batches, file.schema_arrow)


def _own_bytes(column: pa.Array) -> int:
    return int((column.indices if pa.types.is_dictionary(column.type) else column).nbytes)


def _series(name: str, cells: pa.ChunkedArray, notes: Notes) -> pd.Series:
    kind = getattr(cells.type, "storage_type", cells.type)
    if pa.types.is_nested(kind):
        raise TabsymError(
            f"Column {name!r} holds lists or records. Drop it, or spread it over several columns."
        )
    if pa.types.is_decimal(kind) or pa.types.is_null(kind):
        # By way of text, which gives the nearest float.
        return cells.cast(pa.string()).cast(pa.float64()).to_pandas()
    if pa.types.is_boolean(kind) and cells.null_count:
        return cells.to_pandas().astype("boolean")
    if pa.types.is_binary(kind) or pa.types.is_large_binary(kind):
        return cells.to_pandas().str.decode("utf-8", errors="backslashreplace")
    if pa.types.is_temporal(kind):
        notes.about(name, "read dates and times as text")
        series = cells.to_pandas()
        return series.astype(str).where(series.notna())
    return cells.to_pandas()
