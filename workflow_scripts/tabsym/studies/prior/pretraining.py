"""What the curves of the pretraining experiments say. Losses are those of held-out tasks."""

import pandas as pd

from tabsym.studies.prior import published
from tabsym.studies.rotation import published as rotation_paper
from tabsym.studies.rotation.statistics import FULL_LENGTH, full_length_in_place

RUN_COLUMNS = ["experiment", "recipe", "encoder", "geometry", "learning_rate", "parameters"]
LOSS_COLUMNS = ["step", "best", "best_step", "final", "midpoint", "improvement", "train_gap"]


def plateaus(runs: pd.DataFrame, curves: pd.DataFrame, floors: pd.DataFrame) -> pd.DataFrame:
    """The small and the scaled runs, above the Monte Carlo floor of their prior."""
    table = pd.concat([at_matched_steps(name, runs, curves) for name in ("small", "scaled")])
    floor = floors.query("family == 'mixture'").set_index("geometry").monte_carlo
    table["above_floor"] = table.best - table.geometry.map(floor)
    return table.merge(rotation_paper.plateaus(), how="left", on="recipe")


def full_length(recipes: pd.DataFrame, curves: pd.DataFrame, floors: pd.DataFrame) -> pd.DataFrame:
    """The scaled experiment again, with the runs of the paper's length under the paper's names."""
    runs = recipes[recipes.recipe.isin(FULL_LENGTH)].assign(experiment="scaled", geometry="scaled")
    return plateaus(full_length_in_place(runs, "recipe"), full_length_in_place(curves), floors)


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
