"""What the control on the inputs' scale shows. A docstring is a caption."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from tabsym.evaluation.protocols import SCALES
from tabsym.reporting import plots
from tabsym.reporting.prose import Findings, describe_tests
from tabsym.reporting.style import label_of, look
from tabsym.reporting.typeset import TypesetTable, in_decimals
from tabsym.studies import published
from tabsym.studies.rotation.statistics import COLUMN_MODELS, SMALLEST_STD
from tabsym.studies.scale.statistics import EXPLORATORY
from tabsym.tables import Tables
from tabsym.wording import counted

PUBLISHED_STDS = published.rotation_stds().median()[COLUMN_MODELS]
MARKERS = dict(zip([*SCALES.values(), "snapshot"], "oXv^.", strict=True))
HEADINGS = {
    "rotation_std": "rotation_std",
    "auroc": "Unrotated\nAUROC",
    "rotated_auroc": "Rotated\nAUROC",
}


def medians_table(tables: Tables) -> TypesetTable:
    medians = tables["medians"]
    shown = in_decimals(medians, HEADINGS)
    shown.insert(0, "Inputs", medians.protocol.map(SCALES))
    shown.insert(0, "On", medians["sample"])
    caption = "A control: medians over tasks, under the paper's protocol with inputs of each scale."
    return TypesetTable(
        caption, medians, shown.set_index(medians.model.map(label_of).rename("Model"))
    )


def findings(tables: Tables) -> Findings:
    sentences = [
        *_separations(tables["separation"]),
        *describe_tests(tables["tests"], lambda test: test.contrast, are_hypotheses=True),
        "Only the new tasks are tested, since the paper's suggested these hypotheses. The paper "
        "has 9 of 9, and a factor of 12.",
        "The paper does not say how it scaled its inputs. This control can show what suffices to "
        "give its numbers, and not what its author did.",
    ]
    column_models = tables["medians"].query("model in @COLUMN_MODELS")
    shown = medians_table({"medians": column_models}).shown
    return Findings("Control, the inputs' scale: medians over tasks", shown, sentences)


def _separations(separation: pd.DataFrame) -> Iterator[str]:
    for sample, rows in separation.groupby("sample", sort=False):
        parts = (
            f"{tasks.separated.sum()} of {len(tasks)} on {SCALES[protocol]} (median factor "
            f"{tasks.factor.median():.1f})"
            for protocol, tasks in rows.groupby("protocol", sort=False)
        )
        yield f"Of {sample}, the column models are above the others on {'; '.join(parts)}."


def spread_and_skill(tables: Tables) -> Tables:
    """Gather every control's medians on the rotation paper's tasks. Its tables span studies."""
    parts = [pd.DataFrame(columns=["model", "inputs", "step", "rotation_std", "rotated_auroc"])]
    if "scale_medians" in tables:
        medians = tables["scale_medians"][tables["scale_medians"]["sample"] == EXPLORATORY]
        parts.append(medians.assign(inputs=medians.protocol.map(SCALES)))
    if "prior_snapshots" in tables:
        snapshots = tables["prior_snapshots"].assign(inputs="snapshot")
        # A run and the repeat of its first steps share some snapshots, which count once.
        points = snapshots.reindex(columns=["step", "rotation_std", "rotated_auroc"])
        parts.append(snapshots[~points.astype(float).round(3).duplicated()])
    columns, parts = parts[0].columns, parts[1:] or parts
    return {"spread_and_skill": pd.concat(parts, ignore_index=True).reindex(columns=columns)}


def spread_figure(tables: Tables) -> Figure | None:
    """Is a large rotation_std ever seen in a model that works? Medians over the rotation paper's
    tasks, for inputs of each scale and for snapshots along pretraining. These are controls."""
    points = tables["spread_and_skill"]
    if points.empty:
        return None
    figure, (axes,) = plots.panels(1, 3.2)
    for inputs, rows in points.assign(y=points.rotation_std.clip(lower=SMALLEST_STD)).groupby(
        "inputs"
    ):
        plots.draw_dots(axes, rows, "rotated_auroc", marker=MARKERS[inputs])
    for model, std in PUBLISHED_STDS.items():
        axes.axhline(std, color=look(model).colour, ls="--", lw=0.8)
    axes.set(yscale="log", xlabel="AUROC once rotated", ylabel="rotation_std")
    plots.plain_log_ticks(axes.yaxis, 1, 3)
    # The first steps of a run have that run's colour, and need no entry of their own.
    looks = pd.DataFrame(map(look, points.model)).drop_duplicates("colour").itertuples()
    colours = {one.label: {"color": one.colour, "lw": 4} for one in looks}
    markers = {inputs: {"marker": MARKERS[inputs], "ls": ""} for inputs in points.inputs}
    plots.add_legend(figure, [], colours, markers, {"published": {"ls": "--"}})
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
