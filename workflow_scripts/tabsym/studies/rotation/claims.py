"""The rotation paper's claims about its nine tasks: section 3 and appendix E."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from tabsym.reporting.ledger.claim import (
    AT_LEAST,
    EFFECT,
    IN_WORDS,
    Claim,
    above,
    below,
    within_factor,
)
from tabsym.reporting.ledger.evidence import (
    Condition,
    Evidence,
    Scope,
    looked_up,
    on_tasks,
    remark,
    repeated,
)
from tabsym.reporting.prose import verdict_of
from tabsym.statistics import in_place
from tabsym.studies import published
from tabsym.studies.rotation import statistics
from tabsym.studies.rotation.statistics import (
    COLUMN_MODELS,
    FULL_LENGTH,
    LOW_STD_MODELS,
    SCALAR_OVER_COLUMN,
    SEPARATION,
    stds_under,
)
from tabsym.tables import Tables

# A run of at most this share of the paper's says nothing of where training ends up.
LEAST_SHARE_OF_STEPS = 0.1


def pretrained(study: str, *recipes: str) -> Condition:
    """The column networks are our reconstruction, and may have trained for less long."""

    def condition(evidence: Evidence) -> Scope:
        ours = min(evidence.value(f"{study}_recipes", "steps", recipe=name) for name in recipes)
        theirs = published.plateaus().set_index("recipe").published_steps[list(recipes)].min()
        scale = "" if ours == theirs else f", {ours:,.0f} steps against {theirs:,}"
        note = f"tabsym's network and prior{scale}."
        if evidence.rows(f"{study}_recipes", recipe=recipes[0]).iloc[0].get("is_full_length"):
            note += " Measured on the full-length runs."
        return Scope(ours > LEAST_SHARE_OF_STEPS * theirs, note)

    return condition


def full_length_recipes(study: str, tables: Tables) -> Tables:
    """Nothing, unless the study has both full-length runs and no run of its own as long."""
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


PAPER = published.rotation_stds()
NINE = (on_tasks("rotation", PAPER.index), repeated("rotation", "draw", 10))
WITH_COLUMN_MODELS = (*NINE, pretrained("rotation", *COLUMN_MODELS))
# A standard deviation from ten draws is itself known only to within 0.69x to 1.83x.
STD_RULE = within_factor(2)
# For a count of the nine tasks. A majority is the paper's direction.
AS_MANY_TASKS = AT_LEAST.beyond(4.5)


def claims() -> Iterator[Claim]:
    yield from _stds()
    yield from _separation()
    yield from _ordering()


def _stds() -> Iterator[Claim]:
    for model, stds in PAPER.items():
        conditions: tuple[Condition, ...] = NINE
        if model in COLUMN_MODELS:
            conditions += (pretrained("rotation", model),)
        if is_calibrated := model == "xgboost":
            conditions += (remark("The default preprocessing was chosen to match these values."),)
        median = looked_up("rotation_medians", "coupled", model=model)
        for source, text, value, measure, rule in (
            ("Table 1", "median rotation_std", stds.median(), median, STD_RULE),
            ("Table 4", "tasks within a factor of 2 of the table", 9, _close(model), AS_MANY_TASKS),
        ):
            claim = Claim(source, f"{model}: {text}", value, measure, rule, conditions)
            yield replace(claim, if_it_holds="calibrated") if is_calibrated else claim

    def drop_in_stds(evidence: Evidence) -> float:
        drop = evidence.value("rotation_medians", "auroc_drop", model="xgboost")
        return drop / max(evidence.value("rotation_medians", "coupled", model="xgboost"), 1e-12)

    text = "xgboost loses about as much on every rotation: median drop over median rotation_std"
    yield Claim("Section 3", text, IN_WORDS, drop_in_stds, above(3), NINE)


def _measured_stds(evidence: Evidence, *models: str) -> pd.DataFrame:
    for model in models:
        evidence.rows("rotation_summary", model=model)
    return stds_under("coupled", evidence.rows("rotation_summary"))


def _close(model: str) -> Callable[[Evidence], float]:
    def count(evidence: Evidence) -> float:
        ratios = _measured_stds(evidence, model)[model] / PAPER[model]
        return float(ratios.between(0.5, 2).sum())

    return count


def _separation() -> Iterator[Claim]:
    def comparison_group(evidence: Evidence) -> Scope:
        """Three of its four models are enough: TabPFN v2 is never the paper's largest."""
        ran = _measured_stds(evidence).columns
        absent = [model for model in LOW_STD_MODELS if model not in ran]
        note = f"Without {', '.join(absent)}." if absent else ""
        return Scope(set(absent) <= {"tabpfn_v2"}, note)

    def over_tasks(column: str, statistic: str) -> Callable[[Evidence], float]:
        return lambda evidence: float(
            evidence.rows("rotation_separation", comparison="paper")[column].agg(statistic)
        )

    def significance(evidence: Evidence) -> Scope:
        test = evidence.rows("rotation_tests", contrast=SEPARATION).iloc[0]
        return Scope(True, f"Across tasks the measured separation is {verdict_of(test)}.")

    conditions = (*WITH_COLUMN_MODELS, comparison_group, significance)
    for text, value, measure, rule in (
        (
            "tasks on which the two groups are separated",
            9,
            over_tasks("separated", "sum"),
            AS_MANY_TASKS,
        ),
        ("median separation factor", 12, over_tasks("factor", "median"), STD_RULE.beyond(1)),
        ("smallest separation factor", 1.9, over_tasks("factor", "min"), STD_RULE.beyond(1)),
        ("largest separation factor", 37, over_tasks("factor", "max"), STD_RULE),
    ):
        yield Claim("Section 3", text, value, measure, rule, conditions)

    def below_column_models(evidence: Evidence) -> float:
        stds = _measured_stds(evidence, "tabpfn_v2", *COLUMN_MODELS)
        return float((stds.tabpfn_v2 < stds[COLUMN_MODELS].min(axis=1)).sum())

    text = "tasks on which tabpfn_v2 is below both column models"
    yield Claim("Section 3", text, 9, below_column_models, AS_MANY_TASKS, WITH_COLUMN_MODELS)


def _ordering() -> Iterator[Claim]:
    for text, column, value, rule in (
        ("tasks on which it is larger", "first_larger", 8, AS_MANY_TASKS),
        ("mean difference", "mean_difference", 0.0189, EFFECT),
        ("one-sided Wilcoxon p", "p_one_sided", 0.0098, below(0.025)),
    ):
        measure = looked_up("rotation_tests", column, contrast=SCALAR_OVER_COLUMN)
        text_in_full = f"scalar_pfn's rotation_std against column_pfn's: {text}"
        yield Claim("Section 3", text_in_full, value, measure, rule, WITH_COLUMN_MODELS)
