"""A file's bytes, out of whatever compression or archive they came in."""

import bz2
import gzip
import lzma
import re
import tarfile
import zipfile
import zlib
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import Any

import pyarrow as pa

from tabsym.data.reading.limits import check_bytes
from tabsym.data.reading.notes import Notes, listed
from tabsym.errors import TabsymError

_DECOMPRESSORS: dict[bytes, Any] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda source: pa.input_stream(source, compression="zstd"),
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_TABLE_SUFFIXES = {".csv", ".tsv", ".tab", ".data", ".parquet", ".pq", ".arff", ".xlsx", ".xlsm"}
_MOST_LAYERS = 4
# zipfile raises RuntimeError for a password or a method that it lacks.
_DAMAGE = (
    OSError,
    EOFError,
    RuntimeError,
    lzma.LZMAError,
    zlib.error,
    zipfile.BadZipFile,
    tarfile.TarError,
)


def unpack(path: Path, notes: Notes) -> bytes:
    content = _read_file(path)
    for _ in range(_MOST_LAYERS):
        try:
            inner = _unwrap(content, notes)
        except _DAMAGE as error:
            raise TabsymError(
                f"The compressed file is damaged, cut short or locked ({error}). "
                "Copy it again, or unpack it yourself."
            ) from error
        if inner is None:
            return content
        content = inner
    raise TabsymError("The file is an archive within archives. Unpack it yourself.")


def is_workbook(content: bytes) -> bool:
    """Unpacking leaves no other zip file."""
    return content.startswith(_ZIP)


def _read_file(path: Path) -> bytes:
    try:
        path = path.expanduser()
        check_bytes(path.stat().st_size)
        with path.open("rb") as stream:
            return _read_within_limit(stream)
    except FileNotFoundError:
        raise TabsymError("There is no such file. Check the path.") from None
    except IsADirectoryError:
        raise TabsymError("This is a folder. Name one file with the whole table.") from None
    except (OSError, RuntimeError) as error:
        raise TabsymError(f"The file cannot be opened ({error}). Check the path.") from error


def _unwrap(content: bytes, notes: Notes) -> bytes | None:
    """What is inside the outermost layer, if there is one."""
    for signature, decompress in _DECOMPRESSORS.items():
        if re.match(signature, content):
            with decompress(BytesIO(content)) as stream:
                return _read_within_limit(stream)
    if content.startswith(_ZIP):
        with zipfile.ZipFile(BytesIO(content)) as archive:
            # zipfile never gives more bytes than a member declares.
            sizes = {m.filename: m.file_size for m in archive.infolist() if not m.is_dir()}
            if "[Content_Types].xml" in sizes or "mimetype" in sizes:
                check_bytes(sum(sizes.values()))
                return None
            with archive.open(_the_table(sizes, notes)) as stream:
                return _read_within_limit(stream)
    if content[257:263] in (b"ustar\0", b"ustar ") and b"\0" in content[:257]:
        with tarfile.open(fileobj=BytesIO(content)) as tar:
            sizes = {member.name: member.size for member in tar if member.isfile()}
            return _read_within_limit(tar.extractfile(_the_table(sizes, notes)))
    return None


def _the_table(sizes: dict[str, int], notes: Notes) -> str:
    # macOS adds a hidden twin of every file.
    files = [name for name in sizes if not PurePosixPath(name).name.startswith(".")]
    tables = [name for name in files if _TABLE_SUFFIXES & set(PurePosixPath(name.lower()).suffixes)]
    candidates = tables or files
    if len(candidates) != 1:
        held = f"the {listed('file', candidates)}" if candidates else "no file"
        raise TabsymError(f"The archive holds {held}. Unpack it and name one table.")
    (name,) = candidates
    check_bytes(sizes[name])
    if len(files) > 1:
        notes.add(f"Read {name!r}, the only table in the archive.")
    return name


def _read_within_limit(stream: Any) -> bytes:
    content = BytesIO()
    while block := stream.read(2**22):
        check_bytes(content.tell() + len(block))
        content.write(block)
    return content.getvalue()
