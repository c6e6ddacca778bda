"""A user's model runs again when anything that it is made of changes, and only then."""

import pytest

from tabsym.errors import TabsymError
from tabsym.studies.registry import load_settings, start_run

FILES = {
    "model.py": "import numpy\nfrom parts import head\n",
    "parts/__init__.py": "",
    "parts/head.py": "def build():\n    from . import layers\n    import model\n",
    "parts/layers.py": "WIDTH = 1\n",
    "parts/unused.py": "",
    "weights.bin": "1",
    "vocabulary/words.txt": "a",
}


def planned(path="model.py:make", study="sequence", **definition):
    mine = {"kind": "imported", "path": path, "parameters": {"load": {"from": ["weights.bin"]}}}
    own = {"definitions": {"mine": mine | {"files": "vocabulary"} | definition}, "models": "mine"}
    return set(start_run(load_settings(own)).plan(study).jobs)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    return tmp_path


@pytest.mark.parametrize("path", ["model.py:make", "model:make"])
@pytest.mark.parametrize("changed", FILES)
def test_a_change_is_noticed_where_it_can_matter(folder, path, changed):
    before = planned(path)
    (folder / changed).write_text(FILES[changed] + "# a comment\n" * changed.endswith(".py"))
    assert planned(path) == before
    (folder / changed).write_text(FILES[changed] + "x = 2\n")
    assert (planned(path) == before) == (changed == "parts/unused.py")


def test_a_listed_file_must_exist():
    with pytest.raises(TabsymError, match=r"`files` lists gone\.txt"):
        planned(files=["gone.txt"])


def test_the_long_context_study_takes_a_model_that_models_names():
    assert any("length/randhie/mine" in str(path) for path in planned(study="length"))
    unnamed = {"definitions": {"mine": {"kind": "imported", "path": "model:make"}}}
    assert "length" not in start_run(load_settings(unnamed)).studies
