"""Which models the figures and typeset tables show."""

import pandas as pd
import pytest

from analysis import models_table, styled
from tabsym.reporting.selection import narrowed, shown_models

PLAIN = ["xgboost", "column_pfn", "transformer_pfn", "hydra_pfn_joint", "hydra_pfn_joint.seed1"]
OTHERS = [
    *("transformer_pfn_small", "hydra_pfn_joint_causal", "hydra_pfn_joint_small"),
    *("hydra_pfn_joint_ensemble", "hydra_pfn_joint_untrained", "hydra_pfn_joint_scalar_label"),
    *("column_pfn_full", "column_pfn_start", "column_pfn_small"),
]
MODELS = models_table(PLAIN + OTHERS)


@pytest.mark.parametrize(
    ("figures", "expected"),
    [
        ({}, PLAIN),
        ({"more_models": ("column_pfn_full",)}, [*PLAIN, "column_pfn_full"]),
        ({"skip_models": ("hydra_pfn_joint",)}, [*PLAIN[:3], "hydra_pfn_joint_causal"]),
        ({"models": ("hydra_pfn_joint_untrained",)}, ["hydra_pfn_joint_untrained"]),
    ],
)
def test_the_largest_size_is_shown_and_no_control_unless_asked(figures, expected):
    with styled({"models": MODELS}, **figures):
        assert shown_models(MODELS).model.tolist() == expected


def test_a_users_network_brings_its_transformer_whatever_its_name():
    own = models_table(["mine_small_ensemble"]).assign(transformer="transformer_pfn_small")
    shown = shown_models(pd.concat([MODELS, own], ignore_index=True))
    assert shown.model.tolist() == [*PLAIN, "transformer_pfn_small", "mine_small_ensemble"]


def test_each_table_keeps_the_largest_size_that_it_has():
    names = {
        "summary": ["hydra_pfn_joint_small", "hydra_pfn_joint"],
        "rcp": ["hydra_pfn_joint_small", "hydra_pfn_joint_causal"],
        "speed": ["hydra_pfn_small", "transformer_pfn_small", "transformer_pfn"],
    }
    names["speed"] += ["transformer_pfn_small_full_attention", "transformer_pfn_full_attention"]
    tables = {name: pd.DataFrame({"model": models}) for name, models in names.items()}
    kept = narrowed(tables | {"models": MODELS})
    assert {name: kept[name].model.tolist() for name in names} == {
        "summary": ["hydra_pfn_joint"],
        "rcp": ["hydra_pfn_joint_causal"],
        "speed": ["hydra_pfn_small", "transformer_pfn", "transformer_pfn_full_attention"],
    }


def test_a_study_of_controls_alone_stays_whole():
    models = models_table(["column_pfn_full"])
    assert len(narrowed({"models": models, "summary": models[["model"]]})["summary"]) == 1
