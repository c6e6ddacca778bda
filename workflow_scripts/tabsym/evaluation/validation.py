"""The real tables on which a pretraining run chooses its checkpoint."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from tabsym.data.catalogue import find_task
from tabsym.data.splits import Split, make_split
from tabsym.data.store import load_dataset
from tabsym.evaluation.metrics import auroc
from tabsym.settings.splits import Validation


class ValidationTables:
    def __init__(self, settings: Validation, tables: Mapping[str, Path]) -> None:
        datasets = {task: load_dataset(path).used_rows() for task, path in tables.items()}
        self.checksums = {task: dataset.checksum for task, dataset in datasets.items()}
        own = [task for task, dataset in datasets.items() if dataset.is_own]
        self.splits = [
            make_split(dataset, settings.split, find_task(task, own).key, number)
            for task, dataset in datasets.items()
            for number in range(settings.splits)
        ]

    def score(self, network: torch.nn.Module) -> dict[str, float]:
        areas = [_auroc(network, split) for split in self.splits]
        return {"validation_auroc": float(np.mean(areas))}


def _auroc(network: torch.nn.Module, split: Split) -> float:
    device = next(network.parameters()).device
    arrays = (split.context.astype(np.float32), split.labels, split.queries.astype(np.float32))
    logits = network(*(torch.tensor(array, device=device)[None] for array in arrays))
    probabilities = logits[0, :, : split.classes].double().softmax(dim=-1)
    return auroc(split.query_labels, probabilities.cpu().numpy())
