"""The state-space paper's claims."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial

import pandas as pd

from tabsym.models.names import SIZES, Name, with_full_attention
from tabsym.reporting import ledger
from tabsym.reporting.ledger import EFFECT, IN_WORDS, Claim, Evidence, Rule, below, within
from tabsym.statistics import ALPHA, in_place, wilcoxon_p
from tabsym.studies import published
from tabsym.studies.sequence import statistics
from tabsym.studies.sequence.statistics import as_published, means_by_task, papers_models
from tabsym.tables import Tables

PAPER_MODELS = BASELINE, MAMBA, HYDRA = list(map(as_published, statistics.IN_THE_PAPER))
PAPER = published.sequence_scores().replace({"model": papers_models(PAPER_MODELS)})
FULL_ATTENTION = with_full_attention(BASELINE)
TIMED = ("hydra_pfn", "mamba_pfn", BASELINE)  # recipes
# Below this, fixed costs hide how the time grows.
LEAST_TIMED_ROWS = 2**12
PAPER_PARAMETERS = 25_000_000  # its smallest network, the Transformer of Table 2


def at_the_largest_size(tables: Tables) -> Tables:
    """A folder without the main networks is judged on the largest that it has."""
    if "sequence_summary" not in tables:
        return {}
    judged = papers_models(tables["sequence_summary"].model.unique())
    names = {name: as_published(base) for base, name in judged.items() if name not in PAPER_MODELS}
    scored = "sequence_summary", "sequence_rcp", "sequence_rcp_tasks", "sequence_models"
    swapped = {table: in_place(tables[table], names) for table in scored}

    speed = tables["sequence_speed"]
    size = next((s for s in SIZES if str(Name("hydra_pfn", size=s)) in set(speed.model)), "")
    recipes = {str(Name(recipe, size=size)): recipe for recipe in TIMED if size}
    timed = in_place(tables["sequence_recipes"], recipes, "recipe")
    recipes |= {with_full_attention(old): with_full_attention(new) for old, new in recipes.items()}
    return swapped | {"sequence_speed": in_place(speed, recipes), "sequence_recipes": timed}


def _scale(table: str, column: str, names: Iterable[str]) -> ledger.Condition:
    def condition(evidence: Evidence) -> tuple[bool, str]:
        rows = evidence.tables[table]
        largest = rows.parameters[rows[column].isin(names)].max()
        if pd.isna(largest) or largest >= PAPER_PARAMETERS:
            return True, ""
        note = f"The networks have at most {largest:,} parameters, the paper's 25 million or more."
        return True, note

    return condition


ON_THE_TEST_SETS = (
    ledger.on_tasks("sequence", published.tasks("sequence")),
    ledger.repeated("sequence", "split", 16),
    _scale("sequence_models", "model", PAPER_MODELS),
)


def claims() -> Iterator[Claim]:
    yield from _scores()
    yield from _permutations()
    yield from (claim._replace(subject=ledger.SPEED) for claim in _timings())


def _scores() -> Iterator[Claim]:
    for metric in ("auroc", "accuracy"):
        for model in PAPER_MODELS:
            mean = partial(_mean_of, model)
            yield _of_table_4("Table 4", f"{model}: mean {metric}", metric, mean, within(0.01))
        text = f"Mamba's {metric} varies more around the Transformer's than Hydra's: ratio of stds"
        yield _of_table_4("Figure 3", text, metric, _ratio_of_spreads, ledger.RATIO)
    for text, metric, statistic in (
        ("Hydra's lead over Mamba in accuracy", "accuracy", partial(_lead, HYDRA, MAMBA)),
        ("the Transformer's lead over Hydra in AUC", "auroc", partial(_lead, BASELINE, HYDRA)),
        ("sets on which Hydra has the best AUC", "auroc", partial(_wins, HYDRA)),
    ):
        yield _of_table_4("Section 4.2", text, metric, statistic, EFFECT)


def _of_table_4(
    source: str, text: str, metric: str, statistic: Callable[[pd.DataFrame], float], rule: Rule
) -> Claim:
    """Take the same statistic of the paper's means by task and model, and of ours."""

    def measure(evidence: Evidence) -> float:
        summary = evidence.with_models("sequence_summary", PAPER_MODELS)
        return statistic(means_by_task(summary, metric)[PAPER_MODELS])

    theirs = statistic(means_by_task(PAPER, metric, "published_mean"))
    return Claim(source, text, theirs, measure, rule, ON_THE_TEST_SETS)


def _mean_of(model: str, means: pd.DataFrame) -> float:
    return float(means[model].mean())


def _ratio_of_spreads(means: pd.DataFrame) -> float:
    spreads = means.sub(means[BASELINE], axis=0).std()
    return float(spreads[MAMBA] / max(spreads[HYDRA], 1e-12))


def _lead(first: str, second: str, means: pd.DataFrame) -> float:
    return float((means[first] - means[second]).mean())


def _wins(model: str, means: pd.DataFrame) -> float:
    return float((means[model] > means.drop(columns=model).max(axis=1)).sum())


def _permutations() -> Iterator[Claim]:
    def ends(evidence: Evidence, model: str) -> tuple[pd.Series, pd.Series]:
        curve = evidence.rows("sequence_rcp", model=model).sort_values("members")
        return curve.iloc[0], curve.iloc[-1]

    def divergence_left(model: str, evidence: Evidence) -> float:
        fewest, most = ends(evidence, model)
        return float(most.kl / fewest.kl)

    def gain(model: str, value: str, evidence: Evidence) -> float:
        """Measure it in half-widths of the interval over splits, as Figure 4 draws it. Two such
        intervals overlap up to 2."""
        fewest, most = ends(evidence, model)
        half_width = (fewest[f"{value}_high"] - fewest[f"{value}_low"]) / 2
        return float((most[value] - fewest[value]) / max(half_width, 1e-12))

    def by_task(evidence: Evidence, model: str, value: str) -> pd.DataFrame:
        rows = evidence.rows("sequence_rcp_tasks", model=model)
        return rows.pivot(index="task", columns="members", values=value)

    def paired(model: str, value: str, evidence: Evidence) -> tuple[bool, str]:
        scores = by_task(evidence, model, value)
        p_value = wilcoxon_p(scores.iloc[:, -1] - scores.iloc[:, 0], "greater")
        return True, f"A paired test over sets, which the paper lacks, has p = {p_value:.2g}."

    reason = "An average of independent draws must vary less."
    for model in (MAMBA, HYDRA):
        text = f"{model}: RCP lowers the KL divergence: share left"
        left = partial(divergence_left, model)
        claim = Claim("Figure 4", text, IN_WORDS, left, below(1), ON_THE_TEST_SETS)
        yield claim._replace(if_it_holds="by_construction", reason=reason)
        for text, value, rule in (
            ("RCP raises accuracy a little", "accuracy", ledger.between(0, 2)),
            ("RCP does not raise AUC significantly", "auroc", below(2)),
        ):
            conditions = (*ON_THE_TEST_SETS, partial(paired, model, value))
            named, measure = f"{model}: {text}: gain in half-widths", partial(gain, model, value)
            yield Claim("Figure 4", named, IN_WORDS, measure, rule, conditions)

    def mamba_above_hydra(evidence: Evidence) -> float:
        mamba, hydra = (by_task(evidence, m, "kl").iloc[:, 0] for m in (MAMBA, HYDRA))
        return wilcoxon_p((mamba - hydra).dropna(), "greater")

    text = "Hydra depends less on row order than Mamba: one-sided p over sets"
    yield Claim("Abstract", text, IN_WORDS, mamba_above_hydra, below(ALPHA), ON_THE_TEST_SETS)


def _timings() -> Iterator[Claim]:
    def finished(evidence: Evidence, model: str) -> pd.DataFrame:
        return evidence.rows("sequence_speed", model=model, status="ok").set_index("rows")

    def growth(model: str, evidence: Evidence) -> float:
        return float(finished(evidence, model).growth.tail(3).median())

    def most_rows(model: str, evidence: Evidence) -> float:
        return float(finished(evidence, model).index.max())

    def mamba_over_hydra(evidence: Evidence) -> float:
        mamba, hydra = (finished(evidence, m).median_seconds for m in ("mamba_pfn", "hydra_pfn"))
        return float((mamba / hydra).dropna().iloc[-1])

    def is_long(evidence: Evidence) -> tuple[bool, str]:
        timed = evidence.rows("sequence_speed", status="ok")
        note = f"Timed up to {timed.rows.max():,} rows on {timed.device.iloc[0].split()[0]}."
        return timed.rows.max() >= LEAST_TIMED_ROWS, note

    attention, hydra = (partial(growth, model) for model in (FULL_ATTENTION, "hydra_pfn"))
    timed = is_long, _scale("sequence_recipes", "recipe", TIMED)
    reason = "It follows from counting the operations."
    for text, value, measure, rule in (
        ("attention's time is quadratic: growth per doubling", 4, attention, within(1)),
        ("Hydra's time is linear: growth per doubling", 2, hydra, within(0.5)),
    ):
        yield Claim("Figure 2", text, value, measure, rule, timed, "by_construction", reason)
    text = "Mamba's time is similar to Hydra's: ratio"
    yield Claim("Figure 2", text, 1, mamba_over_hydra, ledger.within_factor(2), timed)

    def ran_out_of_memory(model: str, evidence: Evidence) -> tuple[bool, str]:
        sizes = evidence.rows("sequence_speed", model=model)
        is_the_same = "H100" in sizes.device.iloc[0] and "out_of_memory" in set(sizes.status)
        return is_the_same, "The paper's limit is the memory of an H100."

    for text, value, model in (
        ("most rows with the full attention matrix", 2**15, FULL_ATTENTION),
        ("most rows with Hydra", 2**17, "hydra_pfn"),
    ):
        limit = partial(ran_out_of_memory, model), timed[1]
        yield Claim("Figure 2", text, value, partial(most_rows, model), ledger.EQUAL, limit)

    def forgetting(_: Evidence) -> float:
        raise ledger.NotRunError("No study trains the state-space models with TabPFN's batches.")

    text = "TabPFN's batch size and epoch length make Mamba and Hydra forget"
    yield Claim("Appendix A.4", text, IN_WORDS, forgetting, ledger.EQUAL)
