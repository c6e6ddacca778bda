"""One line of the doctor's report."""

import textwrap
from collections.abc import Callable
from typing import Literal, NamedTuple

WIDTH = 100


class Check(NamedTuple):
    # A note is something missing or slow. A failure is a wrong result, or no result.
    status: Literal["ok", "note", "FAIL"]
    subject: str
    found: str
    remedy: str = ""

    def text(self) -> str:
        line = f"{self.status:4}  {self.subject}: {self.found} {self.remedy}"
        return textwrap.fill(line, WIDTH, subsequent_indent=" " * 6, break_on_hyphens=False)


def attempted(subject: str, check: Callable[[], str], remedy: str) -> Check:
    """`check` says what it found, and raises if that is wrong."""
    try:
        return Check("ok", subject, check())
    except Exception as error:  # a broken library or driver can raise anything
        return Check("FAIL", subject, f"{str(error).rstrip('.') or type(error).__name__}.", remedy)
