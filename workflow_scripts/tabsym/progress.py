"""Messages and progress, on standard error."""

import sys
from collections.abc import Iterator, Sequence
from typing import TextIO, TypeVar

SECONDS_BETWEEN_LINES = 20
LINE = "{desc}: {n:,} of {total:,}, {remaining} left\n"

Item = TypeVar("Item")


# While a job's output goes to its log, this has the console, which shows notes and errors too.
consoles: list[TextIO] = []


def say(message: str) -> None:
    is_shown = message.startswith(("Note: ", "Warning: ", "Error: "))
    for stream in (sys.stderr, *(consoles if is_shown else ())):
        print(message, file=stream, flush=True)


def with_progress(
    items: Sequence[Item],
    label: str,
    *,
    done_before: int = 0,
    seconds: float = SECONDS_BETWEEN_LINES,
) -> Iterator[Item]:
    """Yield `items`, with a whole line now and then, so that a log file stays readable."""
    from tqdm import tqdm

    yield from tqdm(
        items,
        label,
        total=done_before + len(items),
        initial=done_before,
        bar_format=LINE,
        delay=seconds,
        mininterval=seconds,
        maxinterval=float("inf"),
        miniters=1,
    )
