"""The paper's own figures, to show beside ours. Nothing measured is derived from them."""

from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent


def rotation_stds() -> pd.DataFrame:
    """Table 4 of the rotation paper: a row for each task, a column for each model."""
    table = pd.read_csv(FOLDER / "rotation_std.csv", index_col="task")
    return table.drop(columns="data_id").rename_axis(columns="model")


def plateaus() -> pd.DataFrame:
    """The rotation paper's pretraining runs, from appendices C and D, by our recipes' names."""
    return marked(FOLDER / "plateaus.csv", keys=["recipe"])


def marked(file: Path, keys: list[str]) -> pd.DataFrame:
    return pd.read_csv(file, index_col=keys).add_prefix("published_").reset_index()
