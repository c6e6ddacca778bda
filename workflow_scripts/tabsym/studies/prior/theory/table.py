"""Every statement, in the paper's order."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import torch

from tabsym.models.kinds import ModelDefinition, build_network
from tabsym.models.pfn import ColumnPFNClassifier
from tabsym.models.registry import build_model
from tabsym.networks.checkpoints import load_header
from tabsym.networks.column_pfn import ColumnPFN
from tabsym.networks.loading import load_network, seeded
from tabsym.settings.recipes import ColumnNetwork, RowNetwork
from tabsym.studies.prior.theory import closure, orbit, witness
from tabsym.studies.prior.theory.checks import Check

if TYPE_CHECKING:
    from tabsym.studies.prior.study import OrbitCheck

FEATURES, CLASSES = 12, 3
RANDOM_NETWORKS = 10


def theory_checks(
    per_task: Mapping[str, ModelDefinition],
    transformer: RowNetwork,
    checkpoints: Mapping[str, Path],
    orbit_check: "OrbitCheck",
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
        yield from orbit.orbit_averaging(
            name, ColumnPFNClassifier(checkpoint=path, encode=False), orbit_check
        )

    yield from witness.lemma_1()
    yield from witness.remark_2()
    for name, path in checkpoints.items():
        settings = ColumnNetwork.model_validate(load_header(path)["recipe"]["network"])
        networks = {
            f"{RANDOM_NETWORKS} random": [
                build_network(settings, seed) for seed in range(RANDOM_NETWORKS)
            ],
            "trained": [load_network(path, ColumnPFN, torch.device("cpu"))],
        }
        for state, group in networks.items():
            yield from witness.lemma_2_and_theorem_3(f"{name}, {state}", group)
