"""The long-context study's findings, in sentences computed from its tables."""

from collections.abc import Iterator

from tabsym.reporting.prose import Findings
from tabsym.reporting.style import look
from tabsym.tables import Tables
from tabsym.wording import counted, decimals


def findings(tables: Tables, preset: str) -> Findings:
    gains = tables["gains"]
    table = gains.pivot(index="model", columns="task", values="gain").map(decimals)
    table = table.loc[gains.model.unique(), gains.task.unique()]
    return Findings(
        f"Long contexts, preset {preset}: AUROC gained beyond about 1,000 rows, with one seed",
        table.rename(index=lambda model: look(model).label),
        list(long_contexts(tables)),
    )


def long_contexts(tables: Tables) -> Iterator[str]:
    gains = tables["gains"].dropna(subset="gain")
    if gains.empty:
        yield "No model ran a context of more than about 1,000 rows."
        return
    if (gains.gain >= 0).all():
        yield "No model is worse with its longest context than with about 1,000 rows."
    for model, worse in gains[gains.gain < 0].groupby("model", sort=False):
        losses = ", ".join(f"{-row.gain:.4f} on {row.task}" for row in worse.itertuples())
        is_clear = (worse.gain_high < 0).any()
        yield (
            f"{look(model).label} is worse with its longest context, by {losses}, which is "
            f"{'more than' if is_clear else 'within'} the noise of the splits."
        )
    means = gains.groupby("model", sort=False).gain.mean()
    listed = "; ".join(f"{look(model).label} {gain:z.3f}" for model, gain in means.items())
    yield f"The mean gain in AUROC is: {listed}."
    for model, early in tables["gains"].query("not is_whole").groupby("model", sort=False):
        yield (
            f"{look(model).label} reached the time limit or its own before the whole split on "
            f"{counted(len(early), 'task')}."
        )
