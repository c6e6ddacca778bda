"""A few numbers from each part whose results are stored, and the revisions that vouch for it."""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import torch

import tabsym
from tabsym.data.splits import make_split
from tabsym.data.store import Dataset
from tabsym.evaluation.cells import Evaluator
from tabsym.evaluation.metrics import score_predictions
from tabsym.evaluation.protocols import PROTOCOLS, Cell
from tabsym.models.kinds import build_network, kind_of
from tabsym.models.logit_ensemble import LogitEnsemble
from tabsym.models.names import RESIZED
from tabsym.models.orderings import ORDERINGS, Ordered
from tabsym.models.subcontexts import SubcontextAverage
from tabsym.networks.checkpoints import load_header, published_checkpoint
from tabsym.priors.causal_design import draw_design
from tabsym.priors.clusters import clusters
from tabsym.priors.rules import rules
from tabsym.priors.sampling import sample_batch
from tabsym.studies.registry import load_settings
from tabsym.symmetries import SYMMETRIES, Shape, element_of_draw
from tabsym.training.pretraining import pretrain
from tabsym.workflow.planning.materials import EVALUATOR_REVISION, PROBE_REVISION
from tiny import blobs

SHORT = {
    "prior": {"rows": {"sizes": [24], "weights": [1]}},
    "trainer": {
        **{"steps": 3, "batch_size": 4, "evaluate_every": 1, "warmup_steps": 1},
        **{"learning_rate": 0.003, "select": "last", "snapshots": [], "micro_batches": 1},
    },
    "held_out_batches": 1,
}
ROW_MODELS = tuple(f"{base}_small" for base in RESIZED)
JOINT = {name: name.replace("_small", "_joint_small") for name in ROW_MODELS[1:]}
SMALL_MODELS = ("tabpfn_v2_small", "tabicl_small")
RECIPES = ("column_pfn", "scalar_pfn", *ROW_MODELS, "gram_pfn", "rank_pfn", *SMALL_MODELS)
STANDARD = load_settings({"preset": "standard"})
BRIEF = load_settings({"preset": "standard", "recipes": dict.fromkeys(RECIPES, SHORT)}).recipes
MODELS = {
    **{name: {} for name in ("logistic", "xgboost", *RECIPES)},
    **{name: {"max_epochs": 2} for name in ("mlp", "ft_row_affine", "ft_transformer")},
    **{name: {} for name in JOINT.values()},
    "pfn": {"checkpoint": published_checkpoint("transformer_pfn_small")},
    **{name: {} for name in RESIZED},
    # The package hashes each row after its SVD, so with that part a last bit of BLAS shows.
    "tabpfn_v2_small": {"ensemble_parts": ("permutation",)},
    "xgboost_tuned": {"trials": 3},
    "hydra_pfn_joint_small_long": {"tail_rows": 20},
}
SHARED = f"evaluator {EVALUATOR_REVISION}, probes {PROBE_REVISION}"


def projected(*arrays):
    """Any change to the values or their order changes these."""
    values = np.concatenate([np.ravel(array).astype(float) for array in arrays])
    return np.random.default_rng(0).normal(size=(3, len(values))) @ values / len(values) ** 0.5


def prior(name):
    rngs = map(np.random.default_rng, range(40))
    batches = [sample_batch(STANDARD.recipes[name].prior, 4, rng) for rng in rngs]
    parts = [(b.features.clip(-9, 9), b.labels, [b.context_rows]) for b in batches]
    return np.concatenate([projected(*arrays) for arrays in zip(*parts, strict=True)])


def causal_prior():
    """What the host draws. Deep tanh layers would magnify another CPU's rounding."""
    rng = np.random.default_rng(0)
    mixed_in = [draw(30, rng, max_features=9, max_classes=4) for draw in (rules, clusters) * 5]
    return projected(*draw_design(40, rng, 100, 10, 2, 0.3), *(y for _, y in mixed_in))


def training(name):
    network = build_network(BRIEF[name].network, seed=0)
    with tempfile.TemporaryDirectory() as folder:
        pretrain(network, BRIEF[name], Path(folder, "trained"), device=torch.device("cpu"))
        curve = load_header(Path(folder, "trained"))["curve"]
    return [point[loss] for point in curve for loss in ("train_loss", "held_out_loss")]


def prediction(name, rows=120):
    features, labels = blobs(rows)
    features[::17] *= 6  # outliers, which several models clip
    between = 0.6 * features[: rows // 2 : rows // 12] + 0.4 * features[rows // 2 :: rows // 12]
    model = tabsym.make_model(name, encode=False, **MODELS[name]).fit(features, labels)
    return model.predict_proba(between)[:, 1]


class Echo:
    """Answers with a digest of all that it was given, in the order in which it was given."""

    def __init__(self, random_state=0):
        self.random_state = random_state

    def fit(self, X, y):
        self.seen, self.classes = projected(X, y)[0] + self.random_state % 7, max(y) + 1

    def predict_proba(self, X):
        position = np.arange(len(X))[:, None] / len(X)
        chances = 2 + np.sin(self.seen + X[:, : self.classes] + position)
        return chances / chances.sum(axis=1, keepdims=True)


def wrapped(wrapper):
    features, labels = blobs(rows=60, classes=3)
    order = np.random.default_rng(0).permutation(60)
    return projected(wrapper.fit(features[order], labels[order]).predict_proba(features))


def draw(symmetry):
    features, labels = blobs(rows=30, classes=4)
    model, found = Echo(), []
    for number in range(4):
        element = element_of_draw(symmetry, Shape(30, 5, 4), key=7, draw=number)
        model.fit(*element.context(features, labels))
        found.append(element.predict(model.predict_proba, features))
    return projected(*found)


def splits(**dataset):
    table, found = Dataset("blobs", *blobs(classes=3), checksum="", **dataset), []
    for design in (STANDARD.rotation.split, STANDARD.sequence.split):
        for scaling in ("zscore", "quantile"):
            split = make_split(table, design.model_copy(update={"scaling": scaling}), 7, number=1)
            found += [split.context, split.labels, split.queries, split.query_labels]
    return projected(*found)


def protocols(*, scaled):
    model = SubcontextAverage(Echo(), members=3, sizes=[20], weights=[1])
    table = Dataset("blobs", *blobs(rows=80), checksum="")
    names = [name for name, protocol in PROTOCOLS.items() if (protocol.scale != 1) == scaled]
    cells = [Cell(0, "row_order", name, number, 1) for name in names for number in (0, 1)]
    evaluator = Evaluator(model, table, 7, STANDARD.rotation.split, members=(1, 2))
    return projected(*evaluator.predict(cells, "cells").probabilities)


def metrics():
    rng, found = np.random.default_rng(0), []
    for classes in (2, 4):
        rows = [
            Cell(0, "rotation", "coupled", number, 0)._asdict()
            | {"probabilities": rng.dirichlet(np.ones(classes), 40).round(1).ravel()}
            | {"members": 1, "labels": np.arange(40) % classes}
            for number in (0, 1)
        ]
        found += score_predictions(pd.DataFrame(rows)).loc[1, "auroc":].tolist()
    return found


def of_training(name):
    return f"training {kind_of(STANDARD.recipes[name].network).training_revision}"


def of_prediction(name):
    return f"both {STANDARD.model(name).definition.revisions()}"


# By name: the revisions that must rise when the numbers change, and how to compute those.
FINGERPRINTS = {
    **{f"prior of {name}": (of_training(name), partial(prior, name)) for name in RECIPES},
    **{f"training of {name}": (of_training(name), partial(training, name)) for name in RECIPES},
    **{
        f"prediction of {name}": (of_prediction(name), partial(prediction, name)) for name in MODELS
    },
    "causal prior": (of_training("transformer_pfn_causal"), causal_prior),
    "landmarks of gram_pfn": (of_prediction("gram_pfn"), partial(prediction, "gram_pfn", 1080)),
    **{
        f"ordering {name}": (SHARED, partial(wrapped, Ordered(Echo(), ordering=name)))
        for name in ORDERINGS
    },
    "sub-contexts": (
        SHARED,
        partial(
            wrapped, SubcontextAverage(Echo(), members=4, sizes=[9, 20, 99], weights=[1, 2, 1])
        ),
    ),
    "logit ensemble": (SHARED, partial(wrapped, LogitEnsemble(Echo(), members=4))),
    "orbit average": (SHARED, partial(wrapped, tabsym.OrbitAverage(Echo(), "rotation", 3))),
    **{f"draw of {name}": (SHARED, partial(draw, name)) for name in SYMMETRIES},
    "splits": (SHARED, splits),
    "splits of a user's table": (SHARED, partial(splits, numerical=[0, 1])),
    "protocols": (SHARED, partial(protocols, scaled=False)),
    "scales": (SHARED, partial(protocols, scaled=True)),
    "metrics": (f"probes {PROBE_REVISION}", metrics),
}
