"""The paper's own figures, to show beside ours. Nothing measured is derived from them."""

from pathlib import Path

import pandas as pd

from tabsym.studies.rotation.published import marked

FOLDER = Path(__file__).parent


def bayes_floors() -> pd.DataFrame:
    """Table 2 of the rotation paper."""
    return marked(FOLDER / "bayes_floors.csv", keys=["geometry", "family"])


def learning_rates() -> pd.DataFrame:
    """Table 3 of the rotation paper."""
    return marked(FOLDER / "learning_rates.csv", keys=["encoder", "learning_rate"])


def taxonomy() -> pd.DataFrame:
    """Table 1 of the rotation paper. `transformer_pfn` has the architecture of TabPFN v1."""
    return pd.read_csv(FOLDER / "taxonomy.csv", keep_default_na=False)
