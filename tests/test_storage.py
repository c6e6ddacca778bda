import numpy as np
import pandas as pd
import pytest

from tabsym.errors import TabsymError
from tabsym.files import atomic
from tabsym.networks.checkpoints import load_checkpoint, save_checkpoint
from tabsym.tables import load_table, save_table

FORMATS = {
    "table": (save_table, load_table, pd.DataFrame({"a": [1.5, 2.5]})),
    "checkpoint": (save_checkpoint, load_checkpoint, {"a": np.array([1.5, 2.5])}),
}
both_formats = pytest.mark.parametrize(("save", "load", "content"), FORMATS.values(), ids=FORMATS)


@both_formats
def test_files_carry_their_version_and_provenance(tmp_path, save, load, content):
    save(content, tmp_path / "file", {"seed": 3})
    found, header = load(tmp_path / "file")
    assert list(found["a"]) == [1.5, 2.5]
    assert (header["format_version"], header["seed"]) == (3, 3)
    assert header["versions"]["numpy"] == np.__version__


@both_formats
def test_a_newer_format_is_refused(tmp_path, save, load, content):
    save(content, tmp_path / "file", {"format_version": 99})
    with pytest.raises(TabsymError, match=r"version 99.*Upgrade"):
        load(tmp_path / "file")


@both_formats
def test_a_truncated_file_is_named(tmp_path, save, load, content):
    path = tmp_path / "cut_short"
    save(content, path, {})
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(TabsymError, match="cut_short"):
        load(path)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "file"
    path.write_text("old")

    def write_half():
        with atomic(path) as scratch:
            scratch.write_text("ne")
            raise OSError("disk full")

    with pytest.raises(OSError, match="disk full"):
        write_half()
    assert [(file.name, file.read_text()) for file in tmp_path.iterdir()] == [("file", "old")]
