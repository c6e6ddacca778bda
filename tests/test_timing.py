import pytest

from tabsym.studies.sequence.timing import time_network
from tiny import tiny_settings

SETTINGS = tiny_settings()
TRANSFORMER = SETTINGS.recipes["transformer_pfn"].network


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
