"""The state-space study's findings, in sentences computed from its tables."""

from collections.abc import Iterator

import pandas as pd
from scipy import stats

from tabsym.reporting.prose import Findings, describe_tests, verdict_of
from tabsym.reporting.seeds import in_seeds, on_every_headline
from tabsym.reporting.style import look
from tabsym.statistics import ALPHA
from tabsym.studies.sequence.statistics import BASELINE, LEADS, shared_means
from tabsym.studies.sequence.tables import means_table
from tabsym.tables import Tables
from tabsym.wording import counted


def findings(tables: Tables, preset: str) -> Findings:
    tasks = counted(shared_means(tables).tasks.max(), "task")
    sentences = [
        *describe_tests(tables["tests"].assign(contrast=lambda tests: "AUC of " + tests.contrast)),
        *on_every_headline(tables, "lead in AUC"),
        *ensembles(tables),
        *_order_dependence(tables["rcp"]),
        *overtaking(tables),
    ]
    title = f"State-space study, preset {preset}: means over {tasks}"
    return Findings(title, means_table(tables).shown, sentences)


def _order_dependence(rcp: pd.DataFrame) -> Iterator[str]:
    for model, curve in rcp.sort_values("members", kind="stable").groupby("model", sort=False):
        first, last = curve.iloc[0], curve.iloc[-1]
        yield (
            f"{look(model).label}, from {first.members} to {counted(last.members, 'permutation')}: "
            f"KL between two shuffles {first.kl:.2g} to {last.kl:.2g}, accuracy "
            f"{first.accuracy:.3f} to {last.accuracy:.3f}."
        )


def hydras_lead(tables: Tables) -> Iterator[str]:
    tests = tables["tests"].set_index("contrast")
    for rival, name in (("mamba_pfn", "Mamba"), ("mamba2_pfn", "Mamba-2, its causal half")):
        if (contrast := f"hydra_pfn vs {rival}") in tests.index:
            test = tests.loc[contrast]
            yield (
                f"Against {name}, Hydra's AUC is higher on {test.first_larger} of "
                f"{counted(test.tasks, 'task')}, by {test.mean_difference:z.3f} on average, which "
                f"is {verdict_of(test)}."
                + in_seeds(tables, LEADS.format("hydra_pfn", rival), "lead")
            )


def lead_and_seeds(tables: Tables) -> Iterator[str]:
    by_task = tables["seed_summary"].query("model in ['hydra_pfn', 'mamba_pfn']")
    by_task = by_task.pivot(index="task", columns=["model", "pretraining_seed"], values="auroc")
    if by_task.columns.get_level_values("model").nunique() < 2:
        yield "not_run: this needs at least two pretraining seeds of Hydra and of Mamba."
        return
    hydra, mamba = (by_task.dropna().mean()[model] for model in ("hydra_pfn", "mamba_pfn"))
    p_value = stats.ttest_ind(hydra, mamba, equal_var=False).pvalue
    yield (
        f"Hydra's mean AUC is {hydra.min():.3f} to {hydra.max():.3f} over {len(hydra)} pretraining "
        f"seeds, and Mamba's {mamba.min():.3f} to {mamba.max():.3f} over {len(mamba)}. Hydra's "
        f"worst seed is {'' if hydra.min() > mamba.max() else 'not '}ahead of Mamba's best. With "
        f"the seeds as the sample, the difference of {hydra.mean() - mamba.mean():z.3f} is "
        f"{'' if p_value <= ALPHA else 'not '}significant (Welch's p = {p_value:.2g}). The "
        "networks are ours, and the paper's may vary more or less between seeds."
    )


def ensembles(tables: Tables) -> Iterator[str]:
    paired = tables["paired"].query("metric == 'auroc'")
    for test in paired[paired.model == paired.other + "_ensemble"].itertuples():
        yield (
            f"{look(test.other).label}: the authors' ensemble changes its AUC by "
            f"{test.mean_difference:+.4f}, and raises it on {test.first_larger} of "
            f"{counted(test.tasks, 'task')}. That is {verdict_of(test)}."
        )


def overtaking(tables: Tables) -> Iterator[str]:
    done = tables["speed"].query("status == 'ok'")
    seconds = done.pivot(index="rows", columns="model", values="median_seconds")
    if "hydra_pfn" not in seconds:
        return
    largest = done[done.model == "hydra_pfn"].iloc[-1]
    yield (
        f"Hydra took {largest.rows:,} rows in {largest.median_seconds:.2g} s and "
        f"{largest.peak_mb:,.0f} MiB, on {largest.device}."
    )
    rivals = {
        BASELINE: "fused attention",
        f"{BASELINE}_full_attention": "the full attention matrix",
    }
    for rival in seconds.columns.intersection(list(rivals)):
        both = seconds[["hydra_pfn", rival]].dropna()
        stays_ahead = (both.hydra_pfn < both[rival])[::-1].cummin()
        if stays_ahead.any():
            first = stays_ahead[stays_ahead].index.min()
            yield f"Hydra is faster than {rivals[rival]} from {first:,} rows on."
        else:
            yield f"Hydra has not overtaken {rivals[rival]} at {both.index.max():,} rows."
