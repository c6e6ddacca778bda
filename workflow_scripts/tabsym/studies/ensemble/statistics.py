"""The ensemble study's statistics."""

from collections.abc import Iterator

import pandas as pd

from tabsym.reporting.seeds import Headline, pooled, seed_by_seed, single_seeds
from tabsym.statistics import at_full_size, compare_across_tasks, paired_tests
from tabsym.studies.rotation.statistics import summarise_orbit
from tabsym.tables import Tables

KEYS = ["task", "model", "arm", "members"]
VALUES = ["rotation_std", "auroc_drop"]
STEADIER = "the package's ensemble lowers {}'s rotation_std"


def summary(tables: Tables) -> Tables:
    orbits = tables["arms"].query("status == 'ok'").groupby(KEYS, sort=False)
    by_seed = pd.DataFrame(
        dict(zip(KEYS, key, strict=True)) | summarise_orbit(cells) for key, cells in orbits
    )
    by_task = pooled(by_seed, ["task", "arm", "members"], tables["models"])
    return {
        "summary": by_task,
        "over_tasks": _over_tasks(by_task),
        "seed_summary": single_seeds(_over_tasks(by_seed), tables["models"]),
    }


def _over_tasks(summary: pd.DataFrame) -> pd.DataFrame:
    return summary.groupby(KEYS[1:], sort=False, as_index=False).agg(
        tasks=("task", "size"),
        rotation_std=("rotation_std", "median"),
        auroc=("auroc", "mean"),
        auroc_drop=("auroc_drop", "mean"),
    )


def wilcoxon(tables: Tables) -> Tables:
    """Test the arms, and the models against each other with no ensemble, on the same contexts."""
    plain = tables["summary"].query("arm == 'plain'")
    by_model = {value: plain.pivot(index="task", columns="model", values=value) for value in VALUES}
    return {**_arm_tests(tables), "architectures": paired_tests(by_model)}


def _arm_tests(tables: Tables) -> Tables:
    """Test one plain pass minus each arm at full size. Holm's correction is over a model's arms."""
    rows, parts = tables["summary"], []
    ends = pd.concat([rows[rows.arm == "plain"], at_full_size(rows[rows.arm != "plain"])])
    for model, own in ends.groupby("model", sort=False):
        for value in VALUES:
            by_arm = own.pivot(index="task", columns="arm", values=value)
            gains = {arm: by_arm.plain - by_arm[arm] for arm in own.arm.unique() if arm != "plain"}
            parts.append(compare_across_tasks(gains).assign(model=model, value=value))
    return {"tests": pd.concat(parts, ignore_index=True).rename(columns={"contrast": "arm"})}


def seeds(tables: Tables) -> Tables:
    return {"seeds": seed_by_seed(tables, [summary, _arm_tests], _headlines, results="arms")}


def _headlines(tables: Tables) -> Iterator[Headline]:
    for test in tables["tests"].query("arm == 'package' and value == 'rotation_std'").itertuples():
        gain = test.mean_difference
        yield Headline(STEADIER.format(test.model), [test.model], gain, gain > 0, test.p_holm)
