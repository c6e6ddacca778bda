"""Messages and progress, on standard error."""

import sys
from collections.abc import Iterator, Sequence
from typing import TypeVar

SECONDS_BETWEEN_LINES = 20
LINE = "{desc}: {n:,} of {total:,}, {remaining} left\n"

Item = TypeVar("Item")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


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
