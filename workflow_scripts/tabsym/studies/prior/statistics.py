"""The statistics of the `prior` study: floors, stump risk, snapshots and the experiments."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tabsym.reporting.seeds import Headline, pooled, seed_by_seed
from tabsym.statistics import at_full_size, in_place, mean_estimate
from tabsym.studies import published
from tabsym.studies.prior import preregistration
from tabsym.studies.rotation.statistics import FULL_LENGTH, ORBIT, summarise
from tabsym.tables import Tables


def statistics(measured: Tables) -> Tables:
    scores = measured["scores"].query("protocol == 'coupled'")
    by_seed = summarise(at_full_size(scores))
    floors = summarise_floors(measured["entropies"])
    runs = measured["experiments"].merge(measured["recipes"], on="recipe")
    snapshots = along_pretraining(by_seed, measured)
    return {
        "summary": pooled(by_seed, ORBIT, measured["models"]),
        "snapshots": snapshots,
        "at_published_loss": at_the_papers_loss(snapshots),
        "floors": floors,
        "stump_risk": stump_risk(measured["stump_losses"]),
        "plateaus": plateaus(runs, measured["curves"], floors),
        "full_length": full_length(measured["recipes"], measured["curves"], floors),
        "sweep": sweep(runs, measured["curves"]),
        "capacity": at_matched_steps("capacity", runs, measured["curves"]),
    }


def decisions(tables: Tables) -> Tables:
    return {
        "gates": preregistration.gates(tables["plateaus"]),
        "full_length_gates": preregistration.gates(tables["full_length"]),
        "hypotheses": preregistration.hypotheses(tables["summary"]),
    }


def seeds(tables: Tables) -> Tables:
    return {"seeds": seed_by_seed(tables, [statistics, decisions], _headlines)}


def _headlines(tables: Tables) -> Iterator[Headline]:
    models = preregistration.COLUMN, preregistration.SCALAR
    for row in tables["hypotheses"].dropna(subset="value").itertuples():
        finding = f"{row.name} is {row.published_outcome}, as published,"
        yield Headline(finding, models, row.value, row.outcome == row.published_outcome)


def summarise_floors(entropies: pd.DataFrame) -> pd.DataFrame:
    """Table 2, with the exact floor and the bias of the estimator, which should be -1 / (2K)."""
    both = pd.concat([entropies, entropies.assign(family="mixture")])
    groups = both.assign(bias=both.monte_carlo - both.exact).groupby(["geometry", "family"])
    table = groups.agg(
        tasks=("exact", "size"),
        monte_carlo=("monte_carlo", "mean"),
        std=("monte_carlo", "std"),
        exact=("exact", "mean"),
        bias=("bias", "mean"),
        bias_sem=("bias", "sem"),
        resamples=("resamples", "first"),
    ).reset_index()
    table["expected_bias"] = -0.5 / table.resamples
    table = table.merge(published.bayes_floors(), how="left")
    order = published.bayes_floors().family.unique().tolist()
    position = table.geometry.map(entropies.geometry.unique().tolist().index) * len(order)
    return table.iloc[(position + table.family.map(order.index)).argsort()].reset_index(drop=True)


def stump_risk(losses: pd.DataFrame) -> pd.DataFrame:
    """Each predictor's risk, and its excess over the Bayes predictor on the same tasks."""
    rows = []
    for length, cells in losses.groupby("context_rows"):
        by_model = cells.pivot(index="sample", columns="model", values="loss")
        rows += [
            {"model": model, "context_rows": length}
            | mean_estimate("risk", by_model[model])
            | mean_estimate("excess", by_model[model] - by_model.bayes)
            for model in cells.model.unique()
        ]
    return pd.DataFrame(rows)


def along_pretraining(summary: pd.DataFrame, measured: Tables) -> pd.DataFrame:
    """Take medians over tasks for each snapshot, and for the finished column models."""
    recipes, models = measured["recipes"], measured["models"]
    columns = recipes[recipes.encoder != ""].set_index("recipe").selected_step
    models = models[models.recipe.isin(columns.index)]
    rows = summary.merge(models[["model", "recipe", "step", "snapshot_of"]])
    rows["step"] = rows.step.fillna(rows.recipe.map(columns))
    rows["model"] = rows.snapshot_of.where(rows.snapshot_of != "", rows.model)
    rows["rotated_auroc"] = rows.auroc - rows.auroc_drop
    table = rows.groupby(["model", "recipe", "step"], sort=False, as_index=False).agg(
        tasks=("task", "size"),
        auroc=("auroc", "median"),
        rotated_auroc=("rotated_auroc", "median"),
        rotation_std=("rotation_std", "median"),
        rotation_std_low=("rotation_std", lambda stds: stds.quantile(0.25)),
        rotation_std_high=("rotation_std", lambda stds: stds.quantile(0.75)),
        mean_change=("mean_change", "median"),
    )
    losses = measured["curves"][["model", "step", "held_out_loss"]].rename(
        columns={"model": "recipe"}
    )
    return table.astype({"step": int}).merge(losses.astype({"step": int}), how="left")


def at_the_papers_loss(snapshots: pd.DataFrame) -> pd.DataFrame:
    """Interpolate between the two snapshots at which a run first falls to the paper's plateau."""
    plateau, rows = published.plateaus().published_best.column_pfn, []
    values = ["step", "auroc", "rotated_auroc", "rotation_std"]
    measured = snapshots.dropna(subset="held_out_loss").sort_values("step", kind="stable")
    for model, curve in measured.groupby("model", sort=False):
        if first := (curve.held_out_loss <= plateau).argmax():
            ends = curve.iloc[[first, first - 1]]
            read = (np.interp(plateau, ends.held_out_loss, ends[value]) for value in values)
            rows.append((model, plateau, *read))
    return pd.DataFrame(rows, columns=["model", "held_out_loss", *values])


RUN_COLUMNS = ["experiment", "recipe", "encoder", "geometry", "learning_rate", "parameters"]
LOSS_COLUMNS = ["step", "best", "best_step", "final", "midpoint", "improvement", "train_gap"]


def plateaus(runs: pd.DataFrame, curves: pd.DataFrame, floors: pd.DataFrame) -> pd.DataFrame:
    """The small and the scaled runs, above the Monte Carlo floor of their prior."""
    table = pd.concat([at_matched_steps(name, runs, curves) for name in ("small", "scaled")])
    floor = floors.query("family == 'mixture'").set_index("geometry").monte_carlo
    table["above_floor"] = table.best - table.geometry.map(floor)
    return table.merge(published.plateaus().reset_index(), how="left", on="recipe")


def full_length(recipes: pd.DataFrame, curves: pd.DataFrame, floors: pd.DataFrame) -> pd.DataFrame:
    """The scaled experiment again, with the runs of the paper's length under the paper's names."""
    runs = recipes[recipes.recipe.isin(FULL_LENGTH)].assign(experiment="scaled", geometry="scaled")
    return plateaus(in_place(runs, FULL_LENGTH, "recipe"), in_place(curves, FULL_LENGTH), floors)


def sweep(runs: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """Table 3."""
    table = at_matched_steps("sweep", runs, curves).astype({"learning_rate": float})
    return table.merge(published.learning_rates(), how="left", on=["encoder", "learning_rate"])


def at_matched_steps(experiment: str, runs: pd.DataFrame, curves: pd.DataFrame) -> pd.DataFrame:
    """A row for each of the experiment's runs, cut where the shortest of them ends."""
    runs = runs[runs.experiment == experiment]
    curves = curves[curves.step <= runs.steps.min()]
    rows = [
        run[RUN_COLUMNS].to_dict() | _losses(curve)
        for _, run in runs.iterrows()
        if not (curve := curves[curves.model == run.recipe]).empty
    ]
    return pd.DataFrame(rows, columns=RUN_COLUMNS + LOSS_COLUMNS)


def _losses(curve: pd.DataFrame) -> dict[str, float]:
    loss = curve.set_index("step").held_out_loss
    last = loss.index.max()
    midpoint = loss.iloc[abs(loss.index - last / 2).argmin()]
    late = curve[curve.step > last / 2]
    return {
        "step": last,
        "best": loss.min(),
        "best_step": loss.idxmin(),
        "final": loss[last],
        "midpoint": midpoint,
        "improvement": loss[last] - midpoint,
        "train_gap": (late.held_out_loss - late.train_loss).mean(),
    }
