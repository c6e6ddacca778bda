"""Parquet files with a provenance header."""

from pathlib import Path

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from tabsym.errors import TabsymError
from tabsym.files import atomic
from tabsym.provenance import HEADER_KEY, Header, decode_header, encode_header


def save_table(frame: pd.DataFrame, path: Path, details: Header) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    header = {HEADER_KEY: encode_header(details)}
    table = table.replace_schema_metadata(table.schema.metadata | header)
    with atomic(path) as scratch:
        pq.write_table(table, scratch, compression="zstd", write_page_checksum=True)


def load_table(path: Path) -> tuple[pd.DataFrame, Header]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            table = file.read()
        frame = table.to_pandas()
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise TabsymError(
            f"Cannot read {path}: {error}. If it is damaged, delete it and run again."
        ) from error
    header = decode_header((table.schema.metadata or {}).get(HEADER_KEY.encode()), path)
    return frame, header
