"""Text in any usual encoding, as UTF-8."""

import codecs
import re
import unicodedata
from contextlib import suppress

from charset_normalizer import CharsetMatch, from_bytes

from tabsym.data.reading.notes import Notes
from tabsym.errors import TabsymError

# Unicode, then the Windows code pages. Of two that fit equally well, the earlier one wins.
_ENCODINGS = [
    *("utf_16", "utf_32", "utf_16_le", "utf_16_be"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp932", "gb18030", "cp949", "big5"),
]
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook (xls), or one with a password",
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer, not the file it points to",
}
_REMEDY = "Save the table as CSV in UTF-8, Parquet, ARFF or xlsx."
_NOT_TEXT = f"The file is not text, or it is damaged. {_REMEDY}"


def as_utf8(content: bytes, notes: Notes) -> bytes:
    content = content.removeprefix(codecs.BOM_UTF8)
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, content[:1000]):
            raise TabsymError(f"The file is {kind}. {_REMEDY}")
    wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if b"\0" in content and b"\0" not in content[:1000].splitlines()[0] and not wide:
        # Fixed-width exports pad their text with zeros. Any others are damage.
        content = re.sub(rb'(?<!\0)\0{1,255}(?=[,;\t|"\r\n])', b"", content)
        if b"\0" in content:
            raise TabsymError(_NOT_TEXT)
    return unicodedata.normalize("NFC", _decode(content, notes)).encode()


def _decode(content: bytes, notes: Notes) -> str:
    if b"\0" not in content:
        with suppress(UnicodeDecodeError):
            return content.decode()
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    readings = {
        encoding: match
        for match in matches
        for encoding in match.could_be_from_charset
        if "\0" not in str(match)
    }
    if not readings:
        raise TabsymError(_NOT_TEXT)
    encoding = min(readings, key=lambda name: _doubt(name, readings[name]))
    if not encoding.startswith("utf"):
        if _is_partly_utf8(content, encoding):
            raise TabsymError(f"The file mixes UTF-8 with other bytes, or is cut short. {_REMEDY}")
        notes.add(f"Read the text as {encoding}, a guess: the file is not in UTF-8.")
    return str(readings[encoding])


def _doubt(encoding: str, match: CharsetMatch) -> tuple[float, ...]:
    """A table has little prose to judge by, so the commonest code page gets a head start."""
    head_start = 0.25 if encoding == "cp1252" else 0.0
    return (match.chaos - match.coherence - head_start, _ENCODINGS.index(encoding))


def _is_partly_utf8(content: bytes, encoding: str) -> bool:
    """Then one word would be read in two ways, as two categories."""
    foreign = len(content.translate(None, bytes(range(128))))
    invalid = len(content) - len(content.decode(errors="ignore").encode())
    accents = encoding == "cp1252" and re.search(rb"\xc3[\x80-\xbf]", content)
    return bool(accents) or 4 * invalid < foreign
