"""The `prior` study's typeset tables."""

import pandas as pd

from tabsym.reporting.typeset import TypesetTable
from tabsym.tables import Tables
from tabsym.wording import MISSING, decimals

FLOOR_HEADINGS = {
    "published_mean": "Published\nfloor",
    "monte_carlo": "Monte\nCarlo",
    "exact": "Exact",
    "bias": "Their\ndifference",
    "published_std": "Published\nstd",
    "std": "Std over\ntasks",
}
SWEEP_HEADINGS = {
    "published_best": "Published\nbest",
    "best": "Measured\nbest",
    "published_final": "Published\nfinal",
    "final": "Measured\nfinal",
}


def floors_table(tables: Tables) -> TypesetTable:
    """The paper's Table 2: the oracle floors of the prior, which are calibrated."""
    floors = tables["floors"]
    rows = floors.set_index((floors.geometry + ", " + floors.family).rename("prior"))
    shown = rows[list(FLOOR_HEADINGS)].map(decimals).rename(columns=FLOOR_HEADINGS)
    resamples, bias = floors.resamples.iloc[0], floors.expected_bias.iloc[0]
    return TypesetTable(
        caption=(
            "Oracle floors of the binary cross-entropy. Calibrated: the labels' sharpness was "
            f"chosen to match the published ones. With {resamples} resamples the Monte Carlo "
            f"estimate should differ from the exact floor by {bias:.4f}."
        ),
        values=floors,
        shown=shown.assign(Tasks=rows.tasks.astype(str)),
    )


def sweep_table(tables: Tables) -> TypesetTable:
    """The paper's Table 3: the sweep of learning rates."""
    sweep = tables["sweep"]
    if sweep.empty:
        shown = pd.DataFrame({"Measured": "not_run"}, pd.Index(["all"], name="run"))
        return TypesetTable("The learning-rate sweep is not part of this run.", sweep, shown)
    names = sweep.encoder + sweep.learning_rate.map(", rate {:g}".format)
    rows = sweep.set_index(names.rename("run"))
    return TypesetTable(
        caption=f"Held-out loss on the small prior within {sweep.step.max():,} steps.",
        values=sweep,
        shown=rows[list(SWEEP_HEADINGS)].map(decimals).rename(columns=SWEEP_HEADINGS),
    )


def decisions_table(tables: Tables) -> TypesetTable:
    """The paper's pre-registered gates and hypotheses, with our outcomes."""
    decisions = pd.concat([tables["gates"], tables["hypotheses"]], ignore_index=True)
    rows = decisions.set_index("name").rename_axis("decision")
    shown = {
        "Rule": rows.rule,
        "Published\nvalue": rows.published_value.map(decimals),
        "Published\noutcome": rows.published_outcome,
        "Measured\nvalue": rows.value.map(decimals),
        "p": rows.p_value.map(lambda p: decimals(p, 3)),
        "Measured\noutcome": rows.outcome,
    }
    return TypesetTable(
        caption="The paper's pre-registered gates and hypotheses, on this run's models and tasks. "
        "Separate full-length runs are not shown here; the ledger of claims judges them.",
        values=decisions,
        shown=pd.DataFrame(shown),
    )


def theory_table(tables: Tables) -> TypesetTable:
    """Each statement of the paper's theory, checked on our networks."""
    theory = tables["theory"]
    statements = theory.statement.mask(theory.statement == theory.statement.shift(), "")
    shown = {
        "Subject": theory.subject,
        "Quantity": theory.quantity,
        "Value": theory.value.map(lambda value: MISSING if pd.isna(value) else f"{value:z.2g}"),
        "Expected": theory.expected,
        "Holds": theory.holds.map({True: "yes", False: "NO"}),
    }
    return TypesetTable(
        caption="The paper's theory on our modules. Equalities are checked in float64, to 1e-10.",
        values=theory,
        shown=pd.DataFrame(shown).set_index(statements),
    )
