"""The rotation study's findings, in sentences computed from its tables."""

from collections.abc import Iterator

from tabsym.reporting.prose import Findings, describe_tests, verdict_of
from tabsym.reporting.seeds import in_seeds
from tabsym.reporting.style import look
from tabsym.statistics import at_full_size, on_shared_tasks
from tabsym.studies.rotation.statistics import (
    BEHIND_XGBOOST,
    FULL_LENGTH,
    MOSTLY_ROTATION,
    SEPARATIONS,
)
from tabsym.studies.rotation.tables import medians_table
from tabsym.symmetries import TOLERANCE
from tabsym.tables import Tables
from tabsym.wording import counted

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
        without = f" Ours is without {', '.join(look(m).label for m in absent)}." * len(absent[:1])
        yield f"The paper has 9 of its 9 tasks, and a median factor of 12.{without}"
        steps = tables["recipes"].query("encoder != ''").steps.min()
        yield f"Each column model is our reconstruction, pretrained for {steps:,} steps."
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
