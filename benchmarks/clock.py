"""Timing rivals in turns, so that a busy machine slows all of them alike."""

import time
from collections.abc import Callable, Mapping


def best_seconds(rivals: Mapping[str, Callable[[], object]], repeats: int) -> dict[str, float]:
    """Each rival's fastest call. The first round warms up and does not count."""
    best = dict.fromkeys(rivals, float("inf"))
    for round_number in range(repeats + 1):
        for name, call in rivals.items():
            started = time.perf_counter()
            call()
            if round_number:
                best[name] = min(best[name], time.perf_counter() - started)
    return best
