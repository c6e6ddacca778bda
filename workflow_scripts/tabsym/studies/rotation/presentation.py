"""The rotation study's typeset tables, findings and effects. A docstring is a caption."""

from collections.abc import Iterator

import pandas as pd

from tabsym.reporting.effects import Effect
from tabsym.reporting.ledger.claim import Paper
from tabsym.reporting.paired import paired_table  # noqa: F401 (its rule names it)
from tabsym.reporting.prose import Findings, describe_tests, verdict_of
from tabsym.reporting.seeds import in_seeds
from tabsym.reporting.selection import narrowed
from tabsym.reporting.style import look
from tabsym.reporting.typeset import TypesetTable, best_marks
from tabsym.statistics import at_full_size, on_shared_tasks
from tabsym.studies.rotation import claims
from tabsym.studies.rotation.statistics import (
    AGAINST_RESAMPLING,
    BEHIND_XGBOOST,
    CONTROLLED_SEPARATION,
    FULL_LENGTH,
    MOSTLY_ROTATION,
    SCALAR_OVER_COLUMN,
    SEPARATION,
    SEPARATIONS,
    asked_for,
    contrasted,
    controls,
    medians,
    std_ratios,
    stds_under,
    wilcoxon,
)
from tabsym.symmetries import TOLERANCE
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, decimals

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


def _with_median(stds: pd.DataFrame) -> pd.DataFrame:
    """Over the tasks that every column has."""
    shared = stds.dropna()
    name = "median" if len(shared) == len(stds) else f"median of {len(shared)} shared"
    return pd.concat([stds, shared.median().to_frame(name).T]).rename_axis("task")


COMPARISONS = {"paper": "Under the paper's protocol", "controlled": "With the sub-contexts held"}
PAPERS_STEPS = 100_000
# Samples of these were among the tables on which the first release's recipes were chosen.
SEEN_IN_DEVELOPMENT = ("pol", "house_16H", "MagicTelescope", "bank-marketing")


def findings(tables: Tables) -> Findings:
    shown = narrowed(tables)
    summary = on_shared_tasks(shown["summary"])
    seeds = ("up to " if summary.seeds.nunique() > 1 else "") + counted(
        summary.seeds.max(), "evaluation seed"
    )
    title = (
        f"Rotation study: medians over {counted(summary.task.nunique(), 'task')}, "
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
    return Findings(title, medians_table(shown).shown, sentences)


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
        names = ", ".join(look(model).label for model in absent)
        without = f" This run is without {names}." if names else ""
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
        sentence = (
            f"{where}, the column models are above the others on {part.separated.sum()} of "
            f"{len(part)}, by a median factor of {part.factor.median():.1f}."
        )
        if len(lead):
            pair = f"{look('gram_pfn').label} minus {look('xgboost').label}"
            sentence += f" {pair} is {lead.mean():+.3f}."
        yield sentence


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


PAPER = Paper(
    "rotation",
    claims.claims,
    frozenset(claims.PAPER.index),
    claims.at_full_length,
    (controls, wilcoxon),
)
