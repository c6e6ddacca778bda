"""The studies' statistics on made-up scores, without the workflow."""

from contextlib import contextmanager
from functools import cache

from tabsym.models.catalogue import Model
from tabsym.reporting.steps import function_named
from tabsym.reporting.style import USUAL, paper_style
from tabsym.results.records import tables_of
from tabsym.studies.registry import load_settings

# In the order of the rule files.
STATISTICS = {
    "rotation": ("controls", "wilcoxon", "seeds"),
    "confirmatory": ("controls", "wilcoxon"),
    "scale": ("control", "wilcoxon"),
    "ensemble": ("summary", "wilcoxon", "seeds"),
    "sequence": ("means", "wilcoxon", "seeds"),
}


@cache
def _settings():
    return load_settings({"preset": "standard", "published": [], "pretraining_seeds": 3})


def _described(name):
    if name not in _settings().generated:
        definition = {"kind": "imported", "path": "mine:Model"}
        own = Model(name=name, base=name, first_seed=name, is_own=True, definition=definition)
        return own.model_dump(mode="json")
    model = _settings().model(name)
    parameters = {"parameters": model.recipe.network.parameter_count()} if model.recipe else {}
    return model.model_dump(mode="json") | parameters


def models_table(names):
    """A name that is none of ours is a user's model."""
    names = list(dict.fromkeys(names))
    described = {name: _described(name) for name in names if "@" not in name}
    return tables_of({"descriptions": described, "not_run": [], "checkpoints": {}}, names)["models"]


def with_models(**tables):
    if "models" not in tables:
        tables["models"] = models_table(next(iter(tables.values())).model)
    return tables


def derived(study, **measured):
    tables = with_models(**measured)
    for name in STATISTICS[study]:
        tables |= function_named(f"{study}.statistics:{name}")(tables)
    return tables


@contextmanager
def styled(tables, **figures):
    with paper_style(USUAL.model_copy(update=figures), tables["models"]):
        yield
