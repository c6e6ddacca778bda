"""Timing rivals in turns, so that a busy machine slows all of them alike."""

import time
from collections.abc import Callable, Mapping


def best_seconds(
    rivals: Mapping[str, Callable[[], object]],
    repeats: int,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Each rival's fastest call. The first round warms up and does not count."""
    best = dict.fromkeys(rivals, float("inf"))
    for round_number in range(repeats + 1):
        for name, call in rivals.items():
            started = clock()
            call()
            if round_number:
                best[name] = min(best[name], clock() - started)
    return best
