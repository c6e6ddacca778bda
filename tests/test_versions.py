"""A short run at the lowest declared versions, and one on the newest supported Python."""

import json
import re
import shutil
import site
import sys
import tomllib

import pytest
from supported import NEWEST, OLDEST

from tabsym.tables import load_table
from workflow import ROOT, run, write_config

pytestmark = pytest.mark.system

DECLARED = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
WITHOUT_TORCH = ["logistic", "xgboost"]


@pytest.fixture(scope="module")
def uv(tmp_path_factory):
    """It installs in seconds what takes pip minutes."""
    folder = tmp_path_factory.mktemp("uv")
    run(folder, sys.executable, "-m", "pip", "install", "--target", folder, "uv==0.14.0")
    return [folder / "bin/uv", "--cache-dir", folder / "cache"]


def installed(uv, folder, python, requirements):
    """The Python of a new environment. PyPI's torch and xgboost bring gigabytes of CUDA."""
    wanted = [re.sub(r"^xgboost\b", "xgboost-cpu", r) for r in requirements if r[:5] != "torch"]
    run(folder, *uv, "venv", "--python", python, "venv")
    run(folder, *uv, "pip", "install", "--python", "venv", *wanted)
    return folder / "venv/bin/python"


def short_run(folder, python, models):
    """Two studies with their tests, figures and report. Returns the versions that computed them."""
    settings = {
        "results": "results",
        "models": models,
        "rotation": {"tasks": ["anes96"], "draws": 2, "split": {"max_context_rows": 100}},
        "sequence": {"tasks": ["iris", "wine"], "splits": 2, "timing": {"max_log2_rows": 6}},
    }
    command = [python, "-m", "tabsym", "run", "rotation", "sequence"]
    source = {"PYTHONPATH": str(ROOT / "workflow_scripts"), "PYTHONDONTWRITEBYTECODE": ""}
    run(folder, *command, *write_config(folder, settings), environment=source)
    scores = load_table(folder / "results/tables/scores.parquet")[0]
    assert (scores.groupby("model").auroc.mean()[models] > 0.8).all()
    assert (folder / "results/report.html").exists()
    return json.loads(load_table(folder / "results/tables/rotation_keys.parquet")[0].versions[0])


@pytest.mark.skipif(sys.version_info[:2] != OLDEST, reason="they have no wheels for this Python")
def test_the_lowest_declared_versions_work_together(uv, tmp_path):
    lowest = [requirement.replace(">=", "==") for requirement in DECLARED]
    python = installed(uv, tmp_path, sys.executable, lowest)
    (packages,) = tmp_path.glob("venv/lib/*/site-packages")
    (packages / "torch.pth").write_text("\n".join(site.getsitepackages()))  # searched last
    versions = short_run(tmp_path, python, [*WITHOUT_TORCH, "hydra_pfn_joint_small"])
    for name in ("numpy", "scipy", "pandas", "scikit-learn"):
        assert f"{name}=={versions[name].removesuffix('.0')}" in lowest
    run(tmp_path, python, "-c", "from scipy.stats import ortho_group; ortho_group.rvs(1)")


@pytest.mark.skipif(not shutil.which("micromamba"), reason="that Python comes from micromamba")
def test_the_lock_works_on_the_newest_python(uv, tmp_path):
    newest = "{}.{}".format(*NEWEST)
    create = ["create", "--yes", "--prefix", tmp_path / "python", "--channel", "conda-forge"]
    run(tmp_path, "micromamba", *create, f"python={newest}")
    locked = ["--constraint", str(ROOT / "envs/lock.txt"), *DECLARED]
    python = installed(uv, tmp_path, tmp_path / "python/bin/python", locked)
    assert "torch" not in short_run(tmp_path, python, WITHOUT_TORCH)
