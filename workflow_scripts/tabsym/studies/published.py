"""The papers' own figures, to show beside ours. Nothing measured is derived from them."""

from functools import cache
from pathlib import Path

import pandas as pd

from tabsym.data.catalogue import find_task

FOLDER = Path(__file__).parent / "published_tables"


def rotation_stds() -> pd.DataFrame:
    """Table 4 of the rotation paper: a row for each task, a column for each model."""
    table = pd.read_csv(FOLDER / "rotation_std.csv", index_col="task")
    return table.drop(columns="data_id").rename_axis(columns="model")


def plateaus() -> pd.DataFrame:
    """The rotation paper's pretraining runs, from appendices C and D, by our recipes' names."""
    return pd.read_csv(FOLDER / "plateaus.csv", index_col="recipe").add_prefix("published_")


def sequence_scores() -> pd.DataFrame:
    """Table 4 of the state-space paper, with our names for its tasks, bases and metrics."""
    table = pd.read_csv(FOLDER / "cc18_scores.csv")
    return pd.DataFrame(
        {
            "task": [find_task(str(data_id)).name for data_id in table.data_id],
            "model": table.model + "_pfn",
            "metric": table.metric.replace({"auc_ovo": "auroc"}),
            "published_mean": table["mean"],
            "published_std": table["std"],
        }
    )


@cache
def tasks(study: str) -> frozenset[str]:
    """Return the tasks of the paper that the rotation or the sequence study repeats."""
    return frozenset(rotation_stds().index if study == "rotation" else sequence_scores().task)


def bayes_floors() -> pd.DataFrame:
    """Table 2 of the rotation paper."""
    return _marked("bayes_floors.csv", keys=["geometry", "family"])


def learning_rates() -> pd.DataFrame:
    """Table 3 of the rotation paper."""
    return _marked("learning_rates.csv", keys=["encoder", "learning_rate"])


def taxonomy() -> pd.DataFrame:
    """Table 1 of the rotation paper. `transformer_pfn` has the architecture of TabPFN v1."""
    return pd.read_csv(FOLDER / "taxonomy.csv", keep_default_na=False)


def sequence_pretraining() -> pd.DataFrame:
    """The state-space paper's runs. Parameters, epochs and rows are from its authors' code."""
    return pd.read_csv(FOLDER / "sequence_pretraining.csv")


def _marked(file: str, keys: list[str]) -> pd.DataFrame:
    return pd.read_csv(FOLDER / file, index_col=keys).add_prefix("published_").reset_index()
