"""The paper's own figures, to show beside ours. Nothing measured is derived from them."""

from pathlib import Path

import pandas as pd

from tabsym.data.catalogue import find_task

FOLDER = Path(__file__).parent


def sequence_scores() -> pd.DataFrame:
    """Table 4 of the state-space paper, with our names for its tasks, models and metrics."""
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
