"""The largest table that is read. Each format checks as soon as it knows a size."""

from tabsym.errors import TabsymError

MAX_BYTES = 2**30
MAX_ROWS = 10_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 100_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise TabsymError(
            f"The table takes more than {MAX_BYTES / 2**30:g} GiB uncompressed, which is the "
            "limit. Save a sample of its rows."
        )


def check_shape(rows: int, columns: int) -> None:
    for count, limit, noun in [
        (columns, MAX_COLUMNS, "columns"),
        (rows, MAX_ROWS, "rows"),
        (rows * columns, MAX_CELLS, "cells"),
    ]:
        if count > limit:
            raise TabsymError(
                f"The table has more than {limit:,} {noun}, which is the limit. Save a part of it."
            )
