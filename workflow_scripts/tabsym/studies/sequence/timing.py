"""Time and peak memory of a forward pass against the number of context rows.

The passes run in a child process, so that one that takes too long or too much can be ended and
recorded.
"""

import multiprocessing
import time
from collections.abc import Callable, Iterator
from contextlib import nullcontext, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import TYPE_CHECKING, Any

import pandas as pd
import psutil

from tabsym.errors import TabsymError
from tabsym.memory import MEGABYTE, peak_resident
from tabsym.progress import say
from tabsym.settings.recipes import RowNetwork

if TYPE_CHECKING:
    from tabsym.studies.sequence.study import Timing

POLL_SECONDS = 0.02
WARM_UP_ROWS = 32
# A size's warm-up may take this long under a lower cap, since Triton compiles for a new length.
COMPILING_SECONDS = 30


def time_network(
    model: str, network: RowNetwork, settings: "Timing", *, full_attention: bool = False
) -> pd.DataFrame:
    """One row per pass. After a size that fails, the larger ones are `skipped`."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_measure, args=(sender, network, settings, full_attention))
    child.start()
    sender.close()
    try:
        records = list(_supervise(child, receiver, settings, model))
    finally:
        child.kill()
        child.join()
    last = records[-1]
    records += [
        {"rows": rows, "repeat": 0, "device": last["device"], "status": "skipped"}
        for rows in _sizes(settings)
        if rows > last["rows"]
    ]
    return pd.DataFrame(records).assign(model=model)


def _sizes(settings: "Timing") -> list[int]:
    return [2**power for power in range(settings.min_log2_rows, settings.max_log2_rows + 1)]


def _supervise(
    child: BaseProcess, messages: Connection, settings: "Timing", model: str
) -> Iterator[dict[str, Any]]:
    """The child announces each pass and then reports on it."""
    while True:
        try:
            announced = messages.recv()
        except EOFError:
            child.join()
            if child.exitcode:
                raise TabsymError(f"Timing {model} failed; the error is above.") from None
            return
        is_warm_up = announced.pop("is_warm_up")
        seconds = max(settings.max_seconds, COMPILING_SECONDS if is_warm_up else 0)
        result = _await_result(child, messages, seconds, settings.max_memory_mb)
        if is_warm_up and result["status"] == "ok":
            continue
        if announced["repeat"] == 0 and result.get("seconds", 1) >= 1:
            say(f"timing {model}: {announced['rows']:,} rows, {result['status']}")
        yield announced | result
        if result["status"] != "ok":
            return


def _await_result(
    child: BaseProcess, messages: Connection, max_seconds: float, max_memory_mb: int
) -> dict[str, Any]:
    deadline = time.monotonic() + max_seconds
    while not messages.poll(POLL_SECONDS):
        with suppress(psutil.NoSuchProcess):
            if psutil.Process(child.pid).memory_info().rss > max_memory_mb * MEGABYTE:
                return {"status": "out_of_memory"}
        if time.monotonic() > deadline:
            return {"status": "timeout"}
    try:
        result: dict[str, Any] = messages.recv()
    except EOFError:
        child.join()
        return {"status": "killed" if (child.exitcode or 0) < 0 else "error"}
    return result


def _measure(messages: Connection, shape: RowNetwork, settings: "Timing", full: bool) -> None:
    import torch
    from torch.nn.attention import SDPBackend, sdpa_kernel

    from tabsym.models.kinds import build_network
    from tabsym.networks.loading import best_device, describe_backend

    torch.set_num_threads(settings.threads)
    device = best_device()
    # The cost of a pass does not depend on the weights, so no checkpoint is needed.
    network = build_network(shape, seed=0).to(device).eval()
    backend = describe_backend(shape, device) if device.type == "cuda" else "cpu"
    queries = torch.randn(1, settings.queries, settings.columns, device=device)

    def one_pass(rows: int) -> dict[str, Any]:
        try:
            context = torch.randn(1, rows, settings.columns, device=device)
            labels = torch.randint(shape.max_classes, (1, rows), device=device)
            _ = labels[0, 0].item()  # waits for the GPU, as does the next `item`
            started = time.perf_counter()
            with torch.no_grad(), sdpa_kernel(SDPBackend.MATH) if full else nullcontext():
                _ = network(context, labels, queries).sum().item()
            seconds = time.perf_counter() - started
        except RuntimeError as error:
            if isinstance(error, torch.OutOfMemoryError) or "allocate memory" in str(error):
                return {"status": "out_of_memory"}
            raise
        # Sizes only grow, so the process's peak is the current size's.
        peak = torch.cuda.max_memory_allocated() if device.type == "cuda" else peak_resident()
        return {"seconds": seconds, "peak_mb": peak / MEGABYTE, "status": "ok"}

    one_pass(WARM_UP_ROWS)  # compiles our scans and fills the caches
    _report_passes(messages, one_pass, settings, backend)


def _report_passes(
    messages: Connection,
    one_pass: Callable[[int], dict[str, Any]],
    settings: "Timing",
    backend: str,
) -> None:
    def reported(rows: int, repeat: int, *, is_warm_up: bool = False) -> dict[str, Any]:
        messages.send({"rows": rows, "repeat": repeat, "device": backend, "is_warm_up": is_warm_up})
        messages.send(result := one_pass(rows))
        return result

    for rows in _sizes(settings):
        if backend != "cpu" and reported(rows, 0, is_warm_up=True)["status"] != "ok":
            return
        spent = 0.0
        for repeat in range(settings.repeats):
            if repeat >= settings.min_repeats and spent > settings.seconds_per_size:
                break
            if (result := reported(rows, repeat))["status"] != "ok":
                return
            spent += result["seconds"]
