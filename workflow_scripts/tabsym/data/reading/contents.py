"""Unpack a file, recognise its format by its first bytes, and decode it if it is text."""

import codecs
import lzma
import re
import tarfile
import unicodedata
import zipfile
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import chardet
import pyarrow as pa

from tabsym.data.reading import limits
from tabsym.data.reading.request import Request, quoted
from tabsym.errors import TabsymError

_CODECS = {b"\x1f\x8b": "gzip", b"BZh[1-9](1AY&SY|\x17rE8P)": "bz2", rb"\x28\xb5\x2f\xfd": "zstd"}
_TABLE = r"(?i)\.([ct]sv|tab|data|parquet|pq|arff|xls.?|feather|arrows?|orc|dta|sas7bdat|xpt)(\.|$)"
_READ = {
    rb"PK(\x03\x04|\x05\x06)|\xd0\xcf\x11\xe0": "Excel",  # unpacking leaves no other zip file
    rb"PAR1(\x15|.*PAR1\Z)": "Parquet",  # a CSV file may start with a column PAR1
    rb"ARROW1\0|FEA1.*FEA1\Z": "Feather",
    rb"\xff{4}...\0": "Arrow",  # a stream
    rb"ORC.*\x03ORC.\Z": "ORC",
    rb"<stata_dta>|[\x66-\x73][\0-\x02]\x01\0": "Stata",
    rb"\0{12}\xc2\xea\x81\x60": "sas7bdat",
    rb"HEADER RECORD\*{7}LIBRARY": "XPORT",
}
_REFUSED = {
    rb"(?s:PK\x03\x04.{26}mimetype)": "OpenDocument (ods). Open it in a spreadsheet program",
    rb"(?i:\s*<(!doctype|html|\?xml|table))": "a web page or XML. Load it with pandas.read_html",
    rb'\s*(\[\s*)?\{\s*"': "JSON. Load it with pandas.read_json",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
    rb"\$FL[23]@": "from SPSS. Load it with pandas.read_spss",
    rb"HEADER RECORD\*{7}LIBV8": "SAS XPORT 8. Load it with pyreadstat.read_xport",
    rb"RD[ABX][23]\n|[BX]\n\0\0\0[\x02\x03]": "RData or RDS. Load it in R, by load or readRDS",
    rb"\x80[\x02-\x05]": "a pickle, which can run code. If you trust it, load it in Python",
    rb"\x89HDF\r\n": "HDF5. Load it with pandas.read_hdf",
    rb"\x93NUMPY": "a NumPy array. Load it with numpy.load",
    rb"MATLAB \d.\d MAT": "from MATLAB. Load it with scipy.io.loadmat",
    rb"SQLite format 3\0": "an SQLite database. Load a table with pandas.read_sql",
}
_ENCODINGS = [
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"),
]


def unpack(path: Path, request: Request) -> bytes:
    with limits.reported_as("The file cannot be opened ({}). Check the path."):
        stream = path.expanduser().open("rb")
    with limits.reported_as("The archive is damaged, cut short or locked ({}). Copy it again."):
        for _ in range(5):
            with stream, BytesIO() as content:
                while block := stream.read(2**22):
                    limits.check_size(nbytes=content.tell() + content.write(block))
                if (stream := _open_outer_layer(content.getvalue(), request)) is None:
                    return content.getvalue()
    raise TabsymError("The file is an archive within archives. Unpack it yourself.")


def _open_outer_layer(content: bytes, request: Request) -> Any:
    for signature, codec in _CODECS.items():
        if re.match(signature, content):
            return pa.input_stream(BytesIO(content), compression=codec)
    if content.startswith(b"\xfd7zXZ\0"):
        return lzma.open(BytesIO(content))
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        archive = zipfile.ZipFile(BytesIO(content))
        if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            files = [member.filename for member in archive.infolist() if not member.is_dir()]
            return archive.open(_the_table(files, request))
        limits.check_size(nbytes=sum(part.file_size for part in archive.infolist()))  # a workbook
    if content[257:263] in (b"ustar\0", b"ustar ") and b"\0" in content[:257]:
        tar = tarfile.TarFile(fileobj=BytesIO(content))
        return tar.extractfile(_the_table([m.name for m in tar if m.isfile()], request))
    return None


def _the_table(names: list[str], request: Request) -> str:
    files = [name for name in names if not PurePosixPath(name).name.startswith(".")]  # from macOS
    tables = [name for name in files if re.search(_TABLE, PurePosixPath(name).name)] or files
    if len(tables) != 1:
        raise TabsymError(f"The archive holds {quoted(tables) or 'no file'}. Unpack one table.")
    if len(files) > 1:
        request.note(f"Read {tables[0]!r}, the only table in the archive.")
    return tables[0]


def format_of(content: bytes) -> str | None:
    """Return the binary format's name, or None for text. Refuse an unsupported format."""
    for start, cause in _REFUSED.items():
        if re.match(start, content[:1000].removeprefix(b"\xef\xbb\xbf")):
            raise TabsymError(f"The file is {cause}, and save the table as CSV or Parquet.")
    return next((kind for start, kind in _READ.items() if re.match(start, content, re.S)), None)


def as_utf8(content: bytes, encoding: str | None, request: Request) -> bytes:
    if not encoding:
        found = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
        encoding = codecs.lookup(found["encoding"] or "utf-8").name
        if not encoding.startswith(("ascii", "utf")):
            request.note(f"Read as {encoding}, a guess. If letters look wrong, give `encoding`.")
    remedy = "Save the table as CSV in UTF-8, or give its `encoding` (--encoding)."
    with limits.reported_as(f"The text cannot be read, or is cut: {{}}. {remedy}"):
        text = content.decode(encoding).removeprefix("\ufeff")
    if "\0" in text:
        raise TabsymError(f"The file is not text, or it is damaged. {remedy}")
    return unicodedata.normalize("NFC", text).encode()
