"""The ordering study's findings, in sentences computed from its tables."""

from collections.abc import Iterator

from tabsym.analysis.statistics import Tables
from tabsym.reporting.ordering_tables import method_name, size, summary_table
from tabsym.reporting.prose import Findings, describe_tests
from tabsym.reporting.style import look


def findings(tables: Tables, preset: str) -> Findings:
    tests = tables["tests"].assign(contrast=lambda tests: "AUC of " + tests.contrast)
    return Findings(
        f"Row orders, preset {preset}",
        summary_table(tables).shown,
        [*orders(tables), *describe_tests(tests)],
    )


def orders(tables: Tables) -> Iterator[str]:
    for recipe, methods in tables["summary"].groupby("recipe", sort=False):
        single, name = methods[methods.ordering != "rcp"], look(recipe).label
        if (random := single[single.ordering == "random"]).empty:
            continue
        published = random.iloc[0]
        best, worst = (single.loc[row] for row in (single.auroc.idxmax(), single.auroc.idxmin()))
        yield (
            f"{name} has AUC {published.auroc:.4f} in a random order; the best order is "
            f"{method_name(best)} ({best.auroc:.4f}) and the worst {method_name(worst)} "
            f"({worst.auroc:.4f}). Other query batches move its probabilities by "
            f"{size(published.query_batch_change)} on average, and by up to "
            f"{published.query_batch_change_max:.2f}."
        )
        for row in single.query("ordering == 'canonical' and readout == 'isolated'").itertuples():
            yield (
                f"With the canonical order and the isolated read-out, its AUC differs by "
                f"{row.auroc - published.auroc:+.4f}. No probability moves by more than "
                f"{size(row.row_order_change_max)} with the row order or "
                f"{size(row.query_batch_change_max)} with the batch. Over keys, a split's AUC has "
                f"a standard deviation of {row.key_auroc_std:.4f}."
            )
