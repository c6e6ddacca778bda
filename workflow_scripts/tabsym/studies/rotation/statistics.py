"""The rotation study's statistics."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from tabsym.reporting.seeds import Headline, first_seeds, pooled, seed_by_seed, single_seeds
from tabsym.statistics import (
    TAILS,
    at_full_size,
    compare_across_tasks,
    estimate,
    in_place,
    mean_estimate,
    paired_tests,
    std_estimate,
)
from tabsym.studies import published
from tabsym.tables import Tables

# The paper's two groups.
LOW_STD_MODELS = ["mlp", "xgboost", "ft_row_affine", "tabpfn_v2"]
COLUMN_MODELS = ["column_pfn", "scalar_pfn"]
FULL_LENGTH = {f"{model}_full": model for model in COLUMN_MODELS}  # with the paper's steps
PAPER_MODELS = LOW_STD_MODELS + COLUMN_MODELS

SEPARATION = "column models vs the others, coupled"
CONTROLLED_SEPARATION = "column models vs the others, controlled"
AGAINST_RESAMPLING = "column_pfn, rotation vs resampling"
SCALAR_OVER_COLUMN = "scalar_pfn vs column_pfn, coupled"
SMALLEST_STD = 1e-4  # the paper's last decimal. A ratio takes anything smaller as this
ORBIT = ["task", "protocol", "members"]
SEPARATED = "the column models are above the others on most tasks"
# By comparison: the headline, and the contrast that tests it.
SEPARATIONS = {
    "paper": (SEPARATED, SEPARATION),
    "controlled": (f"with the sub-contexts held {SEPARATED}", CONTROLLED_SEPARATION),
}
MOSTLY_ROTATION = "rotation makes most of {}'s variance"
BEHIND_XGBOOST = "gram_pfn is behind XGBoost on the original axes"
PROTOCOLS = ["coupled", "fixed_subcontext", "zero_rotation"]
PAIRED = ["auroc", "auroc_drop", "rotation_std"]
VERDICT = ["p_holm", "can_reject", "significant"]
SHARE = ["rotation_share", "rotation_share_low", "rotation_share_high"]
COMPONENTS = ["rotation", "resampling", "interaction"]


def controls(tables: Tables) -> Tables:
    """rotation_std under the paper's protocol and under both controls, and what follows."""
    scores, models = tables["scores"], tables["models"]
    by_seed = summarise(scores)
    summary = pooled(by_seed, ORBIT, models)
    return {
        "summary": summary,
        "seed_summary": single_seeds(at_full_size(by_seed), models),
        "medians": medians(summary),
        "variance": split_variance(at_full_size(scores), models),
        "separation": separations(summary),
        "invariance": price_of_invariance(summary),
    }


def wilcoxon(tables: Tables) -> Tables:
    summary = tables["summary"]
    return {
        "tests": contrasts(summary),
        "full_length": at_full_length(summary),
        "paired": paired_tests({value: stds_under("coupled", summary, value) for value in PAIRED}),
    }


def separations(summary: pd.DataFrame) -> pd.DataFrame:
    tables = (separation(stds).assign(comparison=c) for c, stds in _comparisons(summary).items())
    return pd.concat(tables, ignore_index=True)


def contrasts(summary: pd.DataFrame) -> pd.DataFrame:
    """Test four contrasts. With nine tasks, Holm over all pairs could never reject."""
    sides = contrasted(summary)
    return compare_across_tasks({name: first - second for name, (first, second) in sides.items()})


def std_ratios(summary: pd.DataFrame) -> pd.DataFrame:
    """Take the same four as ratios within each task: small test sets raise every rotation_std."""
    sides = contrasted(summary.assign(rotation_std=summary.rotation_std.clip(lower=SMALLEST_STD)))
    return pd.DataFrame({name: a / b for name, (a, b) in sides.items()}).rename_axis("task")


def contrasted(summary: pd.DataFrame) -> dict[str, tuple[pd.Series, pd.Series]]:
    """Return the two rotation_std of each contrast, by task."""
    paper, held = _comparisons(summary).values()
    both, rotation, resampling = (
        stds.reindex(columns=COLUMN_MODELS)
        for stds in (paper, held, stds_under("zero_rotation", summary))
    )
    return {
        SEPARATION: _group_extremes(paper),
        CONTROLLED_SEPARATION: _group_extremes(held),
        AGAINST_RESAMPLING: (rotation.column_pfn, resampling.column_pfn),
        SCALAR_OVER_COLUMN: (both.scalar_pfn, both.column_pfn),
    }


def asked_for(tables: Tables) -> list[str]:
    """Return the run's models, the paper's first. Tables show no others."""
    asked = [*tables["summary"].model, *tables["models"].first_seed]
    return list(dict.fromkeys([*(model for model in PAPER_MODELS if model in asked), *asked]))


def at_full_length(summary: pd.DataFrame) -> pd.DataFrame:
    """The separation and its test, with the full-length column models in place of the others."""
    swapped = in_place(summary, FULL_LENGTH)
    rows = []
    if set(FULL_LENGTH) <= set(summary.model):
        tests = contrasts(swapped).set_index("contrast")
        for comparison, stds in _comparisons(swapped).items():
            if len(tasks := separation(stds)):
                counts = comparison, len(tasks), tasks.separated.sum(), tasks.factor.median()
                rows.append((*counts, *tests.loc[SEPARATIONS[comparison][1], VERDICT]))
    return pd.DataFrame(rows, columns=["comparison", "tasks", "separated", "factor", *VERDICT])


def seeds(tables: Tables) -> Tables:
    # No headline reads the sweep over sub-contexts, which is most of the rows.
    whole = {**tables, "scores": at_full_size(tables["scores"])}
    steps = controls, lambda own: {"tests": contrasts(own["summary"])}
    return {"seeds": seed_by_seed(whole, steps, _headlines)}


def _headlines(tables: Tables) -> Iterator[Headline]:
    p_holm = tables["tests"].set_index("contrast").p_holm
    for comparison, tasks in tables["separation"].groupby("comparison", sort=False):
        finding, contrast = SEPARATIONS[comparison]
        holds = tasks.separated.mean() > 0.5
        yield Headline(finding, COLUMN_MODELS, tasks.factor.median(), holds, p_holm[contrast])
    for model, shares in tables["variance"].groupby("model", sort=False).rotation_share:
        yield Headline(
            MOSTLY_ROTATION.format(model), [model], shares.median(), shares.median() > 0.5
        )
    if len(leads := tables["invariance"].lead_on_original):
        yield Headline(BEHIND_XGBOOST, ["gram_pfn"], leads.mean(), leads.mean() < 0)


def _comparisons(summary: pd.DataFrame) -> dict[str, pd.DataFrame]:
    coupled = stds_under("coupled", summary)
    # A model without sub-contexts has nothing to hold fixed: its `coupled` is rotation alone.
    return {"paper": coupled, "controlled": stds_under("fixed_subcontext", summary).fillna(coupled)}


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """A row for each task, model, protocol and number of sub-contexts."""
    keys = ["task", "model", "protocol", "members"]
    orbits = dict(list(scores.groupby(keys, sort=False)))
    rows = []
    for (task, model, protocol, members), cells in orbits.items():
        control = orbits.get((task, model, "zero_rotation", members))
        names = dict(zip(keys, (task, model, protocol, members), strict=True))
        rows.append(names | summarise_orbit(cells, control if protocol == "coupled" else None))
    summary = pd.DataFrame(rows)
    paper = published.rotation_stds().stack().rename("published_rotation_std").reset_index()
    summary = summary.merge(paper.assign(protocol="coupled"), how="left")
    comparable = summary.index.isin(at_full_size(summary).index)
    return summary.assign(published_rotation_std=summary.published_rotation_std.where(comparable))


def summarise_orbit(cells: pd.DataFrame, control: pd.DataFrame | None = None) -> dict[str, float]:
    """Seeds share their rotations, so they are averaged and add no degrees of freedom.

    The drop is measured from one unrotated fit. Where fits are noisy, its interval takes in that
    noise from the `control`, or the luck of that one fit would pass for an effect of rotation.
    """
    auroc, change = (_draws_by_seeds(cells, value) for value in ("auroc", "mean_change"))
    unrotated, rotated = auroc.loc[0], auroc.drop(index=0)
    noise = (
        0.0 if control is None else _variance(_draws_by_seeds(control, "auroc")) / len(unrotated)
    )
    return {
        "draws": len(rotated),
        "seeds": len(unrotated),
        "auroc": unrotated.mean(),
        **std_estimate("rotation_std", _variance(rotated), len(rotated)),
        **mean_estimate("auroc_drop", (unrotated - rotated).mean(axis=1), shared_variance=noise),
        **mean_estimate("mean_change", change.drop(index=0).mean(axis=1)),
    }


def _draws_by_seeds(cells: pd.DataFrame, value: str) -> pd.DataFrame:
    return cells.pivot(index="draw", columns="seed", values=value)


def _variance(draws_by_seeds: pd.DataFrame) -> float:
    # Subtracting a row first makes identical scores give exactly zero.
    return float((draws_by_seeds - draws_by_seeds.iloc[0]).var().mean())


def stds_under(protocol: str, summary: pd.DataFrame, value: str = "rotation_std") -> pd.DataFrame:
    """A row for each task and a column for each model; NaN where the protocol does not apply."""
    rows = at_full_size(summary)
    stds = rows[rows.protocol == protocol].pivot(index="task", columns="model", values=value)
    return stds.reindex(index=summary.task.unique(), columns=summary.model.unique())


def medians(summary: pd.DataFrame) -> pd.DataFrame:
    """Medians over tasks. The published one is given only if the paper has all of our tasks."""
    columns = {protocol: stds_under(protocol, summary).median() for protocol in PROTOCOLS}
    paper = published.rotation_stds().reindex(summary.task.unique())
    columns["published_coupled"] = paper.median(skipna=False)
    for value in ("auroc", "auroc_drop", "mean_change"):
        columns[value] = stds_under("coupled", summary, value).median()
    columns["tasks"] = summary.groupby("model").task.nunique()
    ran = list(summary.model.unique())
    table = pd.DataFrame(columns).reindex(dict.fromkeys(PAPER_MODELS + ran))
    table["status"] = np.where(table.index.isin(ran), "measured", "not_run")
    table["tasks"] = table.tasks.fillna(0).astype(int)
    return table.rename_axis("model").reset_index()


def price_of_invariance(summary: pd.DataFrame) -> pd.DataFrame:
    """gram_pfn's AUROC minus XGBoost's, on the original axes and on the mean rotation."""
    original, drop = (
        stds_under("coupled", summary, value).reindex(columns=["gram_pfn", "xgboost"])
        for value in ("auroc", "auroc_drop")
    )
    rotated = original - drop
    table = original.assign(
        xgboost_rotated=rotated.xgboost,
        lead_on_original=original.gram_pfn - original.xgboost,
        lead_on_rotated=rotated.gram_pfn - rotated.xgboost,
    )
    return table.dropna().rename_axis(index="task", columns=None).reset_index()


def separation(stds: pd.DataFrame) -> pd.DataFrame:
    """Per task: is every column model's std above every comparison model's, and by what factor?"""
    column, low = _group_extremes(stds)
    table = pd.DataFrame({"largest_low": low, "smallest_column": column}).dropna()
    table["factor"] = table.smallest_column / table.largest_low
    table["separated"] = table.smallest_column > table.largest_low
    return table.rename_axis("task").reset_index()


def _group_extremes(stds: pd.DataFrame) -> tuple[pd.Series, pd.Series]:
    """Return the lower column model's std and the highest other's, or NaN if a model lacks it."""
    columns, others = stds.filter(items=COLUMN_MODELS), stds.filter(items=LOW_STD_MODELS)
    return columns.min(axis=1, skipna=False), others.max(axis=1, skipna=False)


def split_variance(scores: pd.DataFrame, models: pd.DataFrame) -> pd.DataFrame:
    """The variance of AUROC under each protocol, for the models that have sub-contexts."""
    rows = []
    for (task, model), cells in scores[scores.draw > 0].groupby(["task", "model"], sort=False):
        auroc = {name: _draws_by_seeds(part, "auroc") for name, part in cells.groupby("protocol")}
        if "fixed_subcontext" not in auroc:
            continue
        variances = {protocol: _variance(auroc[protocol]) for protocol in PROTOCOLS}
        crossed = auroc["fixed_subcontext"]
        share = _share(variances["fixed_subcontext"], variances["zero_rotation"], len(crossed))
        rows.append({"task": task, "model": model} | variances | share | _components(crossed))
    table = pd.DataFrame(rows, columns=["task", "model", *PROTOCOLS, *SHARE, *COMPONENTS])
    table = pooled(table, ["task"], models)
    held = scores.query("protocol == 'fixed_subcontext' and draw > 0")
    by_model = held.groupby([held.task, first_seeds(held.model, models)])
    pretraining = [
        _between_seeds(by_model.get_group((r.task, r.model))) for r in table.itertuples()
    ]
    return table.assign(pretraining=np.array(pretraining, dtype=float))


def _between_seeds(held: pd.DataFrame) -> float:
    """The pretraining seed's component, with rotations crossed and the sub-contexts held."""
    crossed = held.pivot(index=["seed", "draw"], columns="model", values="auroc").dropna()
    return _components(crossed)["resampling"]  # the columns' component


def _share(rotation: float, resampling: float, draws: int) -> dict[str, float]:
    """Rotation's part of the two controls' variances, with the F interval of their ratio."""
    if rotation + resampling == 0:
        return dict.fromkeys(SHARE, np.nan)
    quantiles = stats.f.ppf(TAILS[::-1], draws - 1, draws - 1)
    interval = rotation / (rotation + resampling * quantiles)
    return estimate("rotation_share", rotation / (rotation + resampling), interval)


def _components(crossed: pd.DataFrame) -> dict[str, float]:
    """Two-way random effects: rotations (rows) crossed with sets of sub-contexts (columns)."""
    table = crossed.to_numpy()
    rotations, sets = table.shape
    if sets < 2:
        return dict.fromkeys(COMPONENTS, np.nan)
    by_rotation, by_set = table.mean(axis=1), table.mean(axis=0)
    residuals = table - by_rotation[:, None] - by_set + table.mean()
    interaction = np.square(residuals).sum() / ((rotations - 1) * (sets - 1))
    return {
        "rotation": max(by_rotation.var(ddof=1) - interaction / sets, 0.0),
        "resampling": max(by_set.var(ddof=1) - interaction / rotations, 0.0),
        "interaction": interaction,
    }
