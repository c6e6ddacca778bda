"""Errors for a table that is too large, or that its library cannot parse."""

from collections.abc import Iterator
from contextlib import contextmanager

from tabsym.errors import TabsymError

MAX_BYTES = 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 100_000_000


def check_size(rows: int = 0, columns: int = 0, nbytes: int = 0) -> None:
    counts = {"columns": columns, "rows": rows, "cells": rows * columns, "bytes": nbytes}
    limits = (MAX_COLUMNS, MAX_ROWS, MAX_CELLS, MAX_BYTES)
    for (noun, count), limit in zip(counts.items(), limits, strict=True):
        if count > limit:
            raise TabsymError(
                f"The uncompressed table has more than {limit:,} {noun}. Save a part."
            )


@contextmanager
def reported_as(message: str) -> Iterator[None]:
    """Turn a parser's exception, of whatever class, into a TabsymError with this message."""
    try:
        yield
    except TabsymError:
        raise
    except Exception as error:
        raise TabsymError(message.format(error)) from error
