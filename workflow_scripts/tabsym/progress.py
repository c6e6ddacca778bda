"""Progress with time left, as whole lines, so that parallel jobs and log files stay readable."""

import sys
import time
from collections.abc import Iterator, Sequence
from datetime import timedelta
from typing import TypeVar

SECONDS_BETWEEN_LINES = 20.0

Item = TypeVar("Item")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def with_progress(items: Sequence[Item], label: str, *, done_before: int = 0) -> Iterator[Item]:
    """Yield `items`, and say now and then how far the loop has come."""
    started = last_line = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        now = time.monotonic()
        if now - last_line >= SECONDS_BETWEEN_LINES and done < len(items):
            left = timedelta(seconds=round((now - started) / done * (len(items) - done)))
            say(f"{label}: {done_before + done:,} of {done_before + len(items):,}, {left} left")
            last_line = now
