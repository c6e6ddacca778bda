"""The rotation paper's claims about its prior and its pretraining: appendices B to D."""

from collections.abc import Callable, Iterator
from dataclasses import replace

import pandas as pd

from tabsym.reporting.ledger.claim import EFFECT, EQUAL, OUR_PRIOR, Claim, within, within_factor
from tabsym.reporting.ledger.evidence import (
    Evidence,
    NotRunError,
    Scope,
    looked_up,
    on_tasks,
    remark,
)
from tabsym.studies import published
from tabsym.studies.prior.preregistration import COLUMN, DROP, NOT_RUN, SCALAR
from tabsym.studies.rotation.claims import LEAST_SHARE_OF_STEPS, full_length_recipes, pretrained
from tabsym.tables import Tables

NINE_TASKS = published.rotation_stds().index
LOSS_RULE = within(0.02)
SECOND_HALF_RULE = within(0.002)
SWEEP_STEPS = 5000
SCALED = ("column_pfn", "scalar_pfn")


def at_full_length(tables: Tables) -> Tables:
    if not (recipes := full_length_recipes("prior", tables)):
        return {}
    others = tables["prior_plateaus"].query("experiment != 'scaled'")
    return {
        **recipes,
        "prior_plateaus": pd.concat([others, tables["prior_full_length"]]),
        "prior_gates": tables["prior_full_length_gates"],
    }


def claims() -> Iterator[Claim]:
    yield from _preregistered()
    for claim in (*_floors(), *_plateaus(), *_sweep(), *_gates(), *_capacity()):
        yield replace(claim, subject=OUR_PRIOR)


def _floors() -> Iterator[Claim]:
    calibration = (remark("We chose the sharpness of the labels to match Table 2."),)
    for row in published.bayes_floors().itertuples():
        for text, column, value in (
            ("Monte Carlo floor", "monte_carlo", row.published_mean),
            ("its standard deviation over tasks", "std", row.published_std),
        ):
            if pd.notna(value):
                measure = looked_up(
                    "prior_floors", column, geometry=row.geometry, family=row.family
                )
                named = f"{row.geometry} prior, {row.family}: {text}"
                yield Claim("Table 2", named, value, measure, LOSS_RULE, calibration, "calibrated")


def _plateaus() -> Iterator[Claim]:
    sized = (remark("We chose the query path's size to match the paper's count."),)
    for run in published.plateaus().itertuples():
        source = "Appendix C" if run.recipe in (COLUMN, SCALAR) else "Appendix D"
        if run.recipe not in (COLUMN, SCALAR):
            count = looked_up("prior_recipes", "parameters", recipe=run.recipe)
            text, rule = f"{run.recipe}: parameters", within_factor(1.2)
            yield Claim(source, text, run.published_parameters, count, rule, sized, "calibrated")
        table = "prior_capacity" if run.recipe == "column_pfn_large" else "prior_plateaus"
        best = looked_up(table, "best", recipe=run.recipe)
        trained = (pretrained("prior", run.recipe),)
        text = f"{run.recipe}: best held-out loss"
        if run.recipe != "column_pfn":  # gate P1 is this comparison
            yield Claim(source, text, run.published_best, best, LOSS_RULE, trained)
        if run.recipe == "column_pfn":  # and gate P3 is the scalar model's
            change = looked_up(table, "improvement", recipe=run.recipe)
            text = f"{run.recipe}: change of the loss in the second half"
            yield Claim(
                source, text, run.published_improvement, change, SECOND_HALF_RULE.beyond(0), trained
            )

    fresh = remark("Every training task is new, so there is nothing to overfit.")
    for recipe in (COLUMN, SCALAR):
        gap = looked_up("prior_plateaus", "train_gap", recipe=recipe)
        text, conditions = (
            f"{recipe}: loss above training loss",
            (pretrained("prior", recipe), fresh),
        )
        yield Claim("Appendix C", text, 0.002, gap, within(0.01), conditions, "by_construction")


def _sweep() -> Iterator[Claim]:
    def is_the_papers(evidence: Evidence) -> Scope:
        runs = evidence.rows("prior_sweep")
        if len(runs.dropna(subset="published_best")) != len(published.learning_rates()):
            return Scope(False, "This run's sweep is not the paper's eight runs.")
        steps = runs.step.min()
        scale = "" if steps == SWEEP_STEPS else f", {steps:,} steps against {SWEEP_STEPS:,}"
        note = f"tabsym's network and prior{scale}."
        return Scope(steps > LEAST_SHARE_OF_STEPS * SWEEP_STEPS, note)

    def of_losses(encoder: str, statistic: Callable[[pd.Series], float]) -> Callable[..., float]:
        return lambda evidence: statistic(
            evidence.rows("prior_sweep", encoder=encoder).set_index("learning_rate").best
        )

    def spread(losses: pd.Series) -> float:
        return float(losses.max() - losses.min())

    for encoder, text, value, statistic, rule in (
        ("column", "range of the loss over learning rates", 0.0029, spread, within_factor(2)),
        ("scalar", "range of the loss over learning rates", 0.0134, spread, within_factor(2)),
        ("column", "lowest loss of the sweep", 0.6521, pd.Series.min, LOSS_RULE),
        ("scalar", "lowest loss of the sweep", 0.6417, pd.Series.min, LOSS_RULE),
        ("scalar", "best learning rate", 0.0003, pd.Series.idxmin, EQUAL),
    ):
        measure = of_losses(encoder, statistic)
        yield Claim("Table 3", f"{encoder}_pfn: {text}", value, measure, rule, (is_the_papers,))


def _gates() -> Iterator[Claim]:
    trained = (pretrained("prior", *SCALED),)
    for name, text, value, rule in (
        ("P1", "gate P1 fails: best loss", 0.6059, LOSS_RULE),
        ("P2", "gate P2 passes: gap between the models", 0.0046, within_factor(2)),
        ("P3", "gate P3 fails: the worse change in the second half", -0.0014, SECOND_HALF_RULE),
    ):
        measure, outcome = _decision("prior_gates", name)
        yield Claim("Appendix D", text, value, measure, rule, trained, has_outcome=outcome)


def _decision(
    table: str, name: str
) -> tuple[Callable[[Evidence], float], Callable[[Evidence], bool]]:
    """Our value of a pre-registered decision, and whether our outcome is the paper's."""

    def row(evidence: Evidence) -> pd.Series:
        decision = evidence.rows(table, name=name).iloc[0]
        if decision.outcome == NOT_RUN:
            raise NotRunError("Needs both column models, and for H2 tabpfn_v2.")
        return decision

    return lambda e: row(e).value, lambda e: row(e).outcome == row(e).published_outcome


def _capacity() -> Iterator[Claim]:
    def excess(evidence: Evidence) -> float:
        large, standard = (
            evidence.value("prior_capacity", "final", recipe=recipe)
            for recipe in ("column_pfn_large", "column_pfn")
        )
        return large - standard

    text = "three times the capacity does not help: its loss minus the standard run's, same steps"
    trained = (pretrained("prior", "column_pfn_large"),)
    yield Claim("Figure 3", text, 0.626 - 0.6096, excess, EFFECT, trained)


def _preregistered() -> Iterator[Claim]:
    conditions = (on_tasks("prior", NINE_TASKS), pretrained("prior", COLUMN, SCALAR))

    def auroc(evidence: Evidence) -> pd.Series:
        return evidence.rows("prior_summary", model=COLUMN).auroc

    text = f"{COLUMN}: mean unrotated AUROC"
    yield Claim("Appendix C", text, 0.611, lambda e: auroc(e).mean(), within(0.03), conditions)
    text = f"{COLUMN}: tasks with AUROC below 0.5"
    yield Claim("Appendix C", text, 3, lambda e: (auroc(e) < 0.5).sum(), within(1), conditions)
    # DROP is the paper's own threshold of a negligible difference.
    for name, text, value, rule in (
        ("H1", "H1 is rejected: drop above the scalar model's", -0.0037, within(DROP)),
        ("H2", "H2 is rejected: drop above TabPFN v2's", -0.035, within_factor(2)),
        ("H3", "H3 is supported: AUROC above the scalar model's", 0.008, within(0.01)),
    ):
        measure, outcome = _decision("prior_hypotheses", name)
        yield Claim("Appendix C", text, value, measure, rule, conditions, has_outcome=outcome)
    text, follows = "the pre-registered verdict is B-fail (1 is yes)", remark("It follows from H1.")
    _, is_b_fail = _decision("prior_hypotheses", "Hypotheses")
    yield Claim("Appendix C", text, 1, is_b_fail, EQUAL, (*conditions, follows), "by_construction")
