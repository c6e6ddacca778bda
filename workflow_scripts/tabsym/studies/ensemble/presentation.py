"""What the ensemble study shows: figures, typeset tables and findings. A docstring is a caption."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.reporting.prose import Findings, verdict_of
from tabsym.reporting.seeds import in_seeds
from tabsym.reporting.style import (
    GREY,
    NARROWEST_PANEL,
    add_legend,
    count_axis,
    figure_width,
    look,
    new_figure,
    seed_legend,
)
from tabsym.studies.ensemble.statistics import STEADIER
from tabsym.tables import Tables
from tabsym.wording import counted, decimals

ARMS: dict[str, Any] = {
    "permutation": {"label": "Permutation", "color": "#0072B2", "marker": "o"},
    "sign_flips": {"label": "Sign flips", "color": "#D55E00", "marker": "^"},
    "preprocessing": {"label": "Preprocessing", "color": "#009E73", "marker": "s"},
    "package": {"label": "Permutation and preprocessing", "color": "black", "marker": "D"},
}
LABELS = {
    "rotation_std": "Median rotation_std",
    "auroc_drop": "Mean AUROC lost",
}


def members(tables: Tables) -> Figure:
    """What each part of an ensemble does to rotation_std and to the AUROC lost to rotation, as
    members are added: a median and a mean over tasks. The packages' own ensembles combine
    permutation and preprocessing."""
    curves, seeds = tables["over_tasks"], tables["seed_summary"]
    models = list(curves.model.unique())
    if figure_width() >= NARROWEST_PANEL * len(models):
        figure = new_figure(4.7)
        grid = figure.subplots(2, len(models), squeeze=False)
    else:  # a row for each model
        figure = new_figure(0.4 + 1.7 * len(models))
        grid = figure.subplots(len(models), 2, squeeze=False).T
    for axes, model in zip(grid[0], models, strict=True):
        axes.set_title(look(model).label, loc="left")
    for row, (value, label) in zip(grid, LABELS.items(), strict=True):
        for axes, model in zip(row, models, strict=True):
            own = curves[curves.model == model]
            axes.axhline(own[own.arm == "plain"][value].item(), color=GREY, ls="--", lw=0.8)
            for arm, style in ARMS.items():
                axes.plot("members", value, data=own[own.arm == arm], ms=3, **style)
                single = seeds[(seeds.model == model) & (seeds.arm == arm)]
                axes.plot(single.members, single[value], "|", color=style["color"], mew=0.7)
            count_axis(axes, own.members, "Members")
            axes.axhline(0, color="black", lw=0.6)
            axes.set_ylabel(label)
            axes.grid(visible=True)
    plain = Line2D([], [], color=GREY, ls="--", label="One plain pass")
    arms = (Line2D([], [], ms=3, **style) for style in ARMS.values())
    add_legend(figure, [], plain, *arms, *seed_legend(seeds))
    return figure


HEADINGS = {
    "rotation_std": "Median\nrotation_std",
    "auroc": "Mean\nAUROC",
    "auroc_drop": "Mean AUROC\nlost",
}
CONJECTURED = {"permutation": "column permutations", "sign_flips": "sign flips"}
RELEASED = "tabpfn_v2"
COLUMN_MODEL = "column_pfn"


def findings(tables: Tables) -> Findings:
    ends = _at_full_size(tables)
    shown = ends[list(HEADINGS)].map(decimals).rename(columns=HEADINGS)
    shown.index = [f"{look(model).label}, {arm.replace('_', ' ')}" for model, arm in ends.index]
    title = (
        f"Ensembles: {counted(ends.members.max(), 'member')} against one plain "
        f"pass, on {counted(ends.tasks.max(), 'task')}"
    )
    return Findings(title, shown, [*architecture(tables), *conjecture(tables)])


def architecture(tables: Tables) -> Iterator[str]:
    plain = _at_full_size(tables).xs("plain", level="arm").rotation_std
    tests = tables["architectures"].query("metric == 'rotation_std'")
    tests = tests[tests.model == COLUMN_MODEL]
    for test in tests.itertuples():
        yield (
            f"{look(test.other).label}: with no ensemble and the same context, the median "
            f"rotation_std is {plain[test.other]:.4f} against {look(COLUMN_MODEL).label}'s "
            f"{plain[COLUMN_MODEL]:.4f}. It is lower on {test.first_larger} of "
            f"{counted(test.tasks, 'task')}, which is {verdict_of(test)}."
        )
    if len(tests):
        yield "These models differ in their priors and sizes too, and not in architecture alone."


def conjecture(tables: Tables) -> Iterator[str]:
    ends = _at_full_size(tables)
    tests = dict(list(tables["tests"].set_index("arm").groupby(["model", "value"])))
    yield (
        "The rotation paper's conjecture is that TabPFN v2 looks stable because its ensemble "
        "averages over column permutations and sign flips. The ensembles of the TabPFN and TabICL "
        "packages flip no signs, so this study adds that."
    )
    for model in tables["over_tasks"].model.unique():
        plain, whole = ends.loc[model, "plain"], ends.loc[model, "package"]
        std, drop = (tests[model, value] for value in ("rotation_std", "auroc_drop"))
        yield (
            f"{look(model).label}: {_answer(std)} Permutation and preprocessing together, as in "
            f"the packages, take the median rotation_std from {plain.rotation_std:.4f} to "
            f"{whole.rotation_std:.4f}, which is {verdict_of(std.loc['package'])}, and the AUROC "
            f"lost to rotation from {plain.auroc_drop:z.3f} to {whole.auroc_drop:z.3f}, which is "
            f"{verdict_of(drop.loc['package'])}."
            + in_seeds(tables, STEADIER.format(model), "mean decrease", 4)
        )
    if RELEASED not in set(tables["over_tasks"].model):
        yield "The released TabPFN v2 is not_run here, and none of this judges it."


def _answer(tests: pd.DataFrame) -> str:
    if not tests.can_reject.any():
        return "there are too few tasks to test the conjecture."
    lowers = tests.significant & (tests.first_larger > tests.tasks / 2)
    parts = [
        f"averaging over {name} lowers rotation_std on {tests.first_larger[arm]} of "
        f"{tests.tasks[arm]} tasks, which is {verdict_of(tests.loc[arm])}"
        for arm, name in CONJECTURED.items()
    ]
    verdict = "holds" if lowers[list(CONJECTURED)].any() else "is not confirmed"
    return f"the conjecture {verdict}. A{'; '.join(parts)[1:]}."


def _at_full_size(tables: Tables) -> pd.DataFrame:
    curves = tables["over_tasks"]
    is_last = curves.members == curves.groupby(["model", "arm"]).members.transform("max")
    return curves[is_last].set_index(["model", "arm"])
