import multiprocessing
import signal

import pytest

from tabsym.studies.sequence import timing as passes
from tabsym.studies.sequence.timing import time_network
from tiny import tiny_settings

SETTINGS = tiny_settings()
TRANSFORMER = SETTINGS.recipes["transformer_pfn_small"].network


def timings(**changes):
    timing = SETTINGS.sequence.timing.model_copy(update=changes)
    return time_network("model", TRANSFORMER, timing, full_attention=True)


def test_slow_sizes_stop_at_the_fewest_repeats():
    table = timings(repeats=5, min_repeats=2, seconds_per_size=1e-9)
    assert table[["rows", "repeat"]].to_numpy().tolist() == [[32, 0], [32, 1], [64, 0], [64, 1]]
    assert (table.status == "ok").all()
    assert (table[["seconds", "peak_mb"]] > 0).all(axis=None)


@pytest.mark.parametrize(
    ("cap", "status"), [({"max_seconds": 1e-3}, "timeout"), ({"max_memory_mb": 1}, "out_of_memory")]
)
def test_a_pass_over_a_cap_is_recorded_and_ends_the_series(cap, status):
    table = timings(min_log2_rows=12, max_log2_rows=14, **cap)
    assert table.status.tolist() == [status, "skipped", "skipped"]
    assert "seconds" not in table


def on_a_gpu(one_pass, **changes):
    """The records of a child that warms up each size, with `one_pass` for its network."""
    timing, context = (
        SETTINGS.sequence.timing.model_copy(update=changes),
        multiprocessing.get_context("fork"),
    )
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=passes._report_passes, args=(sender, one_pass, timing, "cuda"))
    child.start()
    sender.close()
    try:
        return list(passes._supervise(child, receiver, timing, "model"))
    finally:
        child.kill()
        child.join()


def test_a_warm_up_is_not_recorded():
    calls = iter(range(6))
    records = on_a_gpu(lambda _: {"status": "ok", "seconds": next(calls) / 10})
    assert [record["seconds"] for record in records] == [0.1, 0.2, 0.4, 0.5]


def test_a_warm_up_that_never_ends_is_a_timeout(monkeypatch):
    monkeypatch.setattr(passes, "COMPILING_SECONDS", 0)
    records = on_a_gpu(lambda _: signal.pause(), max_seconds=0.01)
    assert records == [{"rows": 32, "repeat": 0, "device": "cuda", "status": "timeout"}]
