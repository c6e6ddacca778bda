"""A user's own prior and network in a recipe."""

import numpy as np
import pytest

import tabsym
from tabsym.errors import TabsymError
from tabsym.networks.checkpoints import load_header
from tabsym.studies.registry import load_settings, start_run
from tiny import blobs

CODE = """
import numpy as np
import torch

def planes(rows, rng, fault=None):
    X = 50 + 9 * rng.normal(size=(rows, 200 if fault == "wide" else rng.integers(2, 6)))
    y = X[:, 0] > 50
    faults = {"short": (X[1:], y), "nan": (X * np.nan, y), "negative": (X, y - 1)}
    faults["many"] = X, y * 12
    return faults.get(fault, (X, y))

class Net(torch.nn.Module):
    def __init__(self, fault=None):
        super().__init__()
        self.fault, self.sharpness = fault, torch.nn.Parameter(torch.ones(()))

    def forward(self, context, labels, queries):
        assert context.dtype == torch.float32 and context.mean(1).abs().max() < 1e-4
        members = torch.nn.functional.one_hot(labels, 10).float()
        means = members.mT @ context / members.sum(1).clamp(min=1)[..., None]
        logits = -self.sharpness * torch.cdist(queries, means)
        faults = {"flat": logits[0], "nan": logits * np.nan, "few": logits[..., :1]}
        return faults.get(self.fault, logits)

class Plain(torch.nn.Linear):
    def __init__(self, width):
        super().__init__(width, width)

    def forward(self, tokens, context_rows):
        return super().forward(tokens)

class Started(Plain):
    def start_in_context(self, feature_width):
        self.bias.fill_(feature_width)
"""
SHORT = {"trainer": {"steps": 2, "batch_size": 4, "select": "last"}, "held_out_batches": 1}
PRIOR = {"kind": "imported", "path": "mine.py:planes"}
NETWORK = {"kind": "imported", "path": "mine.py:Net"}
RUNNING_SUM = """
class RunningSum(torch.nn.Linear):
    def __init__(self, width):
        super().__init__(width, width)

    def forward(self, tokens, context_rows):
        return super().forward(tokens).cumsum(dim=1)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(CODE)
    return tmp_path


def planned(**parts):
    own = {
        "recipes": {"mine": {"like": "transformer_pfn_small"} | SHORT | parts},
        "definitions": {"mine": {"kind": "pfn", "recipe": "mine"}},
    }
    return start_run(load_settings(own, {"models": "mine", "tasks": "wine"})).plan("sequence")


def trained(**parts):
    plan = planned(**parts)
    for job in plan.jobs.values():
        job.run_as_planned()
    return plan.checkpoints["mine"]


@pytest.mark.parametrize(
    "parts", [{"prior": PRIOR}, {"network": NETWORK}, {"prior": PRIOR, "network": NETWORK}], ids=str
)
def test_either_works_without_the_other(parts):
    checkpoint, (X, y) = trained(**parts), blobs()
    assert load_header(checkpoint)["recipe"]["prior"]["rows"]["sizes"] == [64, 128, 256, 512]
    if "network" in parts:
        with pytest.raises(TabsymError, match=r"mine\.py:Net\. If you trust.*`network`"):
            tabsym.make_model("pfn", checkpoint=checkpoint).fit(X, y)
    path = parts.get("network", {}).get("path")
    model = tabsym.make_model("pfn", checkpoint=checkpoint, network=path).fit(X[::2], y[::2])
    assert model.score(X[1::2], y[1::2]) > 0.85


def test_a_later_run_in_the_same_process_draws_from_the_edited_prior(folder):
    trained(prior=PRIOR)
    (folder / "mine.py").write_text(CODE.replace("fault=None):\n    X", "fault='nan'):\n    X"))
    with pytest.raises(TabsymError, match="planes returned NaN"):
        trained(prior=PRIOR)


@pytest.mark.parametrize(
    ("part", "fault", "message"),
    [
        ("prior", "short", r"planes returned X of the shape"),
        ("prior", "nan", "planes returned NaN"),
        ("prior", "negative", "planes returned labels that are not whole numbers from 0"),
        ("prior", "many", "planes drew .* labels up to 12"),
        ("prior", "wide", "planes drew 200 features"),
        ("network", "flat", r"Net returned \(.*\)\. It must return logits"),
        ("network", "nan", "Net computed NaN"),
        ("network", "few", "Net returned logits for 1 classes"),
    ],
)
def test_a_fault_names_the_users_function(part, fault, message):
    given = {"prior": PRIOR, "network": NETWORK}[part] | {"parameters": {"fault": fault}}
    with pytest.raises(TabsymError, match=rf"mine\.py:{message}"):
        trained(**{part: given})


@pytest.mark.parametrize("parts", [{"prior": PRIOR}, {"network": NETWORK}], ids=str)
def test_the_source_is_part_of_the_key(folder, parts):
    before = planned(**parts)
    (folder / "mine.py").write_text(CODE + "EDITED = True\n")
    after = planned(**parts)
    assert after.checkpoints != before.checkpoints
    assert after.measurements[0].output != before.measurements[0].output


@pytest.mark.parametrize(("name", "is_unequal"), [("Plain", True), ("Started", False)])
def test_a_backbone_takes_the_hand_made_start_or_the_run_says_so(capsys, name, is_unequal):
    path = f"mine.py:{name}"
    checkpoint = trained(network={"mixer": "imported", "backbone": {"path": path}})
    assert (
        ("unequal" in capsys.readouterr().err) == load_header(checkpoint)["own_start"] == is_unequal
    )
    model = tabsym.make_model("hydra_pfn", checkpoint=checkpoint, backbone=path).fit(*blobs())
    assert np.allclose(model.network_.blocks[0].mixer.module.bias, 54, atol=0.1) != is_unequal


@pytest.mark.parametrize("readout", ["isolated", "joint"])
def test_a_backbone_reads_each_query_alone_if_the_readout_is_isolated(folder, readout):
    (folder / "mine.py").write_text(CODE + RUNNING_SUM)
    path = "mine.py:RunningSum"
    checkpoint = trained(network={"mixer": "imported", "backbone": {"path": path}})
    X, y = blobs(rows=40)
    model = tabsym.make_model("hydra_pfn", checkpoint=checkpoint, backbone=path, readout=readout)
    together = model.fit(X, y).predict_proba(X)
    alone = np.concatenate([model.predict_proba(row[None]) for row in X])
    assert np.allclose(together, alone, atol=1e-5) == (readout == "isolated")
