"""Stored results are reused until a revision rises. So no result may change unless one does."""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from fingerprints import FINGERPRINTS, JOINT, MODELS, RECIPES, ROW_MODELS, SMALL_MODELS, STANDARD
from tabsym import symmetries
from tabsym.data import splits
from tabsym.evaluation import metrics
from tabsym.evaluation.protocols import PROTOCOLS
from tabsym.models import (
    logit_ensemble,
    orbit,
    per_task,
    pfn,
    small_foundation,
    subcontexts,
    tuned_xgboost,
)
from tabsym.models.orderings import ORDERINGS
from tabsym.networks import blocks, column_pfn, foundation, gram, row_pfn, ssm
from tabsym.networks.rank import forest
from tabsym.priors import causal_design, clusters, mixture, rules, tabpfn_v1
from tabsym.training import optimisers

STORED = Path(__file__).with_name("stored_fingerprints.json")
# Other CPUs round float32 differently.
TOLERANCE = 1e-4


def is_unchanged(name):
    revision, compute = FINGERPRINTS[name]
    stored, found = json.loads(STORED.read_text()), np.array(compute(), dtype=float)
    if os.environ.get("STORE_FINGERPRINTS") and revision not in stored.get(name, {}):
        stored[name] = {revision: found.round(7).tolist()}
        lines = (f"{json.dumps(key)}: {json.dumps(stored[key])}" for key in sorted(stored))
        STORED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    return np.allclose(found, stored[name][revision], rtol=0, atol=TOLERANCE)


@pytest.mark.parametrize("name", FINGERPRINTS)
def test_results_change_only_with_their_revision(name):
    remedy = f"Raise a revision ({FINGERPRINTS[name][0]}) and run this with STORE_FINGERPRINTS=1."
    assert is_unchanged(name), remedy


def test_every_kind_and_mixer_of_ours_has_a_fingerprint():
    def kinds(names):
        return {STANDARD.model(name).definition.kind for name in names}

    assert kinds(STANDARD.definitions) - kinds(MODELS) == {"tabpfn_v2", "tabicl"}

    def designs(names):
        recipes = (STANDARD.recipes[name] for name in names)
        return {
            part
            for r in recipes
            for part in (r.network.kind, getattr(r.network, "mixer", ""), r.prior.kind)
        }

    assert designs(RECIPES) | {"causal_mlp"} == designs(STANDARD.recipes)


def after(function, change):
    return lambda *arguments, **options: change(function(*arguments, **options))


def scaled(owner, name):
    """The function's result, or the first of its results, a tenth larger."""

    def larger(result):
        return (1.1 * result[0], *result[1:]) if isinstance(result, tuple) else 1.1 * result

    return owner, name, after(getattr(owner, name), larger)


def one_draw_later(function):
    def shifted(*arguments):
        arguments[-1].random()
        return function(*arguments)

    return shifted


def reversed_order(function):
    return after(function, lambda order: order[::-1])


MIXERS = dict(zip(ROW_MODELS, (blocks.Attention, ssm.Mamba, ssm.Mamba2, ssm.Hydra), strict=True))
NETWORKS = {
    "column_pfn": scaled(column_pfn.CellEncoder, "forward"),
    "scalar_pfn": scaled(column_pfn.ScalarEncoder, "forward"),
    "gram_pfn": (gram, "OUTLIER_RADIUS", 1.0),
    "rank_pfn": (forest, "BAG_SHARE", 0.3),
    **{name: scaled(mixer, "forward") for name, mixer in MIXERS.items()},
}
PLANTED = [
    ("prior of column_pfn", (mixture, "MAX_SKEW", 0.79)),
    ("prior of scalar_pfn", (mixture, "STUMP_SHARPNESS", (1.45, 2.4))),
    ("prior of hydra_pfn_small", (tabpfn_v1, "MAX_LEVELS", 7)),
    ("causal prior", (causal_design, "MAX_NODES", 100)),
    ("causal prior", (rules, "MOST_RULES", 3)),
    ("prior of gram_pfn", (clusters, "MOST_CLOUDS_PER_CLASS", 2)),
    *((f"training of {name}", change) for name, change in NETWORKS.items()),
    ("training of tabpfn_v2_small", scaled(foundation.TabPFNv2, "_logits")),
    ("training of tabicl_small", scaled(foundation.TabICL, "_logits")),
    *(
        (
            f"prediction of {name}",
            (small_foundation.FoundationClassifier, "_varies", lambda *_: False),
        )
        for name in SMALL_MODELS
    ),
    ("training of hydra_pfn_small", (optimisers, "MUON_MOMENTUM", 0.8)),
    ("training of mamba_pfn_small", (ssm, "START_RATE_SCALE", 0.05)),
    *(
        (f"prediction of {JOINT.get(name, name)}", change)
        for name, change in NETWORKS.items()
        if name != "transformer_pfn_small"
    ),
    ("prediction of transformer_pfn_small", scaled(blocks.Attention, "read")),
    *((f"prediction of {n}", scaled(MIXERS[n], "read")) for n in ROW_MODELS[1:]),
    ("prediction of xgboost_tuned", (tuned_xgboost, "LEARNING_RATE", 0.2)),
    ("prediction of hydra_pfn_small", (row_pfn, "CLIP_SIGMAS", 3.0)),
    (
        "prediction of hydra_pfn_joint_small_long",
        (pfn, "_with_short_tails", lambda context, _: context),
    ),
    *(
        (f"prediction of {name}", (per_task, "WEIGHT_DECAY", 0.5))
        for name in ("mlp", "ft_row_affine", "ft_transformer")
    ),
    *((f"ordering {n}", (ORDERINGS, n, reversed_order(order))) for n, order in ORDERINGS.items()),
    ("logit ensemble", (logit_ensemble, "TEMPERATURE", 0.9)),
    ("sub-contexts", (subcontexts, "_stratified", reversed_order(subcontexts._stratified))),
    (
        "orbit average",
        (orbit, "SYMMETRIES", {"rotation": one_draw_later(symmetries.SYMMETRIES["rotation"])}),
    ),
    *(
        (f"draw of {name}", (symmetries.SYMMETRIES, name, one_draw_later(function)))
        for name, function in symmetries.SYMMETRIES.items()
    ),
    ("splits", (splits, "SPLIT_STREAM", 2)),
    ("splits of a user's table", (splits, "SPLIT_STREAM", 2)),
    ("protocols", (PROTOCOLS, "fixed_subcontext", PROTOCOLS["coupled"])),
    ("metrics", (metrics, "SMALLEST_PROBABILITY", 1e-11)),
    ("metrics", scaled(metrics, "auroc")),
]


@pytest.mark.parametrize(("name", "change"), PLANTED, ids=[name for name, _ in PLANTED])
def test_a_planted_change_is_found(monkeypatch, name, change):
    monkeypatch.delenv("STORE_FINGERPRINTS", raising=False)
    (monkeypatch.setitem if isinstance(change[0], dict) else monkeypatch.setattr)(*change)
    assert not is_unchanged(name)
