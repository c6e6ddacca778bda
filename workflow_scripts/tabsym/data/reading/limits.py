"""The largest table that is read, and the refusal of one that its library cannot read."""

from collections.abc import Iterator
from contextlib import contextmanager

from tabsym.errors import TabsymError

MAX_BYTES = 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 100_000_000


def check_bytes(size: int) -> None:
    _check(size, MAX_BYTES, "bytes uncompressed")


def check_shape(rows: int, columns: int) -> None:
    _check(columns, MAX_COLUMNS, "columns")
    _check(rows, MAX_ROWS, "rows")
    _check(rows * columns, MAX_CELLS, "cells")


def _check(count: int, limit: int, noun: str) -> None:
    if count > limit:
        raise TabsymError(f"The table has more than {limit:,} {noun}, the limit. Save a part.")


@contextmanager
def reported_as(message: str) -> Iterator[None]:
    """The libraries let through whatever their parsers raise."""
    try:
        yield
    except TabsymError:
        raise
    except Exception as error:
        raise TabsymError(message.format(error)) from error
