import re

import pandas as pd
import pytest
from matplotlib.image import imread
from matplotlib.text import Text
from scipy import stats

from analysis import derived, models_table, styled, with_models
from tabsym.errors import TabsymError
from tabsym.reporting.paired import paired_table
from tabsym.reporting.plots import panels
from tabsym.reporting.saving import save_figure
from tabsym.reporting.style import USUAL, look, paper_style
from tabsym.reporting.typeset import TypesetTable
from tabsym.studies.registry import load_settings
from tabsym.studies.rotation import figures as rotation_figures
from tabsym.studies.rotation import statistics as rotation
from tabsym.studies.rotation.presentation import medians_table, std_table
from tabsym.studies.sequence import presentation as sequence_typeset
from tabsym.studies.sequence.figures import ranks
from tabsym.studies.sequence.study import TIMING_COLUMNS
from tabsym.wording import decimals

NARROW = USUAL.model_copy(update={"width": 3.3, "stamp": False})


@pytest.fixture
def table():
    index = pd.Index(["house_16H", r"50% & $\x{"], name="task")
    shown = pd.DataFrame({"A\nB": ["0.9±.1", "0.8"]}, index)
    marks = pd.DataFrame({"A\nB": ["best", "not_worse"]}, index)
    return TypesetTable("A #caption.", shown.reset_index(), shown, marks)


def test_latex_keeps_text_as_text(table):
    lines = table.latex("my_preset").splitlines()
    assert r"\caption{A \#caption. Preset: my\_preset.}" in lines
    assert r"task & \shortstack[r]{A\\B} \\" in lines
    assert r"house\_16H & \textbf{0.9$\pm$.1} \\" in lines
    assert r"50\% \& \$\textbackslash{}x\{ & \underline{0.8} \\" in lines


@pytest.mark.parametrize(
    ("letters", "figures", "environment", "is_scaled"),
    [
        (40, NARROW, "table", False),
        (70, NARROW, "table", True),
        (70, USUAL, "table*", False),
        (100, NARROW, "table*", False),
        (150, USUAL, "table*", True),
    ],
)
def test_latex_fits_the_column_or_the_page(letters, figures, environment, is_scaled):
    shown = pd.DataFrame({"x": ["0" * letters]})
    with paper_style(figures):
        latex = TypesetTable("Caption.", shown, shown).latex("quick")
    assert rf"\begin{{{environment}}}" in latex
    assert ("resizebox" in latex) == ("graphicx" in latex) == is_scaled


def test_latex_has_a_label_and_keeps_only_marked_mathematics():
    shown = pd.DataFrame({"x": ["1"]}, pd.Index([r"[a] $b_1$ \(c_1\)"]))
    table = TypesetTable("Caption.", shown, shown)
    with paper_style(NARROW):
        lines = table.latex("quick", "mine").splitlines()
    assert {r"\begin{table}", r"\caption{Caption.}", r"\label{tab:mine}"} <= set(lines)
    assert r"{[}a] \$b\_1\$ $c_1$ & 1 \\" in lines
    with pytest.raises(TabsymError, match=r"figures.labels.mlp(.|\n)*nosuch"):
        load_settings({"figures": {"labels": {"mlp": r"\(\nosuch\)"}}})


@pytest.mark.parametrize("stamp", [True, False])
def test_a_figure_is_exactly_as_wide_as_asked_and_nothing_is_cut(tmp_path, stamp):
    with paper_style(NARROW.model_copy(update={"stamp": stamp})):
        figure, (axes,) = panels(1, 2)
        axes.set(title="a title that is far too long for one column " * 2)
        axes.set_yticks([0], [r"costs $5 or $6, \(\alpha\)"])
        save_figure(figure, [tmp_path / "f.png", tmp_path / "f.pdf"], "quick")
    assert imread(tmp_path / "f.png").shape[1] == 3.3 * 200
    assert re.search(rb"/MediaBox \[ 0 0 237.6\d* ", (tmp_path / "f.pdf").read_bytes())
    assert figure.get_tightbbox().width <= 3.31
    texts = [text for text in figure.findobj(Text) if text.get_text()]
    assert min(text.get_fontsize() for text in texts) >= 6
    assert any("preset quick" in text.get_text() for text in texts) == stamp
    assert axes.get_yticklabels()[0].get_text() == r"costs \$5 or \$6, $\alpha$"


def sequence_tables(aucs):
    """`aucs` has each model's AUC on the tasks that it took."""
    rows = [
        {"task": f"t{task}", "model": model, "split": split, "auroc": auc + split / 1000}
        for model, of_tasks in aucs.items()
        for task, auc in enumerate(of_tasks)
        for split in range(8)
    ]
    same = {"protocol": "single_pass", "symmetry": "row_order", "draw": 0, "seed": 0, "members": 1}
    scores = pd.DataFrame(rows).assign(accuracy=0.5, **same)
    timings = pd.DataFrame(columns=TIMING_COLUMNS).astype({"seconds": float})
    return derived("sequence", scores=scores.assign(kl=0.0), timings=timings)


def test_tables_compare_on_shared_tasks_and_the_best_of_all_is_bold():
    tables = sequence_tables({"hydra_pfn": [0.7, 0.8, 0.1], "mine": [0.9, 0.85]})
    means = sequence_typeset.means_table(tables)
    assert "the 2 tasks" in means.caption
    assert means.values.query("metric == 'auroc'")["mean"].tolist() == pytest.approx(
        [0.7535, 0.8785]
    )
    by_task = sequence_typeset.auroc_table(tables)
    assert by_task.marks["mine\nmeasured"].iloc[[0, 1, -1]].tolist() == ["best"] * 3
    assert by_task.shown.index[-1] == "mean of 2 shared"


def test_a_paired_interval_is_that_of_the_t_test():
    ours, theirs = [0.9, 0.85, 0.7, 0.75], [0.7, 0.8, 0.72, 0.7]
    with styled(tables := sequence_tables({"xgboost": theirs, "mine": ours})):
        table = paired_table(tables)
    row = table.values.query("metric == 'auroc'").iloc[0]
    interval = stats.ttest_rel(ours, theirs).confidence_interval()
    assert (row.mean_difference_low, row.mean_difference_high) == pytest.approx(interval)
    assert table.shown.iloc[-1].tolist()[:3] == ["AUROC", "+0.0700±.1476", "3/4"]


def test_a_paired_table_gives_the_pretraining_of_both_sides():
    tables = sequence_tables({"rank_pfn": [0.7, 0.8], "mine": [0.9, 0.85]})
    tables["models"] = tables["models"].assign(parameters=[19_248, 500_000], steps=[1500, 300])
    with styled(tables):
        table, means = paired_table(tables), sequence_typeset.means_table(tables)
    assert set(table.shown["Params/\nsteps"]) == {"19k/1.5k"}
    assert table.caption.endswith("and 300 to 1.5k steps. mine has 0.5M/300.")
    assert means.shown["Params/\nsteps"].tolist() == ["19k/1.5k", "0.5M/300"]
    assert "unequal: 19k to 0.5M parameters" in means.caption


def test_a_control_has_a_label_of_its_own():
    names = ["column_pfn", "column_pfn_start", "scalar_pfn", "scalar_pfn_start", "hydra_pfn_small"]
    names += ["hydra_pfn_lookup_label", "hydra_pfn_scalar_label"]
    with styled({"models": models_table(names)}):
        assert len({look(name).label for name in names}) == len(names)


def test_only_a_model_that_was_asked_for_is_shown_as_not_run():
    scores = pd.DataFrame({"draw": range(3), "auroc": [0.9, 0.8, 0.7], "mean_change": 0.1}).assign(
        task="pol", model="mine", protocol="coupled", seed=0, members=1
    )
    tables = rotation.controls(with_models(scores=scores))
    tables["models"] = models_table(["mine", "tabpfn_v2"])
    assert std_table(tables).shown.loc["pol"].to_dict() == {
        "TabPFN v2": "not_run",
        "mine": "0.0707",
    }
    assert list(medians_table(tables).shown.index) == ["TabPFN v2", "mine"]


def test_there_may_be_nothing_to_show():
    assert paired_table(sequence_tables({"xgboost": [0.7], "logistic": [0.8]})) is None
    assert ranks(sequence_tables({"xgboost": [0.7]})) is None


def test_numbers_have_no_negative_zero():
    assert [decimals(-1e-9), decimals(float("nan"))] == ["0.0000", "\N{EN DASH}"]


def test_no_two_models_that_a_study_shows_together_look_alike():
    settings = load_settings({"preset": "standard"})
    for study in (settings.rotation, settings.sequence, settings.length, settings.audit):
        with styled({"models": models_table(study.models)}):
            looks = [look(model) for model in study.models]
        assert len({one[1:] for one in looks}) == len({one.label for one in looks}) == len(looks)
        assert not any("_" in one.label for one in looks)


def test_measured_and_published_values_stand_on_the_same_logarithmic_axis():
    scores = pd.DataFrame({"draw": range(3), "auroc": [0.9, 0.8, 0.7], "mean_change": 0.1}).assign(
        task="pol", model="mlp", protocol="coupled", seed=0, members=1
    )
    measured, published = rotation_figures.std(derived("rotation", scores=scores)).axes
    assert (measured.get_xscale(), published.get_xscale()) == ("log", "log")
    assert measured.get_xlim() == published.get_xlim()
    assert published.lines[0].get_xdata().tolist() == [0.0001]
