"""The `prior` study's findings, in sentences computed from its tables."""

from collections.abc import Iterator

import pandas as pd

from tabsym.reporting.prose import Findings
from tabsym.reporting.seeds import on_every_headline
from tabsym.reporting.style import look
from tabsym.studies.prior.preregistration import NOT_RUN
from tabsym.studies.prior.tables import decisions_table
from tabsym.tables import Tables


def findings(tables: Tables, preset: str) -> Findings:
    sentences = [
        *_floors(tables["floors"]),
        *_stump_risk(tables["stump_risk"]),
        *_plateaus(tables["plateaus"]),
        *_plateaus(tables["full_length"]),
        *_gates_at_full_length(tables["full_length_gates"]),
        *_capacity(tables["capacity"]),
        *_snapshots(tables["snapshots"]),
        *on_every_headline(tables, "measured value"),
        _theory(tables["theory"]),
    ]
    shown = decisions_table(tables).shown.drop(columns="Rule")
    return Findings(f"Prior and pretraining, preset {preset}", shown, sentences)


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
        f" The best of ours, {look(networks.idxmin()).label}, is a further "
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
