"""The rotation paper's claims about its nine tasks: section 3 and appendix E."""

from collections.abc import Iterator

import pandas as pd

from tabsym.reporting import ledger
from tabsym.reporting.ledger import Claim, Condition, Evidence, Measure, looked_up
from tabsym.reporting.prose import verdict_of
from tabsym.statistics import in_place
from tabsym.studies import published
from tabsym.studies.rotation import statistics
from tabsym.studies.rotation.statistics import COLUMN_MODELS, FULL_LENGTH, LOW_STD_MODELS
from tabsym.tables import Tables

# A run of at most this share of the paper's says nothing of where training ends up.
LEAST_SHARE_OF_STEPS = 0.1


def pretrained(study: str, *recipes: str) -> Condition:
    """The column networks are our reconstruction, and may have trained for less long."""

    def condition(evidence: Evidence) -> tuple[bool, str]:
        ours = min(evidence.value(f"{study}_recipes", "steps", recipe=name) for name in recipes)
        theirs = published.plateaus().published_steps[list(recipes)].min()
        scale = "" if ours == theirs else f", {ours:,.0f} steps against {theirs:,}"
        note = f"tabsym's network and prior{scale}."
        if evidence.rows(f"{study}_recipes", recipe=recipes[0]).iloc[0].get("is_full_length"):
            note += " Measured on the full-length runs."
        return ours > LEAST_SHARE_OF_STEPS * theirs, note

    return condition


def full_length_recipes(study: str, tables: Tables) -> Tables:
    """Return nothing, unless the study has both full-length runs and no run of its own as long."""
    if (recipes := tables.get(f"{study}_recipes")) is None:
        return {}
    steps = recipes.groupby("recipe").steps.max()
    if not all(steps.get(full, 0) > steps.get(short, 0) for full, short in FULL_LENGTH.items()):
        return {}
    marked = recipes.assign(is_full_length=recipes.recipe.isin(FULL_LENGTH))
    return {f"{study}_recipes": in_place(marked, FULL_LENGTH, "recipe")}


def at_full_length(tables: Tables) -> Tables:
    if not (recipes := full_length_recipes("rotation", tables)):
        return {}
    summary = in_place(tables["rotation_summary"], FULL_LENGTH)
    return {
        **recipes,
        "rotation_summary": summary,
        "rotation_medians": statistics.medians(summary),
        "rotation_separation": statistics.separations(summary),
        "rotation_tests": statistics.contrasts(summary),
    }


NINE = (
    ledger.on_tasks("rotation", published.tasks("rotation")),
    ledger.repeated("rotation", "draw", 10),
)
WITH_COLUMN_MODELS = (*NINE, pretrained("rotation", *COLUMN_MODELS))
# A standard deviation from ten draws is itself known only to within 0.69x to 1.83x.
STD_RULE = ledger.within_factor(2)
# For a count of the nine tasks. A majority is the paper's direction.
AS_MANY_TASKS = ledger.AT_LEAST.beyond(4.5)


def claims() -> Iterator[Claim]:
    for model, stds in published.rotation_stds().items():
        yield from _of_model(model, stds)

    text = "xgboost loses about as much on every rotation: median drop over median rotation_std"
    yield Claim("Section 3", text, ledger.IN_WORDS, _drop_in_stds, ledger.above(3), NINE)

    conditions = (*WITH_COLUMN_MODELS, _has_the_others, _significance)
    for text, value, measure, rule in (
        (
            "tasks on which the two groups are separated",
            9,
            _tasks("separated", "sum"),
            AS_MANY_TASKS,
        ),
        ("median separation factor", 12, _tasks("factor", "median"), STD_RULE.beyond(1)),
        ("smallest separation factor", 1.9, _tasks("factor", "min"), STD_RULE.beyond(1)),
        ("largest separation factor", 37, _tasks("factor", "max"), STD_RULE),
    ):
        yield Claim("Section 3", text, value, measure, rule, conditions)

    text = "tasks on which tabpfn_v2 is below both column models"
    yield Claim("Section 3", text, 9, _below_column_models, AS_MANY_TASKS, WITH_COLUMN_MODELS)

    for text, column, value, rule in (
        ("tasks on which it is larger", "first_larger", 8, AS_MANY_TASKS),
        ("mean difference", "mean_difference", 0.0189, ledger.EFFECT),
        ("one-sided Wilcoxon p", "p_one_sided", 0.0098, ledger.below(0.025)),
    ):
        measure = looked_up("rotation_tests", column, contrast=statistics.SCALAR_OVER_COLUMN)
        text_in_full = f"scalar_pfn's rotation_std against column_pfn's: {text}"
        yield Claim("Section 3", text_in_full, value, measure, rule, WITH_COLUMN_MODELS)


def _of_model(model: str, theirs: pd.Series) -> Iterator[Claim]:
    def close(evidence: Evidence) -> float:
        return float((_stds(evidence, model)[model] / theirs).between(0.5, 2).sum())

    conditions = (*NINE, pretrained("rotation", model)) if model in COLUMN_MODELS else NINE
    median = looked_up("rotation_medians", "coupled", model=model)
    for source, text, value, measure, rule in (
        ("Table 1", "median rotation_std", theirs.median(), median, STD_RULE),
        ("Table 4", "tasks within a factor of 2 of the table", 9, close, AS_MANY_TASKS),
    ):
        claim = Claim(source, f"{model}: {text}", value, measure, rule, conditions)
        if model == "xgboost":
            reason = "The default preprocessing was chosen to match these values."
            claim = claim._replace(if_it_holds="calibrated", reason=reason)
        yield claim


def _stds(evidence: Evidence, *needed: str) -> pd.DataFrame:
    return statistics.stds_under("coupled", evidence.with_models("rotation_summary", needed))


def _drop_in_stds(evidence: Evidence) -> float:
    drop = evidence.value("rotation_medians", "auroc_drop", model="xgboost")
    return drop / max(evidence.value("rotation_medians", "coupled", model="xgboost"), 1e-12)


def _tasks(column: str, statistic: str) -> Measure:
    """Measure a statistic of the separation over tasks."""
    return lambda e: e.rows("rotation_separation", comparison="paper")[column].agg(statistic)


def _below_column_models(evidence: Evidence) -> float:
    stds = _stds(evidence, "tabpfn_v2", *COLUMN_MODELS)
    return float((stds.tabpfn_v2 < stds[COLUMN_MODELS].min(axis=1)).sum())


def _has_the_others(evidence: Evidence) -> tuple[bool, str]:
    """Three of the four other models are enough: TabPFN v2 is never the paper's largest."""
    absent = [model for model in LOW_STD_MODELS if model not in _stds(evidence)]
    return set(absent) <= {"tabpfn_v2"}, f"Without {', '.join(absent)}." if absent else ""


def _significance(evidence: Evidence) -> tuple[bool, str]:
    test = evidence.rows("rotation_tests", contrast=statistics.SEPARATION).iloc[0]
    return True, f"Across tasks the measured separation is {verdict_of(test)}."
