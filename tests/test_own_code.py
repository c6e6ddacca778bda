"""A user's model runs again when anything that it is made of changes, and only then."""

from types import SimpleNamespace

import pytest

from tabsym import provenance
from tabsym.errors import TabsymError
from tabsym.studies.registry import load_settings, start_run
from tabsym.workflow.jobs import own_code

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


def test_a_change_in_an_installed_package_is_noticed(folder, monkeypatch):
    (package := folder / "site/theirs").mkdir(parents=True)
    (package / "__init__.py").write_text("from theirs.inner import make\n")
    (package / "inner.py").write_text("make = 1\n")
    (folder / "user.py").write_text("from theirs import make\n")
    monkeypatch.syspath_prepend(folder / "site")
    before = planned("theirs:make"), planned("user.py:make")
    (package / "inner.py").write_text("make = 22\n")
    assert planned("theirs:make") != before[0]
    assert planned("user.py:make") != before[1]


@pytest.mark.parametrize(
    ("model", "library"),
    [("xgboost", "xgboost"), ("logistic", "scikit-learn"), ("mine", "scikit-learn")],
)
def test_another_version_of_its_library_runs_a_model_again(monkeypatch, model, library):
    mine = {"kind": "imported", "path": "sklearn.naive_bayes:GaussianNB"}
    settings = load_settings({"definitions": {"mine": mine}, "models": f"{model},gram_pfn"})
    before = set(start_run(settings).plan("sequence").jobs)
    monkeypatch.setitem(provenance.versions(), library, "99")
    monkeypatch.setattr(own_code, "metadata", SimpleNamespace(version=lambda _: "99"))
    changed = set(start_run(settings).plan("sequence").jobs) - before
    assert {path.parent.name for path in changed} == {model}


def test_a_job_refuses_code_that_was_edited_since_planning(folder):
    (folder / "edited.py").write_text("from sklearn.naive_bayes import GaussianNB as make\n")
    own = {"definitions": {"mine": {"kind": "imported", "path": "edited.py:make"}}}
    plan = start_run(load_settings(own, {"models": "mine", "tasks": "wine"})).plan("sequence")
    download, evaluation = plan.jobs.values()
    download.run_as_planned()
    (folder / "edited.py").write_text("from sklearn.dummy import DummyClassifier as make\n")
    with pytest.raises(TabsymError, match=r"edited\.py:make.*has changed since this run began"):
        evaluation.run_as_planned()
    assert not evaluation.output.exists()
