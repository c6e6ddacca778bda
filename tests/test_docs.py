import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

import tabsym
from tabsym.evaluation.scoring import score_files
from tabsym.reporting.ledger import SUBJECTS
from tabsym.studies.registry import load_settings, start_run
from tabsym.tables import load_table
from workflow import run

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), flags=re.DOTALL)


def test_the_python_example_runs():
    (example,) = blocks("docs/models.md", "python")
    names = {}
    exec(example, names)
    assert len(names["rcp"].models_) == 16


def test_the_audits_examples_run_and_give_the_verdicts_shown(tmp_path, monkeypatch, capsys):
    examples, names = blocks("docs/audit.md", "python"), {}
    assert len(examples[0].splitlines()) <= 10
    monkeypatch.chdir(tmp_path)
    exec("".join(examples), names)
    verdicts = re.compile(r"^(\w+) +(invariant|within_noise|sensitive) ", flags=re.MULTILINE)
    shown = verdicts.findall(blocks("docs/audit.md", "text")[0])
    assert len(shown) == 3
    assert verdicts.findall(capsys.readouterr().out) == [*shown, ("Shift", "invariant")]
    assert "row_order" in (tmp_path / "audit.html").read_text()
    assert "naive Bayes" in (tmp_path / "comparison.html").read_text()
    assert names["result"].remedies.recommended.any()


def test_the_readmes_audit_runs(capsys):
    exec(*blocks("README.md", "python"), {})
    assert re.search(r"rotation +sensitive", capsys.readouterr().out)


def test_the_example_of_a_variant_plans_its_jobs():
    example = blocks("docs/your-own.md", "yaml")[2]
    plan = start_run(load_settings(yaml.safe_load(example))).plan("rotation")
    assert {job.model for job in plan.measurements} == {"xgboost", "xgboost_subsampled"}


def test_the_examples_of_a_users_table_model_backbone_prior_and_network_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    _, own, _, backbone, whole = map(yaml.safe_load, blocks("docs/your-own.md", "yaml"))
    for name, code in zip(("backbone", "mine"), blocks("docs/your-own.md", "python"), strict=True):
        Path(f"{name}.py").write_text(code)
    rows = "".join(f"{row % 7},{row % 5},{'yes' if row % 7 > 3 else 'no'}\n" for row in range(60))
    Path("churn.csv").write_text("age,calls,churned\n" + rows)
    short = {"trainer": {"steps": 2, "batch_size": 4, "select": "last"}, "held_out_batches": 1}
    narrow = {
        "tasks": "churn",
        "models": "forest,kernel_pfn,mine",
        "recipes": {"kernel_pfn": short, "mine": short},
    }
    plan = start_run(load_settings(own, backbone, whole, narrow)).plan("rotation")
    for job in plan.jobs.values():
        job.run()
    assert [len(load_table(job.output)[0]) for job in plan.measurements] == [10, 10, 10]


def test_the_backbones_start_predicts_before_any_training(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("backbone.py").write_text(blocks("docs/your-own.md", "python")[0])
    example = yaml.safe_load(blocks("docs/your-own.md", "yaml")[3])
    narrow = {"models": "kernel_pfn_untrained", "tasks": "breast_cancer"}
    plan = start_run(load_settings(example, narrow)).plan("rotation")
    for job in plan.jobs.values():
        job.run()
    assert score_files([plan.measurements[0].output]).auroc.min() > 0.9


def test_the_example_that_imports_the_workflow(tmp_path):
    (tmp_path / "Snakefile").write_text(*blocks("docs/running.md", "snakemake"))
    command = blocks("docs/running.md", "sh")[-1].split()
    run(tmp_path, sys.executable, "-m", *command, "tasks=breast_cancer")
    found = pd.read_csv(tmp_path / "calibration.csv", index_col="model").error

    expected = []
    for cell in tabsym.load_predictions(tmp_path / "results/quick", "sequence").itertuples():
        queries = pd.DataFrame({"sure": cell.probabilities.max(1)})
        queries["right"] = cell.probabilities.argmax(1) == cell.labels
        bins = queries.groupby(np.ceil(10 * queries.sure))
        gaps = (bins.sure.mean() - bins.right.mean()).abs()
        expected.append((cell.model, np.average(gaps, weights=bins.size())))
    means = pd.DataFrame(expected).groupby(0)[1].mean()
    assert found.to_dict() == pytest.approx(means.to_dict(), abs=1e-6)
    assert list(found.index) == ["logistic", "xgboost"]


def test_the_map_of_outputs_names_every_figure_and_table():
    page, names = (ROOT / "docs/outputs.md").read_text(), []
    for rules in map(Path.read_text, ROOT.glob("rules/*.smk")):
        names += re.findall(r'"(\w+)": (?:shown_by|summed_up)\(', rules)
        for listed in re.findall(r'writes\(\s*("[^)]*)\)', rules):
            study, *own = re.findall(r'"(\w+)"', listed)
            names += [f"{study}_{name}" for name in own]
    assert len(names) > 80
    assert [name for name in names if not re.search(rf"`{name}(\.tex)?`", page)] == []


def test_the_manual_stays_short():
    manual = [page for page in PAGES if page.name != "CHANGELOG.md"]
    assert len(manual) <= 12
    assert sum(len(page.read_text().split()) for page in manual) <= 15_000


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings]


def test_ten_lines_put_a_model_beside_the_reference(tmp_path, capsys):
    example = blocks("docs/your-own.md", "yaml")[0]
    assert len(example.splitlines()) <= 10
    whole = start_run(load_settings(yaml.safe_load(example), {"results": tmp_path}))
    jobs = [job for study in ("rotation", "sequence") for job in whole.plan(study).measurements]
    assert [job.model for job in jobs] == ["mine"] * 39
    exec(*blocks("docs/outputs.md", "python"), {})
    assert "rank_pfn" in capsys.readouterr().out


def rows_under(heading):
    """The cells of the first table after a heading of the results page."""
    section = (ROOT / "docs/results.md").read_text().split(f"## {heading}\n")[1]
    table = re.search(r"^\|---.*\n((?:\|.*\n)+)", section, flags=re.MULTILINE)[1]
    lines = table.replace("\N{MINUS SIGN}", "-").splitlines()
    return [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines]


def test_the_effects_on_the_results_page_are_those_of_the_reference():
    effects = tabsym.load_results()["effects"]
    effects = effects[~effects["sample"].str.contains(r"0\.\dM")]  # the smaller sizes
    for row, effect in zip(rows_under("Headline effects"), effects.itertuples(), strict=True):
        shown = [float(number) for number in (row[2], *row[3].split(" to "), row[5] or "nan")]
        stored = [effect.effect, effect.effect_low, effect.effect_high, effect.published]
        rounding = 0.005 if effect.scale == "ratio" else 0.0005
        assert shown == pytest.approx(stored, abs=rounding, nan_ok=True)
        assert (row[4] == "Yes") == effect.excludes_no_effect


def test_the_scores_and_verdicts_on_the_results_page_are_those_of_the_reference():
    tables = tabsym.load_results()
    auc = tables["sequence_means"].query("metric == 'auroc'").set_index("model")["mean"]
    for model, *scores in rows_under("State-space models"):
        base = re.sub(r"^(hydra|mamba2?)_pfn", r"\g<0>_joint", model)
        ends = "", "_ensemble", "_untrained", "_causal", "_small"
        assert scores[:5] == [f"{auc[base + end]:.3f}" if base + end in auc else "" for end in ends]
    claims = tables["claims"]
    counts = pd.crosstab(claims.verdict, claims.subject)[list(SUBJECTS)]
    shown = {verdict: list(map(int, row)) for verdict, *row in rows_under("The papers' claims")}
    assert shown == counts.T.to_dict("list")


def test_the_readmes_decimals_are_those_of_the_reference():
    tables = tabsym.load_results()
    effects = tables["effects"][["effect", "effect_low", "effect_high", "published"]]
    stored = [*effects.abs().stack(), *tables["leaderboard"].auc]
    stored += tables["sequence_means"].published_mean.tolist()
    findings = (ROOT / "README.md").read_text().split("## Findings")[1].split("## Limits")[0]
    shown = set(re.findall(r"\d+\.\d+", findings))
    assert shown
    assert shown <= {f"{value:.{digits}f}" for value in stored for digits in (1, 3)}


def test_the_readmes_counts_of_claims_are_those_of_the_reference():
    verdicts = tabsym.load_results()["claims"].query("subject == 'real tables'").verdict
    tested = [(verdicts == name).sum() for name in ("reproduced", "same_direction", "differs")]
    sentence = re.search(r"Of the papers' .*", (ROOT / "README.md").read_text())[0]
    assert list(map(int, re.findall(r"\d+", sentence))) == [len(verdicts), sum(tested), *tested]
