"""A study is a folder and a rule file. A kind of model is one class."""

import shutil
import sys
from typing import Literal

import numpy as np
import torch
from sklearn.base import BaseEstimator

from tabsym.models.kinds import Pretrained
from tabsym.networks.loading import load_network
from tabsym.settings.recipes import Network
from tabsym.studies.registry import load_settings, start_run
from tabsym.tables import load_table
from workflow import ROOT, run


def test_a_toy_study_runs_to_the_report(tmp_path):
    for part in ("workflow_scripts", "rules", "envs", "profiles"):
        shutil.copytree(ROOT / part, tmp_path / part, symlinks=True)
    for file in ("Snakefile", "config.yaml"):
        shutil.copy(ROOT / file, tmp_path)

    studies = tmp_path / "workflow_scripts/tabsym/studies"
    shutil.copytree(ROOT / "tests/toy_study", studies / "toy")
    registry = (studies / "registry.py").read_text()
    registration = "from tabsym.studies.toy.study import Toy\nSTUDIES: Registry = {'toy': Toy} | "
    (studies / "registry.py").write_text(registry.replace("STUDIES: Registry = ", registration))
    shutil.move(studies / "toy/toy.smk", tmp_path / "rules")
    rules = (tmp_path / "Snakefile").read_text()
    (tmp_path / "Snakefile").write_text(rules.replace("# The studies.", 'include: "rules/toy.smk"'))

    output = run(tmp_path, sys.executable, "-m", "snakemake", "toy", "--cores", "1")
    assert "Logistic regression ignores signs." in output
    results = tmp_path / "results/quick"
    assert load_table(results / "tables/scores.parquet")[0].draw.tolist() == [0, 1, 2]
    assert "The largest change of each model" in (results / "report.html").read_text()


def test_a_pretrained_kind_is_one_class(tmp_path):
    class MeansNetwork(Network):
        kind: Literal["means"]

    class NearestMean(torch.nn.Module):
        def __init__(self, settings: MeansNetwork):
            super().__init__()
            self.sharpness = torch.nn.Parameter(torch.ones(()))

        def forward(self, context, labels, queries):
            members = torch.nn.functional.one_hot(labels, 2).float()
            means = members.mT @ context / members.sum(1).clamp(min=1)[..., None]
            return -self.sharpness * torch.cdist(queries, means)

    class Estimator(BaseEstimator):
        def __init__(self, checkpoint, encode=False):
            self.checkpoint, self.encode = checkpoint, encode

        def fit(self, X, y):
            self.context = torch.tensor(X).float()[None], torch.tensor(y)[None]

        def predict_proba(self, X):
            network = load_network(self.checkpoint, NearestMean, torch.device("cpu"))
            return network(*self.context, torch.tensor(X).float()[None])[0].softmax(-1).numpy()

    class MeansModel(Pretrained):
        network_settings = MeansNetwork
        kind: Literal["means_pfn"]
        estimator_class = staticmethod(lambda: Estimator)
        network_class = staticmethod(lambda: NearestMean)

    network, short = {"kind": "means", "width": 1}, {"steps": 2}
    settings = {
        "results": str(tmp_path),
        "rotation": {"tasks": ["breast_cancer"], "models": ["means"], "draws": 2},
        "definitions": {"means": {"kind": "means_pfn", "recipe": "means"}},
        "recipes": {"means": {"like": "column_pfn_small", "network": network, "trainer": short}},
    }
    plan = start_run(load_settings(settings)).plan("rotation")
    for job in plan.jobs.values():
        assert job.needs.mem_mb > 0
        job.run()
    first, *rotated = load_table(plan.measurements[0].output)[0].probabilities
    np.testing.assert_allclose(rotated, [first] * 5, atol=1e-4)  # distances ignore rotations
