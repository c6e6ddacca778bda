"""What the sequence study shows: figures, typeset tables and findings. A docstring is a caption."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scikit_posthocs import critical_difference_diagram
from scipy import stats

from tabsym.data.catalogue import OpenMLTask, all_tasks
from tabsym.repeats import first_seed
from tabsym.reporting.curves import draw_curve
from tabsym.reporting.effects import Effect
from tabsym.reporting.ledger.claim import Paper
from tabsym.reporting.paired import paired_table  # noqa: F401 (the study names it)
from tabsym.reporting.prose import Findings, describe_tests, verdict_of
from tabsym.reporting.seeds import on_every_headline
from tabsym.reporting.style import (
    GREY,
    PAGE_WIDTH,
    add_legend,
    count_axis,
    draw_seeds,
    drawn_as,
    figure_width,
    look,
    panels,
    seed_legend,
)
from tabsym.reporting.typeset import TypesetTable, best_marks
from tabsym.statistics import ALPHA
from tabsym.studies.sequence import claims
from tabsym.studies.sequence.statistics import (
    BASELINE,
    CONTRASTS,
    HYDRA,
    LONGER,
    MAMBA,
    MAMBA2,
    UNTRAINED,
    means_by_task,
    shared_means,
    single_passes,
    summarise,
)
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, decimals

METRIC_LABELS = {"auroc": "AUROC (one-vs-one)", "accuracy": "Accuracy"}
RCP_LABEL = "Context permutations averaged"
SMALLEST_KL = 1e-12  # a logarithmic axis has no zero


def timing(tables: Tables) -> Figure | None:
    """The paper's Figure 2: the time of one pass against the context's length, with memory."""
    speed = tables["speed"].query("status != 'skipped'")
    if not (speed.status == "ok").any():
        return None
    figure, (time, memory) = panels(2, 3.1)
    for model, sizes in speed.groupby("model", sort=False):
        done, colour = sizes[sizes.status == "ok"], look(model).colour
        low, high = done.seconds - done.seconds_sem, done.seconds + done.seconds_sem
        time.fill_between(done.rows, low, high, color=colour, alpha=0.2, lw=0)
        for panel, value in ((time, "seconds"), (memory, "peak_mb")):
            panel.plot(done.rows, done[value], ms=3, **drawn_as(model))
            if 0 < len(done) < len(sizes):
                panel.plot(sizes.rows.iloc[-1], done[value].iloc[-1], "x", color=colour, ms=6)
    time.set(yscale="log", ylabel="Seconds per pass: mean and standard error")
    memory.set(yscale="log", ylabel="Peak memory (MiB)")
    for panel in (time, memory):
        panel.set_xscale("log", base=2)
        panel.set_xlabel(f"Context rows, on {speed.device.iloc[0]}")
        panel.grid(visible=True)
    failed = Line2D([], [], color=GREY, marker="x", ls="", label="Over the time or memory cap")
    add_legend(figure, speed.model.unique(), *([failed] if (speed.status != "ok").any() else []))
    return figure


def differences(tables: Tables) -> Figure | None:
    """The paper's Figure 3: each model's score minus the Transformer's, task by task. With
    several pretraining seeds, a tick is one seed's mean over the tasks."""
    summary = tables["summary"]
    models = [model for model in summary.model.unique() if model != BASELINE]
    if not models or summary.difference.isna().all():
        return None
    figure, axes = panels(2, 1.1 + 0.25 * len(models), share_y=True)
    for panel, (metric, label) in zip(axes, METRIC_LABELS.items(), strict=True):
        by_task = means_by_task(summary, metric, "difference")
        for position, model in enumerate(models):
            _box_with_points(panel, by_task[model].dropna(), position, model, 0.6, horizontal=True)
        baseline = means_by_task(summary, metric)[BASELINE]
        for (model, _), rows in tables["seed_summary"].groupby(["model", "pretraining_seed"]):
            if model in models:
                lead = (rows.set_index("task")[metric] - baseline).mean()
                draw_seeds(panel, lead, models.index(model) + 0.4, model)
        panel.axvline(0, color=look(BASELINE).colour, lw=0.7)
        panel.set_yticks(range(len(models)), [look(model).label for model in models])
        panel.set(ylim=(len(models) - 0.5, -0.5), title=label)
        panel.set_xlabel("Difference to the Transformer (a point is a task)")
        panel.grid(axis="x")
    if handles := seed_legend(tables["seed_summary"]):
        add_legend(figure, [], *handles)
    return figure


def permutations(tables: Tables) -> Figure | None:
    """The paper's Figure 4: what averaging over permutations of the context does to the
    dependence on row order, and to accuracy."""
    rcp = tables["rcp"]
    if rcp.empty:
        return None
    figure, axes = panels(2, 2.8)
    labels = {"kl": "KL divergence between two shuffles", "accuracy": "Accuracy"}
    for panel, (value, label) in zip(axes, labels.items(), strict=True):
        for model, curve in rcp.groupby("model", sort=False):
            low, high = curve[f"{value}_low"], curve[f"{value}_high"]
            panel.fill_between(curve.members, low, high, color=look(model).colour, alpha=0.2, lw=0)
            panel.plot(curve.members, curve[value], **drawn_as(model))
        count_axis(panel, rcp.members, RCP_LABEL)
        panel.set(ylabel=label, title="Mean over tasks, 95% interval over splits")
        panel.grid(visible=True)
    if (rcp.kl > 0).any():
        axes[0].set_yscale("log")
    add_legend(figure, rcp.model.unique())
    return figure


def divergence(tables: Tables) -> Figure | None:
    """The paper's Figure 5: the dependence on row order, task by task."""
    tasks = tables["rcp_tasks"]
    if tasks.empty:
        return None
    models, counts = list(tasks.model.unique()), sorted(tasks.members.unique())
    figure, (axes,) = panels(1, 3.0)
    width = 0.8 / len(models)
    for (model, members), rows in tasks.groupby(["model", "members"]):
        position = counts.index(members) + (models.index(model) - (len(models) - 1) / 2) * width
        _box_with_points(axes, rows.kl.clip(lower=SMALLEST_KL), position, model, 0.8 * width)
    axes.set_xticks(range(len(counts)), map(str, counts))
    axes.set(yscale="log", xlabel=RCP_LABEL, ylabel="KL divergence (a point is a task)")
    axes.grid(axis="y")
    add_legend(figure, models)
    return figure


def _box_with_points(
    axes: Axes,
    values: pd.Series,
    position: float,
    model: str,
    width: float,
    *,
    horizontal: bool = False,
) -> None:
    line = {"color": look(model).colour, "linewidth": 0.9}
    axes.boxplot(
        [values],
        positions=[position],
        widths=width,
        orientation="horizontal" if horizontal else "vertical",
        showfliers=False,
        showcaps=False,
        manage_ticks=False,
        boxprops=line,
        whiskerprops=line,
        medianprops=line | {"linewidth": 1.8},
    )
    spread = position + np.linspace(-0.3, 0.3, len(values)) * width
    points = (values, spread) if horizontal else (spread, values)
    axes.plot(*points, ls="", ms=2.5, alpha=0.55, mew=0, **drawn_as(model))


def ranks(tables: Tables) -> Figure | None:
    """Critical-difference diagrams, by Nemenyi's test. A lower rank is better."""
    means = shared_means(tables).dropna(subset="mean_rank")
    models = means.model.nunique()
    if models < 2:
        return None
    # Placed by hand: a constrained layout would shrink the axes to make room for a long label.
    figure = Figure(figsize=(figure_width(), 1.9 + 0.24 * models))
    top = 1 - 0.55 / figure.get_figheight()
    figure.subplots_adjust(left=0.04, right=0.96, bottom=0.01, top=top, hspace=0.5)
    for axes, (metric, label) in zip(figure.subplots(2), METRIC_LABELS.items(), strict=True):
        rows = means[means.metric == metric].sort_values("mean_rank")
        critical = rows.critical_difference.iloc[0]
        _rank_diagram(axes, rows.set_index("model").mean_rank, critical)
        axes.set_title(
            f"{label}: mean rank over {counted(rows.tasks.iloc[0], 'task')}\n"
            f"Bars: within the critical difference of {critical:.2f}"
        )
    return figure


def _rank_diagram(axes: Axes, mean_ranks: pd.Series, critical: float) -> None:
    ranks, count = mean_ranks.to_numpy(), len(mean_ranks)
    # It takes p-values: 1 joins two models by a bar, and 0 keeps them apart.
    joined = (abs(ranks[:, None] - ranks) <= critical).astype(float)
    drawn = critical_difference_diagram(
        mean_ranks,
        pd.DataFrame(joined, mean_ranks.index, mean_ranks.index),
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={model: look(model).colour for model in mean_ranks.index},
    )
    for label in drawn["labels"]:  # two models may share a label, so it drew them by name
        model = label.get_text()
        label.set(text=f" {look(model).label} ({mean_ranks[model]:.2f}) ", color="black")
    room = 0.3 * count * PAGE_WIDTH / figure_width()  # for the labels
    axes.set(xlim=(1 - room, count + room), xticks=range(1, count + 1))
    axes.spines["top"].set(visible=True, bounds=(1, count))


def pretraining(tables: Tables) -> Figure | None:
    """The loss on the prior and the AUROC on the validation sets during pretraining, with a line
    for each seed."""
    # These have other priors, so their losses do not compare.
    others = tables["models"].query("kind != 'row_pfn'").recipe
    curves = tables["curves"][~tables["curves"].model.isin(others)]
    if curves.empty:
        return None
    labels = {
        "held_out_loss": "Loss on held-out tasks",
        "validation_auroc": "AUROC on validation sets",
    }
    figure, axes = panels(2, 2.7)
    for panel, (value, label) in zip(axes, labels.items(), strict=True):
        for model, curve in curves.groupby("model", sort=False):
            draw_curve(panel, curve, value)
            draw_curve(panel, curve[curve.selected], value, marker=look(model).marker)
        panel.set(ylabel=label, title="A marker is the chosen checkpoint")
        panel.yaxis.set_major_locator(MaxNLocator(5))
    add_legend(figure, curves.model.map(first_seed).unique())
    return figure


METRIC_NAMES = {"auroc": "AUROC", "accuracy": "Accuracy"}
MEAN_HEADINGS = {"mean": "measured", "published_mean": "published", "mean_rank": "mean rank"}


def auroc_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: AUROC for each task and model."""
    return _scores_table(tables, "auroc")


def accuracy_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: accuracy for each task and model."""
    return _scores_table(tables, "accuracy")


def _scores_table(tables: Tables, metric: str) -> TypesetTable:
    """One half of the paper's Table 4, with its marks among all the models that are shown."""
    scores = single_passes(tables)
    summary = summarise(scores, list(scores.model.unique()), [metric])
    means, stds, marks, paper = (
        means_by_task(summary, metric, value) for value in ("mean", "std", "mark", "published_mean")
    )
    measured = means.map(decimals, places=3) + "±" + stds.map(decimals, places=3).map(_no_zero)
    measured = measured.mask(means.isna(), "not_run")
    shared = means.dropna()
    last = "mean" if len(shared) == len(means) else f"mean of {len(shared)} shared"
    measured.loc[last] = shared.mean().map(lambda mean: decimals(mean, 3))
    marks.loc[last] = best_marks(shared.mean(), 3)
    paper.loc[last] = paper.loc[shared.index].mean(skipna=False)
    paper = paper.dropna(axis=1, how="all")
    shown = _headed(measured, "measured").join(_headed(paper.map(decimals, places=3), "published"))
    return TypesetTable(
        caption=(
            f"{METRIC_NAMES[metric]}: mean ± standard deviation over splits. A model has one pass "
            "unless it is an ensemble. "
            "Among the measured columns, bold is best and underlined is not significantly "
            "worse (two-sided Wilcoxon test over splits, 0.05)."
        ),
        values=summary[summary.metric == metric],
        shown=shown,
        marks=_headed(marks, "measured"),
    )


def _no_zero(number: str) -> str:
    return number.removeprefix("0")


def _headed(table: pd.DataFrame, origin: str) -> pd.DataFrame:
    return table.rename(columns=lambda model: f"{look(model).label}\n{origin}")


def means_table(tables: Tables) -> TypesetTable:
    """Mean scores and ranks over tasks, beside the published means."""
    means, columns, marks = shared_means(tables), {}, {}
    for metric, rows in means.set_index("model").groupby("metric", sort=False):
        for value, heading in MEAN_HEADINGS.items():
            name, places = f"{METRIC_NAMES[metric]}\n{heading}", 2 if value == "mean_rank" else 3
            columns[name] = [decimals(number, places) for number in rows[value]]
            if value != "published_mean":
                marks[name] = best_marks(rows[value], places, lowest=value == "mean_rank").array
    labels = pd.Index([look(model).label for model in means.model.unique()], name="model")
    shown = pd.DataFrame(columns, labels)
    return TypesetTable(
        caption=f"Means over the {counted(means.tasks.max(), 'task')} that the models share.",
        values=means,
        shown=shown.loc[:, (shown != MISSING).any() | (shown.columns == shown.columns[0])],
        marks=pd.DataFrame(marks, labels),
    )


def datasets_table(tables: Tables) -> TypesetTable:
    """The paper's Table 3: the sizes of the tables."""
    datasets = tables["datasets"].copy()
    tasks = map(all_tasks().get, datasets.task)
    ids = [str(task.data_id) if isinstance(task, OpenMLTask) else "" for task in tasks]
    datasets.insert(1, "data_id", ids)
    shown = datasets.drop(columns="preset").set_index("task").astype(str).replace("", MISSING)
    return TypesetTable(
        caption=(
            "The tables, counted from the data. Features exclude the target and identifiers. "
            "The papers' tables lose their rows with a missing value."
        ),
        values=datasets,
        shown=shown.rename(columns=lambda name: name.replace("_", " ")),
    )


def findings(tables: Tables, preset: str) -> Findings:
    tasks = counted(shared_means(tables).tasks.max(), "task")
    sentences = [
        *describe_tests(
            tables["tests"].assign(contrast=lambda tests: "AUROC of " + tests.contrast)
        ),
        *on_every_headline(tables, "lead in AUROC"),
        *lead_and_seeds(tables),
        *ensembles(tables),
        *at_the_start(tables),
        *at_the_start(tables, LONGER),
        *_unequal_starts(tables["recipes"]),
        *_order_dependence(tables["rcp"]),
        *overtaking(tables),
    ]
    title = f"State-space study, preset {preset}: means over {tasks}"
    return Findings(title, means_table(tables).shown, sentences)


def _order_dependence(rcp: pd.DataFrame) -> Iterator[str]:
    for model, curve in rcp.sort_values("members", kind="stable").groupby("model", sort=False):
        first, last = curve.iloc[0], curve.iloc[-1]
        yield (
            f"{look(model).label}, from {first.members} to {counted(last.members, 'permutation')}: "
            f"KL between two shuffles {first.kl:.2g} to {last.kl:.2g}, accuracy "
            f"{first.accuracy:.3f} to {last.accuracy:.3f}."
        )


def lead_and_seeds(tables: Tables) -> Iterator[str]:
    by_task = tables["seed_summary"].query(f"model in {[HYDRA, MAMBA]}")
    by_task = by_task.pivot(index="task", columns=["model", "pretraining_seed"], values="auroc")
    if by_task.columns.get_level_values("model").nunique() < 2:
        return
    hydra, mamba = (by_task.dropna().mean()[model] for model in (HYDRA, MAMBA))
    p_value = stats.ttest_ind(hydra, mamba, equal_var=False).pvalue
    yield (
        f"Hydra's mean AUROC is {hydra.min():.3f} to {hydra.max():.3f} over {len(hydra)} "
        f"pretraining seeds, and Mamba's {mamba.min():.3f} to {mamba.max():.3f} over {len(mamba)}. "
        f"Hydra's worst seed is {'' if hydra.min() > mamba.max() else 'not '}ahead of Mamba's "
        "best. With the seeds as the sample, the difference of "
        f"{hydra.mean() - mamba.mean():z.3f} is "
        f"{'' if p_value <= ALPHA else 'not '}significant (Welch's p = {p_value:.2g}). The "
        "paper's networks may vary more or less between seeds."
    )


def ensembles(tables: Tables) -> Iterator[str]:
    paired = tables["paired"].query("metric == 'auroc'")
    for test in paired[paired.model == paired.other + "_ensemble"].itertuples():
        yield (
            f"{look(test.other).label}: the authors' ensemble changes its AUROC by "
            f"{test.mean_difference:+.4f}, and raises it on {test.first_larger} of "
            f"{counted(test.tasks, 'task')}. That is {verdict_of(test)}."
        )


def at_the_start(tables: Tables, recipe: str = "") -> Iterator[str]:
    """What the hand-made start of each network scores before any training."""
    auc = means_by_task(tables["summary"], "auroc")
    networks = (model + recipe for model in (BASELINE, HYDRA, MAMBA2, MAMBA))
    trained = [m for m in networks if {m, m + UNTRAINED} <= set(auc)]
    auc = auc[[*trained, *(model + UNTRAINED for model in trained)]].dropna().mean()
    for model in trained:
        yield (
            f"{look(model).label}: mean AUROC {auc[model + UNTRAINED]:.3f} at step 0, and "
            f"{auc[model]:.3f} after pretraining."
        )
    pairs = ((a + recipe, b + recipe) for a, b in CONTRASTS)
    for a, b in (pair for pair in pairs if set(pair) <= set(trained)):
        yield (
            f"{look(a).label} minus {look(b).label} is {auc[a] - auc[b]:+z.3f} in mean AUROC, and "
            f"{auc[a + UNTRAINED] - auc[b + UNTRAINED]:+z.3f} at step 0."
        )


def _unequal_starts(recipes: pd.DataFrame) -> Iterator[str]:
    if recipes.start.eq("in_context").any() and len(own := recipes.recipe[recipes.start == "own"]):
        yield (
            f"This comparison is unequal: {', '.join(own)} began from its own initialisation, and "
            "the built-in mixers from `in_context_start`."
        )


def overtaking(tables: Tables) -> Iterator[str]:
    done = tables["speed"].query("status == 'ok'")
    seconds = done.pivot(index="rows", columns="model", values="median_seconds")
    if "hydra_pfn" not in seconds:
        return
    largest = done[done.model == "hydra_pfn"].iloc[-1]
    yield (
        f"Hydra took {largest.rows:,} rows in {largest.median_seconds:.2g} s and "
        f"{largest.peak_mb:,.0f} MiB, on {largest.device}."
    )
    rivals = {
        BASELINE: "fused attention",
        f"{BASELINE}_full_attention": "the full attention matrix",
    }
    for rival in seconds.columns.intersection(list(rivals)):
        both = seconds[["hydra_pfn", rival]].dropna()
        stays_ahead = (both.hydra_pfn < both[rival])[::-1].cummin()
        if stays_ahead.any():
            first = stays_ahead[stays_ahead].index.min()
            yield f"Hydra is faster than {rivals[rival]} from {first:,} rows on."
        else:
            yield f"Hydra has not overtaken {rivals[rival]} at {both.index.max():,} rows."


RECIPES = {"": "short recipe", LONGER: "longer recipe"}
NETWORKS = {
    BASELINE: "transformer_pfn",
    HYDRA: "hydra_pfn",
    MAMBA: "mamba_pfn",
    MAMBA2: "mamba2_pfn",
}
HEADLINES = [
    *((BASELINE, HYDRA), (HYDRA, MAMBA), (HYDRA, MAMBA2)),
    *((model, "logistic") for model in (BASELINE, HYDRA, MAMBA)),
    *(("gram_pfn", "rank_pfn"), ("rank_pfn", "xgboost_tuned")),
]


def effects(evidence: Tables) -> Iterator[Effect]:
    auroc = means_by_task(evidence["sequence_summary"], "auroc")
    theirs = means_by_task(claims.PAPER, "auroc", "published_mean")
    is_papers = set(auroc.index) == set(theirs.index)
    for pair, (ending, recipe) in product(HEADLINES, RECIPES.items()):
        first, second = (model + ending * (model in NETWORKS) for model in pair)
        if not {first, second} <= set(auroc) or (ending and pair[0] not in NETWORKS):
            continue
        by_task = auroc[first] - auroc[second]
        finding = " minus ".join(look(NETWORKS.get(model, model)).label for model in pair)
        sample = counted(by_task.count(), "task") + f", {recipe}" * (pair[0] in NETWORKS)
        has_published = is_papers and set(pair) <= set(theirs)
        published = theirs[pair[0]] - theirs[pair[1]] if has_published else None
        yield Effect(finding, sample, "difference", by_task, published)


PAPER = Paper("state-space", claims.claims, set(claims.PAPER.task), claims.with_the_longer_recipe)
