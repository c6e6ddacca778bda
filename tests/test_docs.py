import re
from pathlib import Path

import pytest
import yaml
from scipy import stats

import tabsym
from tabsym.studies.registry import STUDIES, load_settings, start_run
from tabsym.studies.rotation.statistics import SEPARATED
from tabsym.tables import load_table

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), flags=re.DOTALL)


def test_the_python_example_runs():
    (example,) = blocks("docs/models.md", "python")
    names = {}
    exec(example, names)
    assert len(names["rcp"].models_) == 16


def test_ten_lines_lead_from_a_model_to_an_audit_report(tmp_path, monkeypatch, capsys):
    example, assertion, comparing = blocks("docs/audit.md", "python")
    assert len(example.splitlines()) <= 10
    monkeypatch.chdir(tmp_path)
    exec(example + assertion + comparing, {})
    verdicts = re.compile(r"^(\w+) +(invariant|within_noise|sensitive) ", flags=re.MULTILINE)
    shown = verdicts.findall(blocks("docs/audit.md", "text")[0])
    assert len(shown) == 6
    assert verdicts.findall(capsys.readouterr().out) == shown
    assert "row_order" in (tmp_path / "audit.html").read_text()
    assert "naive Bayes" in (tmp_path / "comparison.html").read_text()


def test_a_sensitive_pipeline_is_located_and_repaired(capsys):
    exec("".join(blocks("docs/repair.md", "python")), {})
    note, *scores = capsys.readouterr().out.splitlines()
    assert "Canonical" in note
    assert [float(score) > 0.95 for score in scores] == [True, True]


def test_fifteen_lines_make_a_symmetry(capsys):
    (example,) = blocks("docs/symmetries.md", "python")
    assert len(example.splitlines()) <= 15
    exec(example, {})
    assert re.search(r"Shift +invariant", capsys.readouterr().out)


def test_the_readmes_audit_runs(capsys):
    exec(*blocks("README.md", "python"), {})
    assert re.search(r"rotation +sensitive", capsys.readouterr().out)


def test_the_example_of_a_variant_plans_its_jobs():
    _, example, _ = blocks("docs/your-own.md", "yaml")
    plan = start_run(load_settings(yaml.safe_load(example))).plan("rotation")
    assert {job.model for job in plan.evaluations} == {"xgboost", "xgboost_subsampled"}


def test_the_examples_of_a_users_table_model_and_backbone_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    own, _, backbone = map(yaml.safe_load, blocks("docs/your-own.md", "yaml"))
    Path("backbone.py").write_text(*blocks("docs/your-own.md", "python"))
    rows = "".join(f"{row % 7},{row % 5},{'yes' if row % 7 > 3 else 'no'}\n" for row in range(60))
    Path("churn.csv").write_text("age,calls,churned\n" + rows)
    short = {"trainer": {"steps": 2, "batch_size": 4, "select": "last"}, "held_out_batches": 1}
    narrow = {"tasks": "churn", "models": "forest,gru_pfn", "recipes": {"gru_pfn": short}}
    plan = start_run(load_settings(own, backbone, narrow)).plan("rotation")
    for job in plan.jobs.values():
        job.run()
    assert [len(load_table(job.output)[0]) for job in plan.evaluations] == [10, 10]


def test_the_map_of_outputs_names_every_figure_and_table():
    page = (ROOT / "docs/outputs.md").read_text()
    for name in STUDIES:
        rules = (ROOT / "rules" / f"{name}.smk").read_text()
        drawn = re.findall(rf'"({name}_\w+)"', rules)
        derived = re.findall(r'OUT / "tables/(\w+)\.parquet"', rules)
        assert drawn
        assert derived
        assert [output for output in drawn + derived if f"`{output}`" not in page] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_ten_lines_put_a_model_beside_the_reference(tmp_path, capsys):
    (example,) = blocks("docs/leaderboard.md", "yaml")
    assert len(example.splitlines()) <= 10
    whole = start_run(load_settings(yaml.safe_load(example), {"results": tmp_path}))
    jobs = [job for study in ("rotation", "sequence") for job in whole.plan(study).evaluations]
    assert [job.model for job in jobs] == ["mine"] * 39
    exec(*blocks("docs/leaderboard.md", "python"), {})
    assert "rank_pfn" in capsys.readouterr().out


def test_the_readmes_numbers_are_those_of_the_reference():
    tables, readme = tabsym.load_results(), " ".join((ROOT / "README.md").read_text().split())
    board = tables["leaderboard"].set_index("model")
    auc, on_nine = (board[name].map("{:.3f}".format) for name in ("auc", "rotation_auroc"))
    separation = tables["rotation_separation"].query("comparison == 'paper'")
    drops = tables["rotation_summary"].query("model == 'xgboost' and protocol == 'coupled'")
    lead, tuned = (
        tables[f"{study}_paired"]
        .set_index(["model", "metric", "other"])
        .loc["rank_pfn", "auroc", "xgboost_tuned"]
        for study in ("sequence", "rotation")
    )
    seeds = tables["rotation_seeds"].set_index("finding").loc[SEPARATED]
    full = tables["rotation_full_length"].set_index("comparison").loc["paper"]
    plain = tables["ensemble_architectures"].query("model == 'column_pfn'")
    plain = plain[plain.metric == "rotation_std"]
    packaged = tables["ensemble_tests"].query("arm == 'package' and value == 'rotation_std'")
    packaged = packaged.set_index("model").p_holm
    by_seed = tables["sequence_seed_summary"].groupby(["model", "pretraining_seed"]).auroc.mean()
    control = (
        tables["rotation_tests"].set_index("contrast").loc["column_pfn, rotation vs resampling"]
    )
    gap_on_30, gap_on_nine = (
        tables[f"{study}_paired"]
        .set_index(["model", "metric", "other"])
        .p_holm["gram_pfn", "auroc", "rank_pfn"]
        for study in ("sequence", "rotation")
    )
    hydra, mamba = by_seed.hydra_pfn, by_seed.mamba_pfn
    verdicts = tables["claims"].verdict.value_counts()
    tested = verdicts.reproduced + verdicts.same_direction + verdicts.differs
    sentences = [
        f"on {separation.separated.sum()} of {len(separation)} tasks",
        f"median factor of {separation.factor.median():.1f}, which is not significant",
        f"(Holm p = {tables['rotation_tests'].p_holm[0]:.2f})",
        "our factor is {:.1f}, {:.1f} and {:.1f}, significant in none".format(*seeds.value),
        f"one seed gives {full.separated} of {full.tasks} and {full.factor:.1f}, not significant",
        f"not significant either (Holm p = {full.p_holm:.2f})",
        f"resampling the context on {control.first_larger} of {control.tasks} tasks",
        f"which is not significant (Holm p = {control.p_holm:.2f})",
        f"on the nine (Holm p = {gap_on_nine:.3f}) and not on the 30 ({gap_on_30:.2f})",
        *(f"than ColumnPFN on {lower} of 9 tasks" for lower in plain.first_larger),
        f"(Holm p = {packaged.tabpfn_v2_small:.2f} and {packaged.tabicl_small:.2f})",
        f"loses up to {drops.auroc_drop.max():.2f} AUROC",
        f"{auc.transformer_pfn} for the Transformer, {auc.hydra_pfn} for Hydra",
        f"{auc.mamba_pfn} for Mamba",
        f"lead of {hydra.mean() - mamba.mean():.3f} is larger",
        f"which is at most {max(model.max() - model.min() for model in (hydra, mamba)):.3f}",
        f"Welch's p = {stats.ttest_ind(hydra, mamba, equal_var=False).pvalue:.4f}",
        f"causal half reaches {auc.mamba2_pfn}",
        f"scores {auc.gram_pfn} on those sets and {on_nine.gram_pfn} on the nine",
        f"scores {auc.rank_pfn} and {on_nine.rank_pfn}",
        f"tuned XGBoost on {lead.first_larger} of the {lead.tasks} sets",
        f"On the nine its lead is {tuned.mean_difference:.3f}, which is not significant",
        f"test {tested} of the papers' [{verdicts.sum()} claims]",
        f"{verdicts.reproduced} are reproduced, {verdicts.same_direction} have",
        f"and {verdicts.differs} differ",
    ]
    assert [sentence for sentence in sentences if sentence not in readme] == []
    assert lead.p_holm < 0.001 < 0.05 < min(tuned.p_holm, full.p_holm, *seeds.p, *plain.p_holm)
