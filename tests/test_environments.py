"""pyproject.toml, the lock and the conda files agree, and each way of installing works."""

import os
import re
import shutil
import site
import sys
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from supported import obstacle

from tabsym.tables import load_table
from workflow import ROOT, SMALL, TABSYM_RUN, UNDRAWN, assert_same_results, run, write_config

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = PROJECT["optional-dependencies"]


def by_name(lines):
    wanted = (line for line in lines if line.strip() and not line.startswith("#"))
    return {canonicalize_name(one.name): one for one in map(Requirement, wanted)}


def pip_section(file):
    return by_name(yaml.safe_load((ROOT / "envs" / file).read_text())["dependencies"][-1]["pip"])


LOCK = by_name((ROOT / "envs/lock.txt").read_text().splitlines())
FOR_JOBS = by_name([*PROJECT["dependencies"], *EXTRAS["tabpfn"], *EXTRAS["tabicl"]])


def test_the_lock_pins_every_dependency_within_its_range():
    for name, wanted in (FOR_JOBS | by_name(EXTRAS["dev"])).items():
        (pin,) = LOCK[name].specifier
        assert pin.operator == "=="
        assert pin.version in wanted.specifier, name


def test_the_conda_environment_has_the_locks_version_of_all_that_jobs_import():
    needed = {name for name in FOR_JOBS if not name.startswith("snakemake")} | {"xgboost-cpu"}
    assert pip_section("tabsym.yaml") == {name: LOCK[name] for name in needed}
    assert pip_section("model.yaml").keys() < needed


@pytest.mark.system
def test_installed_from_a_git_url_it_runs_outside_the_checkout(tmp_path):
    source, venv, work = tmp_path / "source", tmp_path / "venv", tmp_path / "work"
    unwanted = shutil.ignore_patterns(".*", "docs", "tests", "__pycache__", "*.egg-info")

    def ignored(folder, names):
        return unwanted(folder, names) | ({"results"} if Path(folder) == ROOT else set())

    shutil.copytree(ROOT, source, symlinks=True, ignore=ignored)
    for words in (["init"], ["add", "."], ["commit", "--message=all"]):
        run(source, "git", "-c", "user.name=test", "-c", "user.email=test@example.org", *words)
    # pip builds the wheel that it would build anywhere. The libraries come from this environment.
    wheel = ["wheel", "--no-deps", "--no-build-isolation", f"git+{source.as_uri()}"]
    run(tmp_path, sys.executable, "-m", "pip", *wheel)
    shutil.rmtree(source)
    run(tmp_path, sys.executable, "-m", "venv", "--without-pip", venv)
    install = ["install", "--no-deps", *tmp_path.glob("*.whl")]
    run(tmp_path, sys.executable, "-m", "pip", "--python", venv / "bin/python", *install)
    (packages,) = venv.glob("lib/*/site-packages")
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))

    work.mkdir()
    tabsym, clean = venv / "bin/tabsym", {"PYTHONPATH": "", "PATH": os.defpath}
    small = write_config(work, SMALL, {"models": "transformer_pfn_small"})
    output = run(work, tabsym, "run", "rotation", *small, environment=clean)
    assert str(ROOT / "workflow_scripts") not in output
    assert (work / "results/report.html").exists()
    assert "slurm" in run(
        work, tabsym, "run", "-n", "--profile", "slurm", *small, environment=clean
    )
    (work / "t.csv").write_text(
        "x,z,y\n" + "".join(f"{n % 7},{n % 3},{n % 2}\n" for n in range(40))
    )
    audit = ["audit", "t.csv", "--target", "y", "--model", "logistic", "--require", "row_order"]
    assert "invariant" in run(work, tabsym, *audit, "--out", "report", environment=clean)


OWN_ENVIRONMENT = {"definitions": {"gated": {"conda": "mine.yaml"}}}


def test_a_model_with_an_environment_is_not_run_without_it(tmp_path):
    config = write_config(tmp_path, SMALL, OWN_ENVIRONMENT)
    assert "--sdm conda" in run(tmp_path, *TABSYM_RUN, "rotation", "-n", *config, succeeds=False)


@pytest.mark.system
@pytest.mark.skipif(
    not os.environ.get("TABSYM_TEST_CONDA"), reason="the conda test runs only under .ci/run"
)
def test_under_conda_each_job_runs_in_its_environment(tmp_path, tmp_path_factory):
    shutil.copy(ROOT / "envs/model.yaml", tmp_path / "mine.yaml")
    config = write_config(tmp_path, SMALL, OWN_ENVIRONMENT)
    lazily = {"PIP_COMPILE": "0", "PYTHONDONTWRITEBYTECODE": ""}  # most of torch is never imported
    run(tmp_path, *TABSYM_RUN, "rotation", "--sdm", "conda", *config, environment=lazily)

    assert tmp_path / ".snakemake/conda" in Path((tmp_path / "interpreter").read_text()).parents
    libraries = load_table(tmp_path / "results/tables/rotation_keys.parquet")[0].versions
    assert sorted("torch" in versions for versions in libraries) == [False, True]
    assert not any("tabsym" in versions for versions in libraries)  # it is installed in .venv alone

    local = tmp_path_factory.mktemp("local")
    run(local, *TABSYM_RUN, "rotation", *UNDRAWN, *write_config(local, SMALL))
    # Here the model has this environment's packages, which are part of its key.
    assert_same_results(tmp_path / "results", local / "results", but=("key", "packages", "files"))


def test_only_the_lock_names_the_build_of_xgboost_that_overwrites_another():
    assert {name for name in FOR_JOBS if "xgboost" in name} == {"xgboost"}
    assert FOR_JOBS["xgboost"].marker is None


@pytest.mark.parametrize(
    ("machine", "reason"),
    [
        (((3, 11), "Linux", "x86_64", ("glibc", "2.28")), "^$"),
        (((3, 14), "Darwin", "arm64", ("", "")), "^$"),
        (((3, 10), "Linux", "x86_64", ("glibc", "2.36")), "3.11 to 3.14"),
        (((3, 15), "Linux", "x86_64", ("glibc", "2.36")), "Python 3.15"),
        (((3, 12), "Darwin", "x86_64", ("", "")), "Intel Macs"),
        (((3, 12), "Linux", "x86_64", ("glibc", "2.9")), "has glibc 2.9"),
        (((3, 12), "Linux", "x86_64", ("", "")), "another C library"),
    ],
)
def test_a_machine_that_the_pinned_torch_has_no_wheel_for_is_told_so(machine, reason):
    assert re.search(reason, obstacle(*machine))


def test_the_set_up_says_so_before_it_installs_anything(tmp_path):
    shutil.copytree(ROOT / "envs", tmp_path / "envs")
    for file in ("run", "pyproject.toml"):
        shutil.copy(ROOT / file, tmp_path)
    (tmp_path / "sitecustomize.py").write_text(
        "import platform; platform.system = lambda: 'Darwin'; platform.machine = lambda: 'x86_64'"
    )
    output = run(tmp_path, "./run", succeeds=False, environment={"PYTHONPATH": str(tmp_path)})
    assert output.startswith("The pinned torch has no wheel for Intel Macs")
    assert not (tmp_path / ".venv").exists()
