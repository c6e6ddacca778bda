"""What the rotation study shows: figures, typeset tables and findings. A docstring is a caption."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.repeats import first_seed
from tabsym.reporting.curves import draw_curve
from tabsym.reporting.effects import Effect
from tabsym.reporting.ledger.claim import Paper
from tabsym.reporting.paired import paired_table  # noqa: F401 (the study names it)
from tabsym.reporting.prose import Findings, describe_tests, verdict_of
from tabsym.reporting.seeds import in_seeds
from tabsym.reporting.style import (
    GREY,
    add_legend,
    count_axis,
    draw_seeds,
    drawn_as,
    error_bars,
    has_chosen_models,
    look,
    panels,
    seed_legend,
    task_rows,
)
from tabsym.reporting.typeset import TypesetTable, best_marks
from tabsym.statistics import at_full_size, on_shared_tasks
from tabsym.studies import published
from tabsym.studies.rotation import claims
from tabsym.studies.rotation.statistics import (
    AGAINST_RESAMPLING,
    BEHIND_XGBOOST,
    COMPONENTS,
    CONTROLLED_SEPARATION,
    FULL_LENGTH,
    MOSTLY_ROTATION,
    PAPER_MODELS,
    SCALAR_OVER_COLUMN,
    SEPARATION,
    SEPARATIONS,
    contrasted,
    medians,
    std_ratios,
    stds_under,
)
from tabsym.symmetries import TOLERANCE
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, decimals

# A logarithmic axis has no zero, and a deterministic refit gives exactly that.
FLOOR = 1e-5
STD_LABEL = "rotation_std (standard deviation of AUROC)"
PROTOCOL_TITLES = {
    "coupled": "Both (the paper's protocol)",
    "fixed_subcontext": "Rotation alone",
    "zero_rotation": "Resampling alone",
}
PUBLISHED_PLATEAUS = published.plateaus().set_index("recipe").published_best


def std(tables: Tables) -> Figure:
    """The paper's Figure 1: the standard deviation of AUROC over rotations, under its protocol.
    The published values stand beside the measured ones where the paper has these tasks."""
    summary, shown = at_full_size(tables["summary"]), _foremost(tables)
    tasks, models = list(summary.task.unique()), list(summary.model.unique())
    paper = published.rotation_stds().reindex(tasks).filter(items=shown)
    has_paper = paper.notna().any(axis=None)
    figure, axes = panels(1 + has_paper, _height(tasks, shown), share_x=True, share_y=True)
    _std_dots(axes[0], summary[summary.protocol == "coupled"], tables, shown)
    absent = [look(model).label for model in shown if model not in models]
    note = f"\nnot_run: {', '.join(absent)}" if absent else ""
    axes[0].set_title("Measured, with 95% intervals" + note)
    if has_paper:
        positions = task_rows(axes[1], tasks, shown)
        for model in paper:
            axes[1].plot(paper[model], positions[model], ls="", mfc="white", **drawn_as(model))
        axes[1].set(title="Published", xlabel=STD_LABEL)
    add_legend(figure, shown, *seed_legend(tables["seed_summary"]))
    return figure


def controls(tables: Tables) -> Figure:
    """The two controls that the paper left undone: rotation without resampling, and resampling
    without rotation."""
    return _under_the_controls(tables, _foremost(tables))


def other_models(tables: Tables) -> Figure | None:
    """The same two controls, for the models that the paper does not have."""
    others = [model for model in tables["summary"].model.unique() if model not in _foremost(tables)]
    return _under_the_controls(tables, others) if others else None


def _foremost(tables: Tables) -> list[str]:
    """The paper's models, unless the user chose some. A dozen markers in a row cannot be read."""
    asked = asked_for(tables)
    if has_chosen_models() or not tables["summary"].model.isin(PAPER_MODELS).any():
        return asked
    return [model for model in asked if model in PAPER_MODELS]


def _under_the_controls(tables: Tables, models: list[str]) -> Figure:
    summary = at_full_size(tables["summary"])
    tasks, models = list(summary.task.unique()), [m for m in models if m in set(summary.model)]
    rotated = summary[summary.protocol != "zero_rotation"].sort_values("protocol", kind="stable")
    figure, (left, right) = panels(2, _height(tasks, models), share_x=True, share_y=True)
    _std_dots(left, rotated.drop_duplicates(["task", "model"], keep="last"), tables, models)
    _std_dots(right, summary[summary.protocol == "zero_rotation"], tables, models)
    left.set_title("Rotation alone: sub-contexts and seed held")
    right.set_title("No rotation: new sub-contexts or a new seed")
    add_legend(figure, models, *seed_legend(tables["seed_summary"].query("model in @models")))
    return figure


def _std_dots(axes: Axes, rows: pd.DataFrame, tables: Tables, models: list[str]) -> None:
    tasks, rows = list(tables["summary"].task.unique()), rows[rows.model.isin(models)]
    positions = task_rows(axes, tasks, models)
    for row in tables["seed_summary"].merge(rows[["task", "model", "protocol"]]).itertuples():
        y = positions[row.model][tasks.index(row.task)]
        draw_seeds(axes, max(row.rotation_std, FLOOR), y, row.model)
    ends = ["rotation_std", "rotation_std_low", "rotation_std_high"]
    for model, of_model in rows.groupby("model"):
        values = of_model.set_index("task").reindex(tasks)[ends].clip(lower=FLOOR)
        axes.errorbar(
            values.rotation_std,
            positions[model],
            xerr=error_bars(values, "rotation_std"),
            ls="",
            lw=0.8,
            **drawn_as(model),
        )
    is_clipped = (rows.rotation_std < FLOOR).any()
    note = f"\nvalues below {FLOOR:g}, such as 0, are drawn there" if is_clipped else ""
    axes.set(xscale="log", xlabel=STD_LABEL + note)


def variance_split(tables: Tables) -> Figure | None:
    """How much of a sub-context model's variance comes from rotation, how much from drawing new
    sub-contexts and, where there are several, how much from the pretraining seed."""
    variance = tables["variance"]
    if variance.empty:
        return None
    tasks, models = list(variance.task.unique()), list(variance.model.unique())
    is_crossed = variance.interaction.notna().any()
    figure, axes = panels(2 + is_crossed, 0.4 + 0.8 * _height(tasks, models), share_y=True)
    positions, *_ = (task_rows(panel, tasks, models) for panel in axes)
    for model in models:
        rows = variance[variance.model == model].set_index("task").reindex(tasks)
        y, style = positions[model], drawn_as(model)
        alone, resampled = (
            (rows[protocol] ** 0.5).clip(lower=FLOOR)
            for protocol in ("fixed_subcontext", "zero_rotation")
        )
        axes[0].hlines(y, resampled, alone, style["color"], lw=0.6)
        axes[0].plot(alone, y, ls="", **style)
        axes[0].plot(resampled, y, ls="", mfc="white", **style)
        axes[0].plot(rows.pretraining.clip(lower=FLOOR**2) ** 0.5, y, "x", color=style["color"])
        xerr = error_bars(rows, "rotation_share")
        axes[1].errorbar(rows.rotation_share, y, xerr=xerr, ls="", lw=0.8, **style)
        if is_crossed:
            _stacked_components(axes[2], rows, y, style["color"], 0.7 / len(models))
    axes[0].set(xscale="log", xlabel="Standard deviation of AUROC")
    seeds = ",\npretraining seed (cross)" if variance.pretraining.notna().any() else ""
    axes[0].set_title("Rotation alone (filled),\nresampling alone (open)" + seeds)
    axes[1].set(xlim=(-0.03, 1.03), xlabel="Share, with 95% interval")
    axes[1].set_title("Rotation's share of\nthe two variances")
    add_legend(figure, models)
    return figure


def _stacked_components(
    axes: Axes, rows: pd.DataFrame, y: pd.Series, colour: str, height: float
) -> None:
    shares = rows[COMPONENTS].div(rows[COMPONENTS].sum(axis=1), axis=0)
    starts = shares.cumsum(axis=1) - shares
    for name, fill, hatch in zip(
        COMPONENTS, (colour, "white", "white"), ("", "", "////"), strict=True
    ):
        axes.barh(y, shares[name], height, starts[name], fc=fill, ec=colour, hatch=hatch, lw=0.5)
    axes.set(xlim=(0, 1), xlabel="Share of the crossed design")
    axes.set_title("Rotation (filled), resampling\n(open), interaction (hatched)")


def sweep(tables: Tables) -> Figure | None:
    """The third control. Averaging more sub-contexts can remove the spread that resampling
    causes, but not that of rotation."""
    summary, models = tables["summary"], list(tables["variance"].model.unique())
    if not models:
        return None
    summary = summary[summary.model.isin(models)]
    figure, axes = panels(len(PROTOCOL_TITLES), 2.6, share_y=True)
    for panel, (protocol, title) in zip(axes, PROTOCOL_TITLES.items(), strict=True):
        for model, rows in summary[summary.protocol == protocol].groupby("model"):
            stds = rows.pivot(index="members", columns="task", values="rotation_std")
            low, median, high = (
                stds.clip(lower=FLOOR).quantile(q, axis=1) for q in (0.25, 0.5, 0.75)
            )
            panel.fill_between(stds.index, low, high, color=look(model).colour, alpha=0.15, lw=0)
            panel.plot(median, **drawn_as(model))
        count_axis(panel, summary.members, "Sub-contexts averaged, K")
        panel.set(yscale="log", title=title)
        panel.grid(visible=True)
    axes[0].set_ylabel("rotation_std: median and\nquartiles over tasks")
    add_legend(figure, models)
    return figure


def drop(tables: Tables) -> Figure:
    """What rotation_std hides: a model can lose as much on every rotation, and so look stable."""
    summary = at_full_size(tables["summary"]).query("protocol == 'coupled'")
    summary = summary.assign(rotation_std=summary.rotation_std.clip(lower=FLOOR))
    models = [model for model in asked_for(tables) if model in set(summary.model)]
    labels = {"rotation_std": "rotation_std", "auroc_drop": "AUROC lost under rotation"}
    figure, axes = panels(2, 0.9 + 0.22 * len(models), share_y=True)
    for panel, (value, label) in zip(axes, labels.items(), strict=True):
        task_rows(panel, [look(model).label for model in models], models)
        for y, model in enumerate(models):
            values = summary[value][summary.model == model]
            panel.plot(values, [y] * len(values), ls="", alpha=0.6, mew=0, **drawn_as(model))
            panel.plot(values.median(), y, "|", color="black", ms=10)
        panel.set(xlabel=label, title="A point is a task, and a bar the median")
    axes[0].set_xscale("log")
    axes[1].axvline(0, color=GREY, lw=0.6)
    return figure


def invariance(tables: Tables) -> Figure | None:
    """What exact invariance costs against XGBoost on a table's own axes, and what it gains once
    they are rotated."""
    table = tables["invariance"]
    if table.empty:
        return None
    figure, (axes,) = panels(1, 1.2 + 0.22 * len(table))
    y, style = task_rows(axes, table.task, ["gram_pfn"])["gram_pfn"], drawn_as("gram_pfn")
    axes.hlines(y, table.lead_on_original, table.lead_on_rotated, style["color"], lw=0.7)
    points = [
        *axes.plot(table.lead_on_original, y, "o", color=style["color"], label="Original axes"),
        *axes.plot(
            table.lead_on_rotated, y, "o", color=style["color"], mfc="white", label="Rotated"
        ),
    ]
    axes.axvline(0, color=look("xgboost").colour, lw=0.8)
    axes.set_xlabel(f"AUROC of {look('gram_pfn').label} minus {look('xgboost').label}")
    add_legend(figure, [], *points)
    return figure


def pretraining(tables: Tables) -> Figure | None:
    """The paper's Figure 2: the loss during pretraining, on tabsym's prior, for each seed and
    length of run."""
    columns = tables["recipes"].query("encoder != ''").recipe
    curves = tables["curves"][tables["curves"].model.isin(columns)]
    if curves.empty:
        return None
    models = curves.groupby(curves.model.map(first_seed).replace(FULL_LENGTH), sort=False)
    figure, axes = panels(len(models), 2.7, share_y=True)
    for panel, (model, of_seeds) in zip(axes, models, strict=True):
        for _, curve in of_seeds.groupby("model"):
            draw_curve(panel, curve, "train_loss", ls=":")
            draw_curve(panel, curve, "held_out_loss")
        if model in PUBLISHED_PLATEAUS:
            panel.axhline(PUBLISHED_PLATEAUS[model], color=GREY, ls="--", lw=0.8)
        panel.set_title(look(model).label)
    axes[0].set_ylabel("Binary cross-entropy")
    lines = {
        ":": "Training",
        "-": "Held-out tasks",
        "--": "Published plateau (the paper's own prior)",
    }
    handles = (Line2D([], [], color=GREY, ls=ls, label=lines[ls]) for ls in lines)
    add_legend(figure, curves.model.map(first_seed).unique(), *handles)
    return figure


def _height(tasks: list[str], models: list[str]) -> float:
    return 1.4 + max(0.36, 0.04 * len(models)) * len(tasks)


MEDIAN_HEADINGS = {
    "published_coupled": "Published\nrotation_std",
    "coupled": "Measured\nrotation_std",
    "fixed_subcontext": "Fixed\nsub-contexts",
    "zero_rotation": "Zero\nrotation",
    "auroc": "Unrotated\nAUROC",
    "auroc_drop": "AUROC\ndrop",
    "mean_change": "Change in\nprobability",
}


def std_table(tables: Tables) -> TypesetTable:
    """The paper's Table 4: rotation_std for each task and model."""
    stds = _with_median(stds_under("coupled", tables["summary"]))
    every_model = asked_for(tables)
    return TypesetTable(
        caption=(
            f"Measured rotation_std under the paper's protocol: the standard deviation of AUROC "
            f"over {tables['summary'].draws.max()} rotations."
        ),
        values=stds.reindex(columns=every_model, fill_value="not_run").reset_index(),
        shown=stds.map(decimals)
        .reindex(columns=every_model, fill_value="not_run")
        .rename(columns=lambda model: look(model).label),
    )


def controls_table(tables: Tables) -> TypesetTable:
    """rotation_std under the fixed-subcontext and zero-rotation controls."""
    titles = {"fixed_subcontext": "fixed", "zero_rotation": "zero"}
    columns = {
        (model, protocol): stds
        for protocol in titles
        for model, stds in stds_under(protocol, tables["summary"]).dropna(axis=1, how="all").items()
    }
    stds = _with_median(pd.DataFrame(columns))
    labels = [f"{look(model).label}\n{titles[protocol]}" for model, protocol in columns]
    return TypesetTable(
        caption=(
            "Measured rotation_std under the controls. Fixed: rotations with sub-contexts held. "
            "Zero: no rotation, but new sub-contexts or a new seed."
        ),
        values=stds.set_axis([":".join(key) for key in columns], axis=1).reset_index(),
        shown=stds.map(decimals).set_axis(labels, axis=1),
    )


def medians_table(tables: Tables) -> TypesetTable:
    """Medians over tasks, beside the published rotation_std."""
    summary = on_shared_tasks(tables["summary"])
    values = medians(summary).set_index("model").reindex(asked_for(tables))
    values = values.fillna({"status": "not_run", "tasks": 0}).astype({"tasks": int})
    shown = values[list(MEDIAN_HEADINGS)].map(decimals)
    shown.loc[values.status == "not_run", "coupled"] = "not_run"
    shown = shown.loc[:, (shown != MISSING).any()].rename(columns=MEDIAN_HEADINGS)
    tasks = f"the {counted(summary.task.nunique(), 'task')} that the models share"
    if values.tasks[values.status == "measured"].min() < summary.task.nunique():
        shown["Tasks"], tasks = values.tasks.astype(str), "each model's own tasks: they share none"
    marks = {MEDIAN_HEADINGS["auroc"]: best_marks(values.auroc, 4)}
    labels = pd.Index([look(model).label for model in values.index], name="model")
    return TypesetTable(
        caption=f"Medians over {tasks}. Measured, except where a column says published.",
        values=values.reset_index(),
        shown=shown.set_axis(labels),
        marks=pd.DataFrame(marks).set_axis(labels),
    )


def asked_for(tables: Tables) -> list[str]:
    """The run's models, the paper's first. One that nobody asked for has no place in a table."""
    asked = [*tables["summary"].model, *map(first_seed, tables.get("models", {}).get("model", ()))]
    return list(dict.fromkeys([*(model for model in PAPER_MODELS if model in asked), *asked]))


def _with_median(stds: pd.DataFrame) -> pd.DataFrame:
    """Over the tasks that every column has."""
    shared = stds.dropna()
    name = "median" if len(shared) == len(stds) else f"median of {len(shared)} shared"
    return pd.concat([stds, shared.median().to_frame(name).T]).rename_axis("task")


COMPARISONS = {"paper": "Under the paper's protocol", "controlled": "With the sub-contexts held"}
PAPERS_STEPS = 100_000
# Samples of these were among the tables on which the first release's recipes were chosen.
SEEN_IN_DEVELOPMENT = ("pol", "house_16H", "MagicTelescope", "bank-marketing")


def findings(tables: Tables, preset: str) -> Findings:
    summary = on_shared_tasks(tables["summary"])
    seeds = ("up to " if summary.seeds.nunique() > 1 else "") + counted(
        summary.seeds.max(), "evaluation seed"
    )
    title = (
        f"Rotation study, preset {preset}: medians over {counted(summary.task.nunique(), 'task')}, "
        f"{summary.draws.max()} rotations, {seeds}"
    )
    sentences = [
        *separation(tables),
        *variance(tables),
        *what_is_hidden(tables),
        *price_of_invariance(tables),
        *seen_and_unseen(tables),
        *describe_tests(tables["tests"]),
    ]
    return Findings(title, medians_table(tables).shown, sentences)


def separation(tables: Tables) -> Iterator[str]:
    if tables["separation"].empty:
        yield "The separation is not_run: it needs a model from each of the paper's two groups."
    tests = tables["tests"].set_index("contrast")
    for comparison, tasks in tables["separation"].groupby("comparison", sort=False):
        factor, (finding, contrast) = tasks.factor, SEPARATIONS[comparison]
        yield (
            f"{COMPARISONS[comparison]}, the column models' rotation_std is above all the others' "
            f"on {tasks.separated.sum()} of {counted(len(tasks), 'task')}; the factor is "
            f"{factor.min():.1f} to {factor.max():.1f}, median {factor.median():.1f}. Across "
            f"tasks that is {verdict_of(tests.loc[contrast])}."
            + in_seeds(tables, finding, "median factor", 1)
        )
    if not tables["separation"].empty:
        absent = tables["medians"].query("status == 'not_run'").model
        without = f" This run is without {', '.join(look(m).label for m in absent)}." * len(
            absent[:1]
        )
        yield f"The paper has 9 of its 9 tasks, and a median factor of 12.{without}"
        steps = tables["recipes"].query("encoder != ''").steps.min()
        yield f"Each column model is a reconstruction, pretrained for {steps:,} steps."
        if tables["full_length"].empty and steps < PAPERS_STEPS:
            yield f"At the paper's {PAPERS_STEPS:,} steps the separation is not_run."
    yield from _at_full_length(tables)


def _at_full_length(tables: Tables) -> Iterator[str]:
    repeats = tables["seed_summary"]
    seeds = repeats[repeats.model.isin(FULL_LENGTH)].pretraining_seed.nunique() or 1
    for row in tables["full_length"].itertuples():
        steps = tables["recipes"].query("encoder != ''").steps.max()
        yield (
            f"{COMPARISONS[row.comparison]}, column models pretrained for {steps:,} steps are "
            f"above all the others on {row.separated} of {counted(row.tasks, 'task')}, by a median "
            f"factor of {row.factor:.1f}. That is {verdict_of(row)}, with "
            f"{counted(seeds, 'pretraining seed')}."
        )


def variance(tables: Tables) -> Iterator[str]:
    shares = tables["variance"].dropna(subset="rotation_share")
    for model, tasks in shares.groupby("model", sort=False):
        share = tasks.rotation_share
        yield (
            f"{look(model).label}: rotation makes {share.median():.0%} of the two controls' "
            f"variance on the median task ({share.min():.0%} to {share.max():.0%}), and resampling "
            f"the rest.{in_seeds(tables, MOSTLY_ROTATION.format(model), 'share', 2)}"
        )
        if tasks.pretraining.notna().any():
            yield (
                f"{look(model).label}: on the median task, AUROC has a standard deviation of "
                f"{tasks.fixed_subcontext.median() ** 0.5:.4f} over rotations. The part that a "
                "pretraining seed adds to all rotations alike has "
                f"{tasks.pretraining.median() ** 0.5:.4f}, where an estimate below zero counts as "
                "zero."
            )


def what_is_hidden(tables: Tables) -> Iterator[str]:
    coupled = at_full_size(tables["summary"]).query("protocol == 'coupled'")
    worst = coupled.loc[coupled.auroc_drop.idxmax()]
    yield (
        f"The largest AUROC drop under rotation is {worst.auroc_drop:z.3f}, for "
        f"{look(worst.model).label} on {worst.task}, with rotation_std {worst.rotation_std:.4f}."
    )
    medians = tables["medians"].dropna(subset="coupled")
    if len(moving := medians[medians.mean_change > TOLERANCE]):
        steadiest = moving.loc[moving.coupled.idxmin()]
        yield (
            f"{look(steadiest.model).label} has a median rotation_std of only "
            f"{steadiest.coupled:.4f}, yet its probabilities move by {steadiest.mean_change:.3f} "
            "on average."
        )


def price_of_invariance(tables: Tables) -> Iterator[str]:
    if len(table := tables["invariance"]):
        original, rotated = table.lead_on_original, table.lead_on_rotated
        tests = tables["paired"].set_index(["model", "other", "metric"])
        verdict = verdict_of(tests.loc["gram_pfn", "xgboost", "auroc"])
        yield (
            f"{look('gram_pfn').label} is invariant by construction. Against "
            f"{look('xgboost').label} its mean AUROC is {original.mean():+.3f} on the original "
            f"axes (ahead on {(original > 0).sum()} of {counted(len(table), 'task')}), which is "
            f"{verdict}. On rotated axes it is {rotated.mean():+.3f} (ahead on "
            f"{(rotated > 0).sum()})." + in_seeds(tables, BEHIND_XGBOOST, "difference")
        )


def seen_and_unseen(tables: Tables) -> Iterator[str]:
    """The two headlines again, with the tasks that were sampled in development apart."""
    tasks = tables["separation"].query("comparison == 'paper'")
    is_seen, leads = tasks.task.isin(SEEN_IN_DEVELOPMENT), tables["invariance"]
    if is_seen.all() or not is_seen.any():
        return
    parts = {
        f"On the tasks sampled in development ({', '.join(tasks.task[is_seen])})": tasks[is_seen],
        "On the other tasks": tasks[~is_seen],
    }
    for where, part in parts.items():
        lead = leads[leads.task.isin(part.task)].lead_on_original
        yield (
            f"{where}, the column models are above the others on {part.separated.sum()} of "
            f"{len(part)}, by a median factor of {part.factor.median():.1f}."
            + f" {look('gram_pfn').label} minus {look('xgboost').label} is {lead.mean():+.3f}."
            * bool(len(lead))
        )


RATIOS = {
    SEPARATION: "Column models over the others",
    CONTROLLED_SEPARATION: "The same, with sub-contexts held",
    AGAINST_RESAMPLING: "ColumnPFN: rotation over resampling",
    SCALAR_OVER_COLUMN: "Scalar PFN over ColumnPFN",
}


def effects(evidence: Tables) -> Iterator[Effect]:
    summary = evidence["rotation_summary"]
    is_papers = set(summary.task) == set(claims.PAPER.index)
    sample = "the paper's {} tasks" if is_papers else "{} tasks"
    yield from ratio_effects(summary, sample, with_published=is_papers)
    auroc, lost = (
        stds_under("coupled", summary, value).reindex(columns=["xgboost", "gram_pfn", "rank_pfn"])
        for value in ("auroc", "auroc_drop")
    )
    for finding, by_task in {
        f"{look('xgboost').label}: rotated minus original": -lost.xgboost,
        f"{look('gram_pfn').label} minus {look('rank_pfn').label}": auroc.gram_pfn - auroc.rank_pfn,
    }.items():
        yield Effect(finding, sample.format(by_task.count()), "difference", by_task)


def ratio_effects(summary: pd.DataFrame, sample: str, *, with_published: bool) -> Iterator[Effect]:
    """The paper's ratios are among the models that ran here. It has no controls.

    `sample` has a place for the number of tasks.
    """
    theirs = claims.PAPER.filter(items=summary.model.unique())
    sides = contrasted(theirs, theirs, theirs)
    for name, by_task in std_ratios(summary).items():
        has_published = with_published and name in (SEPARATION, SCALAR_OVER_COLUMN)
        published_ratios = sides[name][0] / sides[name][1] if has_published else None
        yield Effect(
            RATIOS[name], sample.format(by_task.count()), "ratio", by_task, published_ratios
        )


PAPER = Paper("rotation", claims.claims, set(claims.PAPER.index), claims.at_full_length)
