"""The rotation study's typeset tables, findings and effects. A docstring is a caption."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from tabsym.reporting.effects import Conclusion, Effect
from tabsym.reporting.paired import paired_table  # noqa: F401 (its rule names it)
from tabsym.reporting.prose import Findings, describe_tests
from tabsym.reporting.seeds import describe_seeds
from tabsym.reporting.selection import narrowed
from tabsym.reporting.style import label_of
from tabsym.reporting.typeset import TypesetTable, best_marks, in_decimals, without_blank_columns
from tabsym.statistics import on_shared_tasks
from tabsym.studies import published
from tabsym.studies.rotation import statistics
from tabsym.studies.rotation.statistics import asked_for, stds_under
from tabsym.tables import Tables
from tabsym.wording import counted, decimals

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
    stds, models = _with_median(stds_under("coupled", tables["summary"])), asked_for(tables)
    caption = (
        f"Measured rotation_std under the paper's protocol: the standard deviation of AUROC "
        f"over {tables['summary'].draws.max()} rotations."
    )
    values = stds.reindex(columns=models, fill_value="not_run").reset_index()
    shown = stds.map(decimals).reindex(columns=models, fill_value="not_run")
    return TypesetTable(caption, values, shown.rename(columns=label_of))


def controls_table(tables: Tables) -> TypesetTable:
    """rotation_std under the fixed-subcontext and zero-rotation controls."""
    titles = {"fixed_subcontext": "fixed", "zero_rotation": "zero"}
    columns = {
        (model, protocol): stds
        for protocol in titles
        for model, stds in stds_under(protocol, tables["summary"]).dropna(axis=1, how="all").items()
    }
    stds = _with_median(pd.DataFrame(columns))
    labels = [f"{label_of(model)}\n{titles[protocol]}" for model, protocol in columns]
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
    values = statistics.medians(summary).set_index("model").reindex(asked_for(tables))
    values = values.fillna({"status": "not_run", "tasks": 0}).astype({"tasks": int})
    shown = in_decimals(values, MEDIAN_HEADINGS)
    shown.loc[values.status == "not_run", MEDIAN_HEADINGS["coupled"]] = "not_run"
    shown = without_blank_columns(shown)
    tasks = f"the {counted(summary.task.nunique(), 'task')} that the models share"
    if values.tasks[values.status == "measured"].min() < summary.task.nunique():
        shown["Tasks"], tasks = values.tasks.astype(str), "each model's own tasks: they share none"
    caption = f"Medians over {tasks}. Measured, except where a column says published."
    marks = best_marks(values.auroc, 4).to_frame(MEDIAN_HEADINGS["auroc"])
    return TypesetTable(caption, values.reset_index(), shown.rename(index=label_of), marks)


def _with_median(stds: pd.DataFrame) -> pd.DataFrame:
    """Add the median over the tasks that every column has."""
    shared = stds.dropna()
    name = "median" if len(shared) == len(stds) else f"median of {len(shared)} shared"
    return pd.concat([stds, shared.median().to_frame(name).T]).rename_axis("task")


# For each contrast: the name of its ratio, and what holds on a task where that is above 1.
CONTRASTS = {
    statistics.SEPARATION: (
        "Column models over the others",
        "Under the paper's protocol, the column models' rotation_std is above all the others'",
    ),
    statistics.CONTROLLED_SEPARATION: (
        "The same, with sub-contexts held",
        "With the sub-contexts held, the column models' rotation_std is above all the others'",
    ),
    statistics.AGAINST_RESAMPLING: (
        "ColumnPFN: rotation over resampling",
        "Rotation moves ColumnPFN's AUROC more than resampling does",
    ),
    statistics.SCALAR_OVER_COLUMN: (
        "Scalar PFN over ColumnPFN",
        "Scalar PFN's rotation_std is above ColumnPFN's",
    ),
}
# Samples of these were among the tables on which the first release's recipes were chosen.
SEEN_IN_DEVELOPMENT = ("pol", "house_16H", "MagicTelescope", "bank-marketing")


def statement(test: Any) -> str:
    return CONTRASTS[test.contrast][1]


def findings(tables: Tables) -> Findings:
    shown = narrowed(tables)
    summary = on_shared_tasks(shown["summary"])
    seeds = counted(summary.seeds.max(), "evaluation seed")
    title = (
        f"Rotation study: medians over {counted(summary.task.nunique(), 'task')}, "
        f"{summary.draws.max()} rotations, {'up to ' if summary.seeds.nunique() > 1 else ''}{seeds}"
    )
    tests = describe_tests(tables["tests"], statement)
    measures = {finding: "median factor" for finding, _ in statistics.SEPARATIONS.values()}
    measures[statistics.BEHIND_XGBOOST] = "difference in AUROC"
    by_seed = describe_seeds(tables["seeds"], lambda finding: measures.get(finding, "share"))
    sentences = [*tests, *separation(tables), *by_seed]
    return Findings(title, medians_table(shown).shown, sentences)


def separation(tables: Tables) -> Iterator[str]:
    """Give the size of the paper's main finding, and its caveats."""
    tasks = tables["separation"].query("comparison == 'paper'")
    if tasks.empty:
        yield "The separation is not_run: it needs a model from each of the paper's two groups."
        return
    steps = tables["recipes"].query("encoder != ''").steps
    yield (
        f"The column models' median factor over the others is {tasks.factor.median():.1f}. "
        "The paper has 12, and all 9 of its tasks separated. Our column models are "
        f"reconstructions, pretrained for {steps.min():,} steps against its 100,000."
    )
    longer = tables["full_length"].query("comparison == 'paper'")
    yield from describe_tests(
        longer.rename(columns={"separated": "first_larger"}),
        lambda row: f"After {steps.max():,} steps the factor is {row.factor:.1f}, and above 1",
    )
    is_seen = tasks.task.isin(SEEN_IN_DEVELOPMENT)
    if is_seen.any() and not is_seen.all():
        yield (
            f"The factor is {tasks.factor[is_seen].median():.1f} on the tasks that were sampled in "
            f"development ({', '.join(tasks.task[is_seen])}), and "
            f"{tasks.factor[~is_seen].median():.1f} on the others."
        )


CONCLUSIONS = {
    statistics.SEPARATION: Conclusion(
        "Over rotations, the AUROC of PFNs that read a table column by column varies {} times as "
        "much as that of the other models",
        "These PFNs are our reconstructions, and we z-score their inputs.",
    ),
    statistics.AGAINST_RESAMPLING: Conclusion(
        "Rotation moves ColumnPFN's AUROC {} times as much as a new sample of rows does",
        "More sub-contexts lower the second and not the first, so this ratio grows with them.",
    ),
}
STEADY_LOSS = Conclusion(
    "Rotating a table changes XGBoost's AUROC by {}",
    "A standard deviation over rotations cannot show a change that they all share.",
)


def effects(evidence: Tables) -> Iterator[Effect]:
    summary = evidence["rotation_summary"]
    is_papers = set(summary.task) == published.tasks("rotation")
    sample = "the paper's {} tasks" if is_papers else "{} tasks"
    yield from ratio_effects(summary, sample, with_published=is_papers)
    auroc, lost = (
        stds_under("coupled", summary, value).reindex(columns=["xgboost", "gram_pfn", "rank_pfn"])
        for value in ("auroc", "auroc_drop")
    )
    lead = auroc.gram_pfn - auroc.rank_pfn
    for finding, by_task, conclusion in (
        (f"{label_of('xgboost')}: rotated minus original", -lost.xgboost, STEADY_LOSS),
        (f"{label_of('gram_pfn')} minus {label_of('rank_pfn')}", lead, None),
    ):
        tasks = sample.format(by_task.count())
        yield Effect(finding, tasks, "difference", by_task, conclusion=conclusion)


def ratio_effects(summary: pd.DataFrame, sample: str, *, with_published: bool) -> Iterator[Effect]:
    """`sample` has a place for the number of tasks. The paper's ratios are among the models that
    ran here, and it has no controls."""
    stds = published.rotation_stds().filter(items=summary.model.unique())
    theirs = {}
    if with_published:
        theirs[statistics.SEPARATION] = statistics.separation(stds).factor
        if set(statistics.COLUMN_MODELS) <= set(stds):
            theirs[statistics.SCALAR_OVER_COLUMN] = stds.scalar_pfn / stds.column_pfn
    for name, ratios in statistics.std_ratios(summary).items():
        finding, tasks = CONTRASTS[name][0], sample.format(ratios.count())
        yield Effect(finding, tasks, "ratio", ratios, theirs.get(name), CONCLUSIONS.get(name))
