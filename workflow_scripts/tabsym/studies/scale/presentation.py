"""What the control on the inputs' scale shows. A docstring is a caption."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.evaluation.protocols import SCALES
from tabsym.reporting.prose import Findings, verdict_of
from tabsym.reporting.style import GREY, add_legend, look, panels, plain_log_ticks
from tabsym.reporting.typeset import TypesetTable
from tabsym.studies import published
from tabsym.studies.rotation.statistics import COLUMN_MODELS, SMALLEST_STD
from tabsym.studies.scale.statistics import EXPLORATORY
from tabsym.tables import Tables
from tabsym.wording import counted, decimals

PUBLISHED_STDS = published.rotation_stds().median()[COLUMN_MODELS]
MARKERS = dict(zip(SCALES.values(), "oXv^", strict=True))
SNAPSHOT = "snapshot"
HEADINGS = {
    "rotation_std": "rotation_std",
    "auroc": "Unrotated\nAUROC",
    "rotated_auroc": "Rotated\nAUROC",
}


def medians_table(tables: Tables) -> TypesetTable:
    medians = tables["medians"]
    names = medians.model.map(lambda model: look(model).label).rename("Model")
    shown = medians[list(HEADINGS)].map(decimals).rename(columns=HEADINGS)
    shown.insert(0, "Inputs", medians.protocol.map(SCALES))
    shown.insert(0, "On", medians["sample"])
    caption = "A control: medians over tasks, under the paper's protocol with inputs of each scale."
    return TypesetTable(caption, medians, shown.set_index(names))


def findings(tables: Tables) -> Findings:
    sentences = [
        *_separations(tables["separation"]),
        *(
            f"{test.contrast} on {test.first_larger} of {counted(test.tasks, 'new task')}, which "
            f"is {verdict_of(test)}. The hypothesis is {_outcome(test)}."
            for test in tables["tests"].itertuples()
        ),
        "The paper does not say how it scaled its inputs. This control can show what suffices to "
        "give its numbers, and not what its author did.",
    ]
    column_models = tables["medians"].query("model in @COLUMN_MODELS")
    shown = medians_table({"medians": column_models}).shown
    return Findings("Control, the inputs' scale: medians over tasks", shown, sentences)


def _outcome(test: Any) -> str:
    return "confirmed" if test.significant and test.mean_difference > 0 else "not confirmed"


def _separations(separation: pd.DataFrame) -> Iterator[str]:
    for sample, rows in separation.groupby("sample", sort=False):
        parts = (
            f"{tasks.separated.sum()} of {len(tasks)} on {SCALES[protocol]} (median factor "
            f"{tasks.factor.median():.1f})"
            for protocol, tasks in rows.groupby("protocol", sort=False)
        )
        remark = (
            " That is exploratory. The paper has 9 of 9, and 12." if sample == EXPLORATORY else ""
        )
        yield f"Of {sample}, the column models are above the others on {'; '.join(parts)}.{remark}"


def spread_and_skill(tables: Tables) -> Tables:
    """Gather every control's medians on the rotation paper's tasks. Its tables span studies."""
    parts = [pd.DataFrame(columns=["model", "inputs", "step", "rotation_std", "rotated_auroc"])]
    if "scale_medians" in tables:
        medians = tables["scale_medians"].query("sample == @EXPLORATORY")
        parts.append(medians.assign(inputs=medians.protocol.map(SCALES)))
    if "prior_snapshots" in tables:
        parts.append(tables["prior_snapshots"].assign(inputs=SNAPSHOT))
    columns, parts = parts[0].columns, parts[1:] or parts
    return {"spread_and_skill": pd.concat(parts, ignore_index=True).reindex(columns=columns)}


def spread_figure(points: pd.DataFrame) -> Figure | None:
    if points.empty:
        return None
    figure, (axes,) = panels(1, 3.2)
    for (model, inputs), rows in points.groupby(["model", "inputs"], sort=False):
        stds, marker = rows.rotation_std.clip(lower=SMALLEST_STD), MARKERS.get(inputs, ".")
        axes.plot(rows.rotated_auroc, stds, marker, color=look(model).colour)
    for model, std in PUBLISHED_STDS.items():
        axes.axhline(std, color=look(model).colour, ls="--", lw=0.8)
    axes.set(yscale="log", xlabel="AUROC once rotated", ylabel="rotation_std")
    plain_log_ticks(axes.yaxis, 1, 3)
    axes.grid(visible=True)
    # The first steps of a run have that run's colour, and need no entry of their own.
    looks = pd.DataFrame(map(look, points.model)).drop_duplicates("colour").itertuples()
    handles = [Line2D([], [], color=one.colour, lw=4, label=one.label) for one in looks]
    handles += [
        Line2D([], [], color=GREY, ls="", marker=MARKERS.get(inputs, "."), label=inputs)
        for inputs in points.inputs.unique()
    ]
    add_legend(figure, [], *handles, Line2D([], [], color=GREY, ls="--", label="published"))
    return figure


def large_spreads(points: pd.DataFrame) -> Iterator[str]:
    """Is a spread as large as the paper's ever seen in a model that works?"""
    large = points[points.rotation_std >= PUBLISHED_STDS.min()]
    if len(large):
        yield (
            f"Of {counted(len(points), 'control')} and snapshots, {len(large)} reach the rotation "
            f"paper's rotation_std of {PUBLISHED_STDS.min():.3f}. The best of these has a rotated "
            f"AUROC of {large.rotated_auroc.max():.3f}, and the best of all "
            f"{points.rotated_auroc.max():.3f}."
        )
