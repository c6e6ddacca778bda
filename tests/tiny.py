"""Small settings and tables that several test files share."""

from pathlib import Path

import numpy as np
import yaml

from tabsym.data.store import Dataset
from tabsym.models.kinds import build_network
from tabsym.studies.registry import load_settings

CONFIG = Path(__file__).with_name("tiny.yaml")


def tiny_settings(**overrides):
    return load_settings(yaml.safe_load(CONFIG.read_text()), overrides)


def pretrain_on_cpu(recipe, path, **options):
    import torch

    from tabsym.training.pretraining import pretrain

    network = build_network(recipe.network, recipe.seed)
    pretrain(network, recipe, path, device=torch.device("cpu"), **options)


def pretrain_tiny(name, folder):
    recipe = tiny_settings().recipes[name]
    if name == "hydra_pfn_small":
        trainer = recipe.trainer.model_copy(update={"select": "last"})
        recipe = recipe.model_copy(update={"trainer": trainer})
    path = folder / f"{name}.safetensors"
    pretrain_on_cpu(recipe, path)
    return path


def blobs(rows=200, features=5, classes=2, seed=0):
    """Overlapping Gaussian classes, sorted by class like several of the real tables."""
    rng = np.random.default_rng(seed)
    labels = np.arange(rows) * classes // rows
    centres = 2.5 * np.eye(classes, features)
    return rng.normal(size=(rows, features)) + centres[labels], labels


def blob_dataset(**shape):
    return Dataset("blobs", *blobs(**shape), checksum="")
