"""What the prior study shows: figures, typeset tables and findings. A docstring is a caption."""

import math
from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from tabsym.reporting.curves import draw_curve
from tabsym.reporting.ledger.claim import Paper
from tabsym.reporting.prose import Findings
from tabsym.reporting.seeds import on_every_headline
from tabsym.reporting.style import (
    GREY,
    add_legend,
    count_axis,
    drawn_as,
    first_seed,
    look,
    panels,
    plain_log_ticks,
)
from tabsym.reporting.typeset import TypesetTable
from tabsym.studies import published
from tabsym.studies.prior import claims
from tabsym.studies.prior.preregistration import NOT_RUN, P1_LOSS
from tabsym.studies.rotation.statistics import FULL_LENGTH
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, decimals

SHOWS_EVERY_MODEL = True  # it compares no models, so `figures.models` does not narrow it
PUBLISHED_BEST = published.plateaus().set_index("recipe").published_best
PUBLISHED_STDS = published.rotation_stds().median()
PUBLISHED_SMALL_AUROC = 0.611
REFERENCE_LINES: dict[str, Any] = {
    "Chance, ln 2": {"color": "#BBBBBB", "ls": "-"},
    "Gate P1": {"color": GREY, "ls": ":"},
    "Oracle floor (calibrated)": {"color": "black", "ls": "-."},
}


def stump_risk(tables: Tables) -> Figure:
    """The least loss that any model can reach on stump tasks with a finite context, and the
    trained models above it. The Bayes predictor knows that the task is a stump; they do not."""
    risks = tables["stump_risk"]
    figure, (risk, excess) = panels(2, 2.9)
    for model, curve in risks.groupby("model", sort=False):
        is_network = model not in ("oracle", "bayes")
        values = {risk: "risk", excess: "excess"} if is_network else {risk: "risk"}
        for panel, value in values.items():
            low, high = curve[f"{value}_low"], curve[f"{value}_high"]
            colour = look(model).colour
            panel.fill_between(curve.context_rows, low, high, color=colour, alpha=0.2, lw=0)
            panel.plot(curve.context_rows, curve[value], ms=3, **drawn_as(model))
    excess.axhline(0, color=look("bayes").colour, lw=0.8)
    risk.set(ylabel="Binary cross-entropy", title="Stump tasks, with 95% intervals")
    excess.set(ylabel="Excess over the Bayes risk", title="On the same tasks")
    for panel in (risk, excess):
        count_axis(panel, risks.context_rows, "Context rows")
        panel.grid(visible=True)
    add_legend(figure, risks.model.unique())
    return figure


def pretraining(tables: Tables) -> Figure | None:
    """The paper's Figure 2 with its reference lines, and the small runs beside it. Each
    pretraining seed has its own lines."""
    full_names = {short: full for full, short in FULL_LENGTH.items()}
    full_length = tables["full_length"].replace({"recipe": full_names})
    plateaus = pd.DataFrame(
        tables["plateaus"].to_dict("records")
        + full_length.assign(experiment="full-length").to_dict("records")
    )
    if plateaus.empty:
        return None
    figure, axes = panels(plateaus.experiment.nunique(), 2.7, share_y=True)
    for panel, (name, runs) in zip(axes, plateaus.groupby("experiment", sort=False), strict=True):
        _runs(panel, runs, tables)
        panel.set_title(f"The {name} runs")
    axes[0].set_ylabel("Binary cross-entropy")
    _legend(figure, plateaus)
    return figure


def capacity(tables: Tables) -> Figure | None:
    """The paper's Figure 3, with the standard run at the same steps."""
    runs = tables["capacity"]
    if len(runs) < 2:
        return None
    figure, (axes,) = panels(1, 3.1)
    _runs(axes, runs, tables)
    sizes = " and ".join(f"{count:,}" for count in runs.parameters)
    axes.set(ylabel="Binary cross-entropy", title=f"{sizes} parameters,\nat matched steps")
    _legend(figure, runs)
    return figure


def _runs(axes: Axes, runs: pd.DataFrame, tables: Tables) -> None:
    curves = tables["curves"]
    for run in runs.itertuples():
        of_seeds = curves[(curves.model.map(first_seed) == run.recipe) & (curves.step <= run.step)]
        for _, curve in of_seeds.groupby("model"):
            draw_curve(axes, curve, "train_loss", lw=0.6, alpha=0.5)
            draw_curve(axes, curve, "held_out_loss")
        if (name := FULL_LENGTH.get(str(run.recipe), run.recipe)) in PUBLISHED_BEST:
            axes.axhline(PUBLISHED_BEST[name], color=look(run.recipe).colour, ls="--", lw=0.8)
    floors = tables["floors"].query("family == 'mixture'").set_index("geometry").monte_carlo
    heights = (math.log(2), P1_LOSS, floors.get(runs.geometry.iloc[0], math.nan))
    for height, style in zip(heights, REFERENCE_LINES.values(), strict=True):
        axes.axhline(height, lw=0.8, **style)


def _legend(figure: Figure, runs: pd.DataFrame) -> None:
    lines: dict[str, Any] = {
        "Held-out (thin: training)": {"color": GREY},
        "Published plateau": {"color": GREY, "ls": "--"},
    } | REFERENCE_LINES
    handles = (Line2D([], [], label=label, **style) for label, style in lines.items())
    add_legend(figure, runs.recipe.unique(), *handles)


def snapshots(tables: Tables) -> Figure | None:
    """Would a weaker model give the paper's rotation_std? Snapshots along pretraining, with a
    line for each seed."""
    table = tables["snapshots"]
    if table.empty:
        return None
    figure, (against, over_steps) = panels(2, 3.3, share_y=True)
    for model, curve in table.sort_values("step", kind="stable").groupby("model", sort=False):
        style, colour = drawn_as(model), look(model).colour
        against.plot(curve.auroc, curve.rotation_std, lw=0.7, **style)
        last = curve.iloc[-1]
        against.plot(last.auroc, last.rotation_std, "o", ms=8, mfc="none", mew=0.6, color=colour)
        low, high = curve.rotation_std_low, curve.rotation_std_high
        over_steps.vlines(curve.step, low, high, colour, lw=0.6, alpha=0.6)
        over_steps.plot(curve.step, curve.rotation_std, **style)
    for model in ("column_pfn", "scalar_pfn"):
        for panel in (against, over_steps):
            panel.axhline(PUBLISHED_STDS[model], color=look(model).colour, ls="--", lw=0.8)
    against.axvline(PUBLISHED_SMALL_AUROC, color=GREY, ls=":", lw=0.8)
    against.set(yscale="log", xlabel="Unrotated AUROC", ylabel="rotation_std")
    plain_log_ticks(against.yaxis, 1, 2, 5)
    against.set_title(f"Medians over {counted(table.tasks.max(), 'task')}; last step ringed")
    over_steps.set(xscale="log", xlabel="Step of pretraining", title="With quartiles over tasks")
    for panel in (against, over_steps):
        panel.grid(visible=True)
    papers = {"--": "Published std, nine tasks", ":": "Published AUROC, small run"}
    handles = (Line2D([], [], color=GREY, ls=ls, label=label) for ls, label in papers.items())
    add_legend(figure, table.model.map(first_seed).unique(), *handles)
    return figure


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


def sweep_table(tables: Tables) -> TypesetTable | None:
    """The paper's Table 3: the sweep of learning rates."""
    sweep = tables["sweep"]
    if sweep.empty:
        return None
    names = sweep.encoder + sweep.learning_rate.map(", rate {:g}".format)
    rows = sweep.set_index(names.rename("run"))
    return TypesetTable(
        caption=f"Held-out loss on the small prior within {sweep.step.max():,} steps.",
        values=sweep,
        shown=rows[list(SWEEP_HEADINGS)].map(decimals).rename(columns=SWEEP_HEADINGS),
    )


def decisions_table(tables: Tables) -> TypesetTable:
    """The paper's pre-registered gates and hypotheses, with the measured outcomes."""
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
    """Each statement of the paper's theory, checked on tabsym's networks."""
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
        caption="The paper's theory, on these networks. Equalities hold in float64, to 1e-10.",
        values=theory,
        shown=pd.DataFrame(shown).set_index(statements),
    )


def findings(tables: Tables) -> Findings:
    sentences = [
        *_floors(tables["floors"]),
        *_stump_risk(tables["stump_risk"]),
        *_plateaus(tables["plateaus"]),
        *_plateaus(tables["full_length"]),
        *_gates_at_full_length(tables["full_length_gates"]),
        *_capacity(tables["capacity"]),
        *_snapshots(tables["snapshots"]),
        *(
            f"{look(row.model).label} passes the paper's loss of {row.held_out_loss:.3f} near step "
            f"{row.step:.0f}, with rotation_std {row.rotation_std:.4f} and AUROC {row.auroc:.3f}."
            for row in tables["at_published_loss"].itertuples()
        ),
        *on_every_headline(tables, "measured value"),
        _theory(tables["theory"]),
    ]
    shown = decisions_table(tables).shown.drop(columns="Rule")
    return Findings("Prior and pretraining", shown, sentences)


def _floors(floors: pd.DataFrame) -> Iterator[str]:
    for row in floors[floors.family == "mixture"].itertuples():
        yield (
            f"The {row.geometry} prior's oracle floor is {row.exact:.3f} (calibrated). The paper's "
            f"estimator is off by {row.bias:.4f}; -1/(2K) is {row.expected_bias:.4f}."
        )


def _stump_risk(risks: pd.DataFrame) -> Iterator[str]:
    """At the small geometry's context, or the nearest length that was measured."""
    length = risks.context_rows.iloc[(risks.context_rows - 32).abs().argmin()]
    risk = risks[risks.context_rows == length].set_index("model").risk
    networks = risk.drop(["oracle", "bayes"])
    yield (
        f"On stumps with {length} context rows no model can come closer than "
        f"{risk.bayes - risk.oracle:.3f} to the floor."
    ) + (
        f" The best network, {look(networks.idxmin()).label}, is a further "
        f"{networks.min() - risk.bayes:.3f} above that."
        if len(networks)
        else ""
    )


def _plateaus(plateaus: pd.DataFrame) -> Iterator[str]:
    for run in plateaus.itertuples():
        paper = f" (published: {run.published_best:.3f})" if pd.notna(run.published_best) else ""
        yield (
            f"{look(run.recipe).label} reaches a held-out loss of {run.best:.3f} in {run.step:,} "
            f"steps{paper}."
        )


def _gates_at_full_length(gates: pd.DataFrame) -> Iterator[str]:
    if NOT_RUN not in set(gates.outcome):
        outcomes = (
            f"{gate.name} {gate.outcome} at {gate.value:.4f} (published: {gate.published_outcome})"
            for gate in gates.dropna(subset="value").itertuples()
        )
        yield f"The gates of the full-length runs: {', '.join(outcomes)}. One pretraining seed."


def _capacity(runs: pd.DataFrame) -> Iterator[str]:
    if len(runs) > 1:
        losses = (f"{r.final:.3f} with {r.parameters:,} parameters" for r in runs.itertuples())
        yield f"After {runs.step.max():,} steps the loss is {', and '.join(losses)}."


def _snapshots(snapshots: pd.DataFrame) -> Iterator[str]:
    for model, curve in snapshots.sort_values("step", kind="stable").groupby("model", sort=False):
        if len(curve) > 1:
            most, last = curve.loc[curve.rotation_std.idxmax()], curve.iloc[-1]
            yield (
                f"{look(model).label}: the median rotation_std is largest at step {most.step:,}, "
                f"{most.rotation_std:.4f} with AUROC {most.auroc:.3f}, and ends at "
                f"{last.rotation_std:.4f} with AUROC {last.auroc:.3f}."
            )


def _theory(theory: pd.DataFrame) -> str:
    failed = theory[~theory.holds]
    names = "".join(f" Fails: {row.statement} on {row.subject}." for row in failed.itertuples())
    return f"{theory.holds.sum()} of the {len(theory)} checks of the theory hold.{names}"


PAPER = Paper("rotation", claims.claims, nearest=claims.at_full_length)
