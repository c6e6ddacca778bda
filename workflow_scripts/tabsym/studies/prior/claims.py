"""The rotation paper's claims about its prior and its pretraining: appendices B to D."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from tabsym.reporting import ledger
from tabsym.reporting.ledger import Claim, Evidence, Measure, looked_up, within, within_factor
from tabsym.studies import published
from tabsym.studies.prior.preregistration import COLUMN, DROP, NOT_RUN, SCALAR
from tabsym.studies.rotation.claims import LEAST_SHARE_OF_STEPS, full_length_recipes, pretrained
from tabsym.tables import Tables

LOSS_RULE = within(0.02)
SECOND_HALF_RULE = within(0.002)
SWEEP_STEPS = 5000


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
        yield claim._replace(subject=ledger.OUR_PRIOR)


def _floors() -> Iterator[Claim]:
    reason = "We chose the sharpness of the labels to match Table 2."
    for row in published.bayes_floors().itertuples():
        for text, column, value in (
            ("Monte Carlo floor", "monte_carlo", row.published_mean),
            ("its standard deviation over tasks", "std", row.published_std),
        ):
            measure = looked_up("prior_floors", column, geometry=row.geometry, family=row.family)
            named = f"{row.geometry} prior, {row.family}: {text}"
            if pd.notna(value):
                yield Claim("Table 2", named, value, measure, LOSS_RULE, (), "calibrated", reason)


def _plateaus() -> Iterator[Claim]:
    for recipe, run in published.plateaus().iterrows():
        source = "Appendix C" if recipe in (COLUMN, SCALAR) else "Appendix D"
        if recipe not in (COLUMN, SCALAR):
            count = looked_up("prior_recipes", "parameters", recipe=recipe)
            text, rule = f"{recipe}: parameters", within_factor(1.2)
            reason = "We chose the query path's size to match the paper's count."
            yield Claim(
                source, text, run.published_parameters, count, rule, (), "calibrated", reason
            )
        text, column, rule = "best held-out loss", "best", LOSS_RULE
        if recipe == "column_pfn":  # gate P1 is its best loss, and P3 is the scalar model's change
            text, column = "change of the loss in the second half", "improvement"
            rule = SECOND_HALF_RULE.beyond(0)
        table = "prior_capacity" if recipe == "column_pfn_large" else "prior_plateaus"
        measure, trained = looked_up(table, column, recipe=recipe), (pretrained("prior", recipe),)
        yield Claim(source, f"{recipe}: {text}", run[f"published_{column}"], measure, rule, trained)

    reason = "Every training task is new, so there is nothing to overfit."
    for recipe in (COLUMN, SCALAR):
        gap = looked_up("prior_plateaus", "train_gap", recipe=recipe)
        text, trained = f"{recipe}: loss above training loss", (pretrained("prior", recipe),)
        yield Claim(
            "Appendix C", text, 0.002, gap, within(0.01), trained, "by_construction", reason
        )


def _sweep() -> Iterator[Claim]:
    def is_the_papers(evidence: Evidence) -> tuple[bool, str]:
        runs = evidence.rows("prior_sweep")
        if len(runs.dropna(subset="published_best")) != len(published.learning_rates()):
            return False, "This run's sweep is not the paper's eight runs."
        steps = runs.step.min()
        scale = "" if steps == SWEEP_STEPS else f", {steps:,} steps against {SWEEP_STEPS:,}"
        return steps > LEAST_SHARE_OF_STEPS * SWEEP_STEPS, f"tabsym's network and prior{scale}."

    def of_losses(encoder: str, statistic: Callable[[pd.Series], float]) -> Measure:
        return lambda evidence: statistic(
            evidence.rows("prior_sweep", encoder=encoder).set_index("learning_rate").best
        )

    for encoder, text, value, statistic, rule in (
        ("column", "range of the loss over learning rates", 0.0029, np.ptp, within_factor(2)),
        ("scalar", "range of the loss over learning rates", 0.0134, np.ptp, within_factor(2)),
        ("column", "lowest loss of the sweep", 0.6521, pd.Series.min, LOSS_RULE),
        ("scalar", "lowest loss of the sweep", 0.6417, pd.Series.min, LOSS_RULE),
        ("scalar", "best learning rate", 0.0003, pd.Series.idxmin, ledger.EQUAL),
    ):
        measure = of_losses(encoder, statistic)
        yield Claim("Table 3", f"{encoder}_pfn: {text}", value, measure, rule, (is_the_papers,))


def _gates() -> Iterator[Claim]:
    trained = (pretrained("prior", "column_pfn", "scalar_pfn"),)
    for name, text, value, rule in (
        ("P1", "gate P1 fails: best loss", 0.6059, LOSS_RULE),
        ("P2", "gate P2 passes: gap between the models", 0.0046, within_factor(2)),
        ("P3", "gate P3 fails: the worse change in the second half", -0.0014, SECOND_HALF_RULE),
    ):
        measure, outcome = _decision("prior_gates", name)
        yield Claim("Appendix D", text, value, measure, rule, trained, has_outcome=outcome)


def _decision(table: str, name: str) -> tuple[Measure, Callable[[Evidence], bool]]:
    """Read our value of a pre-registered decision, and whether our outcome is the paper's."""

    def row(evidence: Evidence) -> pd.Series:
        decision = evidence.rows(table, name=name).iloc[0]
        if decision.outcome == NOT_RUN:
            raise ledger.NotRunError("Needs both column models, and for H2 tabpfn_v2.")
        return decision

    return lambda e: row(e).value, lambda e: row(e).outcome == row(e).published_outcome


def _capacity() -> Iterator[Claim]:
    def excess(evidence: Evidence) -> float:
        large = evidence.value("prior_capacity", "final", recipe="column_pfn_large")
        return large - evidence.value("prior_capacity", "final", recipe="column_pfn")

    text = "three times the capacity does not help: its loss minus the standard run's, same steps"
    trained = (pretrained("prior", "column_pfn_large"),)
    yield Claim("Figure 3", text, 0.626 - 0.6096, excess, ledger.EFFECT, trained)


def _preregistered() -> Iterator[Claim]:
    conditions = (
        ledger.on_tasks("prior", published.tasks("rotation")),
        pretrained("prior", COLUMN, SCALAR),
    )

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
    text, reason = "the pre-registered verdict is B-fail (1 is yes)", "It follows from H1."
    _, is_b_fail = _decision("prior_hypotheses", "Hypotheses")
    yield Claim(
        "Appendix C", text, 1, is_b_fail, ledger.EQUAL, conditions, "by_construction", reason
    )
