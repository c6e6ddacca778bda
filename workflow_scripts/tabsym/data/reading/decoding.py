"""Text in any usual encoding, as UTF-8."""

import re
import unicodedata
from io import BytesIO

import chardet

from tabsym.data.reading.formats import refuse_other_formats
from tabsym.data.reading.request import Request
from tabsym.errors import TabsymError

_ENCODINGS = [
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"),
]
_REMEDY = "Save the table as CSV in UTF-8, or give its `encoding` (--encoding)."


def as_utf8(content: bytes, encoding: str | None, request: Request) -> bytes:
    refuse_other_formats(content := content.removeprefix(b"\xef\xbb\xbf"))
    if b"\0" in content and re.match(rb"[^\0\xfe\xff][^\0]*?[\r\n][^\0]", content):
        content = re.sub(rb'(?<!\0)\0{1,255}(?=[,;\t|"\r\n])', b"", content)  # fixed-width padding
    elif content.isascii() and 0 not in content and not encoding:
        return content
    try:
        text = content.decode(encoding or _guess(content, request)).removeprefix("\ufeff")
    except (LookupError, UnicodeError) as error:
        raise TabsymError(f"The text cannot be read, or is cut: {error}. {_REMEDY}") from error
    if "\0" in text:
        raise TabsymError(f"The file is not text, or it is damaged. {_REMEDY}")
    return unicodedata.normalize("NFC", text).encode()


def _guess(content: bytes, request: Request) -> str:
    # Lines of plain ASCII say nothing of the encoding, and would drown the few that do.
    telling = b"".join(line for line in BytesIO(content) if not line.isascii() or 0 in line)
    found = chardet.detect(
        telling, include_encodings=_ENCODINGS, max_bytes=len(telling) + 1, compat_names=False
    )
    encoding = found["encoding"] or "utf-8"
    is_code_page = not encoding.startswith("utf")
    if is_code_page and re.search(rb"[A-Za-z]\xc3[\x80-\xbf][a-z]", telling):
        raise TabsymError(f"The file mixes UTF-8 with other bytes, or is cut short. {_REMEDY}")
    if is_code_page:
        request.note(
            f"Read the text as {encoding}, a guess. If letters look wrong, give `encoding`."
        )
    return encoding
