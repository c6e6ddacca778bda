"""One small table, and the files that the reader's tests make of it."""

import bz2
import gzip
import io
import lzma
import tarfile
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

TABLE = pd.DataFrame(
    {
        "age": [31, 45, 27, 62, 50],
        "income": [1234.5, -20500.25, np.nan, 0.125, 7000000.0],
        "city": ["Zürich", "São Paulo", "Paris, TX", None, "Köln"],
        "zip": ["01234", "90210", "00501", "10001", "10001"],
        "label": ["None", "mild", "None", "severe", "mild"],
    }
)
CSV = TABLE.to_csv(index=False, lineterminator="\n")
ROWS = [list(TABLE), *TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()]
ARFF_HEADER = """% A comment
@RELATION people and places
@attribute age\tINTEGER
@attribute 'income' integer
@attribute city string
@attribute zip{01234,90210,00501,10001} % postal
@attribute label {None, mild, severe}
@data
"""
ARFF = f"""{ARFF_HEADER}31,1234.5,Zürich,01234,None
45,-20500.25,'São Paulo',90210,mild
27,?,"Paris, TX",00501,None
62,0.125,?,10001,severe
50,7e6,Köln,10001,mild
"""


def written(write, **options):
    buffer = io.BytesIO()
    write(buffer, **options)
    return buffer.getvalue()


def as_parquet(**columns):
    return written(lambda buffer: pq.write_table(pa.table(columns), buffer))


def as_workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    return written(book.save)


def as_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def as_tar(content):
    buffer, member = io.BytesIO(), tarfile.TarInfo("table.csv")
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def column_of(cells, separator=","):
    labels = ["a", "b"] * len(cells)
    return pd.DataFrame({"x": cells, "label": labels[: len(cells)]}).to_csv(
        index=False, sep=separator
    )


def values(column):
    return [None if pd.isna(value) else value for value in column.astype(object)]


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": lambda content: as_zip({"t.csv": content, "__MACOSX/._t.csv": "", "README.txt": "Hi"}),
    "tar.gz": as_tar,
}
FORMATS = {
    "csv": CSV.encode(),
    "parquet": written(TABLE.to_parquet),
    "xlsx": as_workbook(data=ROWS),
    "arff": ARFF.encode(),
    "feather": written(TABLE.to_feather),
    "arrow": written(pl.from_pandas(TABLE).write_ipc_stream),
    "orc": written(TABLE.to_orc),
    "stata": written(TABLE.to_stata, write_index=False, version=118),
}
