"""Parquet files with a provenance header."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import pyarrow as pa
import pyarrow.parquet as pq

from tabsym.errors import TabsymError
from tabsym.files import atomic
from tabsym.provenance import HEADER_KEY, Header, decode_header, encode_header

if TYPE_CHECKING:  # planning reads headers, and should not wait for pandas
    import pandas as pd

Tables = Mapping[str, "pd.DataFrame"]


def save_table(frame: "pd.DataFrame", path: Path, details: Header) -> None:
    table = pa.Table.from_pandas(frame, preserve_index=False)
    with (
        atomic(path) as scratch,
        pq.ParquetWriter(
            scratch,
            table.schema,
            compression="zstd",
            compression_level=9,
            write_page_checksum=True,
            # Scores rarely repeat, so a dictionary of them only takes space.
            use_dictionary=[f.name for f in table.schema if not pa.types.is_floating(f.type)],
            store_schema=False,  # Arrow's own schema would hold a second copy of the header
        ) as writer,
    ):
        writer.write_table(table)
        writer.add_key_value_metadata(table.schema.metadata | {HEADER_KEY: encode_header(details)})


def load_table(path: Path, columns: list[str] | None = None) -> tuple["pd.DataFrame", Header]:
    with _opened(path) as (file, header):
        return file.read(columns).to_pandas(), header


def table_header(path: Path) -> Header:
    with _opened(path) as (_, header):
        return header


@contextmanager
def _opened(path: Path) -> Iterator[tuple[pq.ParquetFile, Header]]:
    try:
        with pq.ParquetFile(path, page_checksum_verification=True) as file:
            yield file, decode_header((file.metadata.metadata or {}).get(HEADER_KEY.encode()), path)
    except TabsymError:
        raise
    except (OSError, ValueError, KeyError, pa.ArrowException) as error:
        raise TabsymError(
            f"Cannot read {path}: {error}. If it is damaged, delete it and run again."
        ) from error
