"""The sentences that open the report: each headline finding with its caveat, and the limits."""

from collections.abc import Iterator

import pandas as pd

from tabsym.reporting.style import in_millions, label_of
from tabsym.studies import published
from tabsym.studies.scale.presentation import large_spreads
from tabsym.studies.sequence.statistics import HYDRA, IN_THE_PAPER, papers_models
from tabsym.tables import Tables
from tabsym.wording import counted


def conclusions(tables: Tables) -> Tables:
    rows = [("finding", sentence) for sentence in tables["effects"].conclusion if sentence]
    rows += [("control", sentence) for sentence in large_spreads(tables["spread_and_skill"])]
    rows += [("limit", sentence) for sentence in _limits(tables)]
    return {"conclusions": pd.DataFrame(rows, columns=["kind", "sentence"])}


def has_papers_tasks(study: str, tables: Tables) -> bool:
    datasets = tables.get(f"{study}_datasets")
    return datasets is not None and published.tasks(study) <= set(datasets.task)


def _limits(tables: Tables) -> Iterator[str]:
    for study in ("rotation", "sequence"):
        if f"{study}_datasets" in tables and not has_papers_tasks(study, tables):
            yield (
                f"The {study} study lacks some of its paper's tables, so it neither confirms nor "
                "refutes that paper."
            )
    if "rotation_datasets" in tables:
        yield (
            "The rotation paper's code is not public. A difference from it may come from our "
            "networks, our prior or our scaling, and does not show that the paper is wrong."
        )
    if "sequence_datasets" in tables:
        yield from _of_the_sequence_networks(tables)
    if has_papers_tasks("sequence", tables):
        yield from _seen_in_development(tables["sequence_models"])
    if "length_gains" in tables:
        yield from _of_long_contexts(tables["length_gains"], tables["length_models"])
    absent = {model for name in tables if name.endswith("not_run") for model in tables[name].model}
    if absent := absent & {"tabpfn_v2", "tabicl"}:
        names = " and ".join(label_of(model) for model in sorted(absent))
        yield f"{names}: the released weights are not_run, and no other model stands in for them."


def _of_the_sequence_networks(tables: Tables) -> Iterator[str]:
    models = tables["sequence_models"]
    judged = models[models.first_seed.isin(papers_models(models.model).values())]
    recipes = tables["sequence_recipes"].query("recipe in @judged.recipe")
    if recipes.empty:
        return
    theirs = published.sequence_pretraining()
    seeds = judged.groupby("first_seed").size().min()
    yield (
        f"The Transformer, Mamba and Hydra have {counted(seeds, 'pretraining seed')} and up to "
        f"{in_millions(recipes.parameters.max())} parameters. The state-space paper's have "
        f"{in_millions(theirs.parameters.min())} to {in_millions(theirs.parameters.max())}."
    )
    if recipes.start.eq("in_context").any():
        yield (
            "We add to that paper's recipe: the optimiser Muon, a hand-made start, and step sizes "
            "that follow the context's length. The comparison of the mixers holds under these."
        )
    if recipes.device.str.contains("H100").any():
        yield "Ours were pretrained on an H100 and the paper's on an A40, so times do not compare."


def _seen_in_development(models: pd.DataFrame) -> Iterator[str]:
    if (models.base.isin(IN_THE_PAPER) & models["size"].isin(["main", "causal"])).any():
        yield (
            "Their prior was designed after we had seen our gaps to the paper on these 30 tables. "
            "So the tables are no untouched test of it."
        )
    if seen := [label_of(m) for m in ("gram_pfn", "rank_pfn") if m in set(models.model)]:
        yield (
            f"Prototypes of {' and '.join(seen)} had been scored on the papers' tables. Their "
            "places on the leaderboard may be too high."
        )


def _of_long_contexts(gains: pd.DataFrame, models: pd.DataFrame) -> Iterator[str]:
    hydra = papers_models(models.model)[HYDRA]
    by_model = gains.pivot(index="task", columns="model", values="gain")
    if {hydra, "xgboost"} <= set(by_model) and len(both := by_model[[hydra, "xgboost"]].dropna()):
        ours, trees = both.mean()
        verdict = (
            ": it reads a long context, and makes little use of it" if ours < trees / 2 else ""
        )
        yield (
            f"Beyond about 1,000 rows, {label_of(hydra)} gains {ours:z.3f} AUROC on average over "
            f"{counted(len(both), 'table')}, where XGBoost gains {trees:z.3f}{verdict}."
        )
