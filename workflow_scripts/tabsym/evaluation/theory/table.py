"""Every statement, in the paper's order."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import cast

import torch

from tabsym.evaluation.theory import closure, orbit, witness
from tabsym.evaluation.theory.checks import Check
from tabsym.models.pfn import ColumnPFNClassifier
from tabsym.models.registry import build_model
from tabsym.networks.checkpoints import load_header
from tabsym.networks.column_pfn import ColumnPFN
from tabsym.networks.loading import build_network, load_network, seeded
from tabsym.settings.models import ModelDefinition
from tabsym.settings.recipes import ColumnNetwork, RowNetwork
from tabsym.settings.studies import OrbitCheck

FEATURES, CLASSES = 12, 3
RANDOM_NETWORKS = 10


def theory_checks(
    per_task: Mapping[str, ModelDefinition],
    transformer: RowNetwork,
    checkpoints: Mapping[str, Path],
    orbit_check: OrbitCheck,
) -> Iterator[Check]:
    """`checkpoints` are trained column networks. The closure holds for any weights, so it gets
    random ones."""
    yield from closure.proposition_1()
    for name, definition in per_task.items():
        with seeded(0):
            network = build_model(definition, None).new_network(FEATURES, CLASSES)
        yield from closure.theorem_1(name, network)
    yield from closure.theorem_1("transformer_pfn", build_network(transformer, seed=0))
    for name, path in checkpoints.items():
        yield from orbit.orbit_averaging(name, ColumnPFNClassifier(checkpoint=path), orbit_check)

    yield from witness.lemma_1()
    yield from witness.remark_2()
    for name, path in checkpoints.items():
        settings = ColumnNetwork.model_validate(load_header(path)["recipe"]["network"])
        networks = {
            f"{RANDOM_NETWORKS} random": [
                build_network(settings, seed) for seed in range(RANDOM_NETWORKS)
            ],
            "trained": [load_network(path, torch.device("cpu"))],
        }
        for state, group in networks.items():
            columns = cast(list[ColumnPFN], group)
            yield from witness.lemma_2_and_theorem_3(f"{name}, {state}", columns)
