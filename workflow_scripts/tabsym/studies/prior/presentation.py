"""What the prior study shows: figures, typeset tables and findings. A docstring is a caption."""

import math
from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from tabsym.reporting import plots
from tabsym.reporting.plots import Style, add_legend, draw_lines, panels
from tabsym.reporting.prose import Findings
from tabsym.reporting.seeds import describe_seeds
from tabsym.reporting.style import GREY, first_seed, label_of, look
from tabsym.reporting.typeset import TypesetTable, in_decimals
from tabsym.studies import published
from tabsym.studies.prior.preregistration import NOT_RUN, P1_LOSS
from tabsym.studies.rotation.figures import LOSS_LINES, draw_losses
from tabsym.studies.rotation.statistics import COLUMN_MODELS, FULL_LENGTH
from tabsym.tables import Tables
from tabsym.wording import MISSING, counted, decimals

SHOWS_EVERY_MODEL = True  # it compares no models, so `figures.models` does not narrow it
PUBLISHED_SMALL_AUROC = 0.611
REFERENCE_LINES: dict[str, Style] = {
    "Chance, ln 2": {"color": "#BBBBBB", "ls": "-"},
    "Gate P1": {"color": GREY, "ls": ":"},
    "Oracle floor (calibrated)": {"color": "black", "ls": "-."},
}


def stump_risk(tables: Tables) -> Figure:
    """The least loss that any model can reach on stump tasks with a finite context, and the
    trained models above it. The Bayes predictor knows that the task is a stump; they do not."""
    risks = tables["stump_risk"]
    figure, (risk, excess) = panels(2, 2.9)
    draw_lines(risk, risks, "context_rows", "risk", with_interval=True, ms=3)
    networks = risks.query("model not in ('oracle', 'bayes')")
    draw_lines(excess, networks, "context_rows", "excess", with_interval=True, ms=3)
    excess.axhline(0, color=look("bayes").colour, lw=0.8)
    risk.set(ylabel="Binary cross-entropy", title="Stump tasks, with 95% intervals")
    excess.set(ylabel="Excess over the Bayes risk", title="On the same tasks")
    for panel in (risk, excess):
        plots.count_axis(panel, risks.context_rows, "Context rows")
    add_legend(figure, risks.model.unique())
    return figure


def pretraining(tables: Tables) -> Figure | None:
    """The paper's Figure 2 with its reference lines, and the small runs beside it. Each
    pretraining seed has its own lines."""
    full_names = {short: full for full, short in FULL_LENGTH.items()}
    experiments = {
        f"The {name} runs": runs
        for name, runs in tables["plateaus"].groupby("experiment", sort=False)
    }
    if len(tables["full_length"]):
        experiments["The full-length runs"] = tables["full_length"].replace({"recipe": full_names})
    return _losses(experiments, tables) if experiments else None


def capacity(tables: Tables) -> Figure | None:
    """The paper's Figure 3, with the standard run at the same steps."""
    runs = tables["capacity"]
    sizes = " and ".join(f"{count:,}" for count in runs.parameters)
    return (
        _losses({f"{sizes} parameters,\nat matched steps": runs}, tables) if len(runs) > 1 else None
    )


def _losses(experiments: dict[str, pd.DataFrame], tables: Tables) -> Figure:
    """Draw each experiment's runs under its title, up to their last common step."""
    curves, recipes = tables["curves"], pd.concat([runs.recipe for runs in experiments.values()])
    floors = tables["floors"].query("family == 'mixture'").set_index("geometry").monte_carlo
    figure, axes = panels(len(experiments), 2.8, share_y=True)
    for panel, (title, runs) in zip(axes, experiments.items(), strict=True):
        last_steps = curves.model.map(first_seed).map(runs.groupby("recipe").step.max())
        draw_losses(panel, curves[curves.step <= last_steps])
        heights = (math.log(2), P1_LOSS, floors.get(runs.geometry.iloc[0], math.nan))
        for height, style in zip(heights, REFERENCE_LINES.values(), strict=True):
            panel.axhline(height, lw=0.8, **style)
        panel.set_title(title)
    axes[0].set_ylabel("Binary cross-entropy")
    add_legend(figure, recipes.unique(), LOSS_LINES, REFERENCE_LINES)
    return figure


def snapshots(tables: Tables) -> Figure | None:
    """Would a weaker model give the paper's rotation_std? Snapshots along pretraining, with a
    line for each seed."""
    table = tables["snapshots"].sort_values("step", kind="stable")
    if table.empty:
        return None
    figure, (against, over_steps) = panels(2, 3.3, share_y=True)
    draw_lines(against, table, "auroc", "rotation_std", lw=0.7)
    ring: Style = {"marker": "o", "ms": 8, "mfc": "none", "mew": 0.6}
    draw_lines(against, table.groupby("model").tail(1), "auroc", "rotation_std", **ring)
    draw_lines(over_steps, table, "step", "rotation_std")
    colours = [look(model).colour for model in table.model]
    over_steps.vlines(table.step, table.rotation_std_low, table.rotation_std_high, colours, lw=0.5)
    for model, std in published.rotation_stds().median()[COLUMN_MODELS].items():
        for panel in (against, over_steps):
            panel.axhline(std, color=look(model).colour, ls="--", lw=0.8)
    against.axvline(PUBLISHED_SMALL_AUROC, color=GREY, ls=":", lw=0.8)
    against.set(yscale="log", xlabel="Unrotated AUROC", ylabel="rotation_std")
    plots.plain_log_ticks(against.yaxis, 1, 2, 5)
    against.set_title(f"Medians over {counted(table.tasks.max(), 'task')}; last step ringed")
    over_steps.set(xscale="log", xlabel="Step of pretraining", title="With quartiles over tasks")
    papers = {"Published std, nine tasks": {"ls": "--"}, "Published AUROC, small run": {"ls": ":"}}
    add_legend(figure, tables["snapshots"].model.map(first_seed).unique(), papers)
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
    resamples, bias = floors.resamples.iloc[0], floors.expected_bias.iloc[0]
    return TypesetTable(
        caption=(
            "Oracle floors of the binary cross-entropy. Calibrated: the labels' sharpness was "
            f"chosen to match the published ones. With {resamples} resamples the Monte Carlo "
            f"estimate should differ from the exact floor by {bias:.4f}."
        ),
        values=floors,
        shown=in_decimals(rows, FLOOR_HEADINGS).assign(Tasks=rows.tasks.astype(str)),
    )


def sweep_table(tables: Tables) -> TypesetTable | None:
    """The paper's Table 3: the sweep of learning rates."""
    sweep = tables["sweep"]
    if sweep.empty:
        return None
    names = sweep.encoder + sweep.learning_rate.map(", rate {:g}".format)
    shown = in_decimals(sweep, SWEEP_HEADINGS).set_index(names.rename("run"))
    caption = f"Held-out loss on the small prior within {sweep.step.max():,} steps."
    return TypesetTable(caption, sweep, shown)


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
    shown = decisions_table(tables).shown.drop(columns="Rule")
    return Findings("Prior and pretraining", shown, list(_sentences(tables)))


def _sentences(tables: Tables) -> Iterator[str]:
    yield "These are the paper's pre-registered decisions, on networks and a prior that we rebuilt."
    gates, theory = tables["full_length_gates"], tables["theory"]
    if NOT_RUN not in set(gates.outcome):
        outcomes = (
            f"{g.name} {g.outcome} at {g.value:.4f}"
            for g in gates.dropna(subset="value").itertuples()
        )
        yield f"The gates of the full-length runs: {', '.join(outcomes)}. One pretraining seed."
    yield from describe_seeds(tables["seeds"], lambda _: "measured value")
    for row in tables["at_published_loss"].itertuples():
        yield (
            f"{label_of(row.model)} passes the paper's loss of {row.held_out_loss:.3f} near step "
            f"{row.step:.0f}, with rotation_std {row.rotation_std:.4f} and AUROC {row.auroc:.3f}."
        )
    yield f"{theory.holds.sum()} of the {len(theory)} checks of the theory hold."
    for row in theory[~theory.holds].itertuples():
        yield f"{row.statement} fails on {row.subject}."
