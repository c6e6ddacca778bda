"""The ordering study's findings, in sentences computed from its tables."""

from collections.abc import Iterator

from tabsym.reporting.prose import Findings, describe_tests
from tabsym.reporting.style import look
from tabsym.reporting.symmetry_costs import cost
from tabsym.studies.ordering.tables import method_name, summary_table
from tabsym.tables import Tables
from tabsym.wording import change_size


def findings(tables: Tables, preset: str) -> Findings:
    tests = tables["tests"].assign(contrast=lambda tests: "AUC of " + tests.contrast)
    return Findings(
        f"Row orders, preset {preset}: one pretraining seed",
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
            f"{change_size(published.query_batch_change)} on average, and by up to "
            f"{published.query_batch_change_max:.2f}."
        )
        for row in single.query("ordering == 'canonical' and readout == 'isolated'").itertuples():
            yield (
                f"With the canonical order and the isolated read-out, its AUC differs by "
                f"{row.auroc - published.auroc:+.4f}. No probability moves by more than "
                f"{change_size(row.row_order_change_max)} with the row order or "
                f"{change_size(row.query_batch_change_max)} with the batch. Over keys, a split's "
                f"AUC has a standard deviation of {row.key_auroc_std:.4f}."
            )


def cost_of_row_order(tables: Tables) -> Iterator[str]:
    tests = tables["tests"].set_index("contrast")
    for row in (
        tables["summary"].query("ordering == 'canonical' and readout == 'joint'").itertuples()
    ):
        if (contrast := f"{row.model} vs random order") in tests.index:
            keeper = f"{look(row.recipe).label} in a canonical order"
            yield cost("Row order", keeper, "in a random order", tests.loc[contrast])
