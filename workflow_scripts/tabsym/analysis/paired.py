"""Each model against each of the others, task by task."""

from collections.abc import Mapping

import pandas as pd

from tabsym.analysis.statistics import TEST_COLUMNS, compare_across_tasks


def paired_tests(by_metric: Mapping[str, pd.DataFrame]) -> pd.DataFrame:
    """Each table has a row for each task and a column for each model. A pair is compared on the
    tasks that both took, and Holm's correction is over one model's rivals in one metric."""
    parts = [
        compare_across_tasks(
            {other: table[model] - table[other] for other in table.columns.drop(model)}
        ).assign(model=model, metric=metric)
        for metric, table in by_metric.items()
        for model in table
    ]
    columns = ["model", "metric", *TEST_COLUMNS]
    tests = [part for part in parts if not part.empty] or [pd.DataFrame(columns=columns)]
    return pd.concat(tests, ignore_index=True)[columns].rename(columns={"contrast": "other"})
