"""A file's bytes, out of whatever compression or archive they came in."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from tabsym.data.reading.limits import check_bytes, reported_as
from tabsym.data.reading.request import Request, listed
from tabsym.errors import TabsymError

_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda source: pa.input_stream(source, compression="zstd"),
}
_TABLE = r"(?i).*\.(csv|tsv|tab|data|parquet|pq|arff|xls[xm]|feather|orc|dta|sas7bdat|xpt)(\.|$)"


def unpack(path: Path, request: Request) -> bytes:
    with reported_as("The file cannot be opened ({}). Check the path."):
        if (path := path.expanduser()).is_dir():
            raise TabsymError("This is a folder. Name one file with the whole table.")
        if not path.exists():
            raise TabsymError("There is no such file. Check the path.")
        check_bytes(path.stat().st_size)
        content = _within_limit(path.open("rb"))
    with reported_as("The archive is damaged, cut short or locked ({}). Copy or unpack it again."):
        for _ in range(4):
            if (inner := _open_outer_layer(content, request)) is None:
                return content
            content = _within_limit(inner)
    raise TabsymError("The file is an archive within archives. Unpack it yourself.")


def _open_outer_layer(content: bytes, request: Request) -> Any:
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, content):
            return decompress(BytesIO(content))
    if content.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        archive = zipfile.ZipFile(BytesIO(content))
        if not {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            return archive.open(
                _the_table([n for n in archive.namelist() if n[-1] != "/"], request)
            )
        check_bytes(sum(member.file_size for member in archive.infolist()))  # a workbook
    if content[257:263] in (b"ustar\0", b"ustar ") and b"\0" in content[:257]:
        tar = tarfile.TarFile(fileobj=BytesIO(content))
        return tar.extractfile(_the_table([m.name for m in tar if m.isfile()], request))
    return None


def _the_table(names: list[str], request: Request) -> str:
    files = [name for name in names if not PurePosixPath(name).name.startswith(".")]  # from macOS
    tables = [name for name in files if re.match(_TABLE, PurePosixPath(name).name)] or files
    if len(tables) != 1:
        held = f"the {listed('file', tables)}" if tables else "no file"
        raise TabsymError(f"The archive holds {held}. Unpack it and name one table.")
    if len(files) > 1:
        request.note(f"Read {tables[0]!r}, the only table in the archive.")
    return tables[0]


def _within_limit(stream: Any) -> bytes:
    with stream, BytesIO() as content:
        while block := stream.read(2**22):
            check_bytes(content.tell() + content.write(block))
        return content.getvalue()
