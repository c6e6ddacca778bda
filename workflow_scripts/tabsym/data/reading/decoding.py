"""Text in any usual encoding, as UTF-8."""

import codecs
import re

from charset_normalizer import from_bytes

from tabsym.data.reading.notes import Notes
from tabsym.errors import TabsymError

# Unicode, then the Windows code pages. Of two that fit equally well, the earlier one wins.
_ENCODINGS = [
    "utf_8",
    "utf_16",
    "utf_32",
    "utf_16_le",
    "utf_16_be",
    "cp1252",
    "cp1250",
    "cp1251",
    "cp1253",
    "cp932",
    "gb18030",
    "cp949",
    "big5",
]
_OTHER_FORMATS = {
    rb"\xd0\xcf\x11\xe0": "an old Excel workbook (xls), or one with a password",
    rb"(?i)\s*<(!doctype|html|\?xml|table)": "a web page or XML",
    rb'\s*(\[\s*)?\{\s*"': "JSON",
    rb"version https://git-lfs": "a Git LFS pointer, not the file it points to",
}
_REMEDY = "Save the table as CSV in UTF-8, Parquet, ARFF or xlsx."


def as_utf8(content: bytes, notes: Notes) -> bytes:
    content = content.removeprefix(codecs.BOM_UTF8)
    for signature, kind in _OTHER_FORMATS.items():
        if re.match(signature, content[:1000]):
            raise TabsymError(f"The file is {kind}. {_REMEDY}")
    if content.isascii() and b"\0" not in content:
        return content
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False)
    readings = {
        encoding: match
        for match in matches
        for encoding in match.could_be_from_charset
        if "\0" not in str(match)
    }
    if not readings:
        raise TabsymError(f"The file is not text, or it is damaged. {_REMEDY}")
    # Bytes are almost never valid UTF-8 by chance.
    encoding = min(readings, key=lambda e: (e != "utf_8", readings[e].chaos, _ENCODINGS.index(e)))
    if encoding == "cp1252" and re.search(rb"\xc3[\x80-\xbf]", content):
        raise TabsymError(f"The file mixes UTF-8 with other bytes, or is cut short. {_REMEDY}")
    if not encoding.startswith("utf"):
        notes.add(f"Read the text as {encoding}, a guess: the file is not in UTF-8.")
    return str(readings[encoding]).encode()
