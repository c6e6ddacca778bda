import json

import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.naive_bayes import GaussianNB

import tabsym
from audited import Centroids
from tabsym.cli.main import main
from tabsym.tables import load_table
from tiny import blobs

ODD = r"<b>50% & $\x_1{"
TABLES = {"two": blobs(rows=60), "three_classes": blobs(rows=60, classes=3)}
MODELS = {ODD: GaussianNB(), "broken": GaussianNB(var_smoothing="much"), "centroids": Centroids()}
TWO = ["rotation", "row_order"]


@pytest.fixture(scope="module")
def comparison():
    return tabsym.compare(MODELS, TABLES, symmetries=TWO, draws=5)


def test_it_has_a_row_for_each_model_table_and_symmetry_though_one_model_fails(comparison):
    summary = comparison.summary.set_index(["model", "table"]).sort_index()
    assert len(summary) == 3 * 2 * 2
    alone = tabsym.audit(GaussianNB(), *TABLES["two"], symmetries=TWO, draws=5).summary
    pd.testing.assert_frame_equal(summary.loc[ODD, "two"].reset_index(drop=True), alone)
    assert set(summary.loc["broken"].verdict) == {"error"}
    assert summary.loc["broken"].note.str.contains("var_smoothing").all()


def test_names_stay_text_in_latex_the_figure_and_the_page(comparison, tmp_path):
    lines = comparison.to_latex().splitlines()
    assert r"centroids & three\_classes & 0 & 0 \\" in lines
    escaped = r"\textless{}b\textgreater{}50\% \& \$\textbackslash{}x\_1\{ & two & \textbf{0."
    assert any(line.startswith(escaped) for line in lines)

    figure = comparison.plot()
    figure.draw_without_rendering()
    assert figure.axes[0].get_yticklabels()[0].get_text() == f"{ODD} on two"
    assert len(figure.axes[0].patches) == 12

    comparison.save(tmp_path / "page.html")
    for page in ((tmp_path / "page.html").read_text(), comparison._repr_html_()):
        assert ("&lt;b&gt;50%" in page, "<b>" in page) == (True, False)


def test_classifiers_and_regressors_keep_their_own_columns(tmp_path):
    mixed = tabsym.compare({"c": Centroids(), "r": Ridge()}, {"t": TABLES["two"]}, "all", draws=6)
    mixed.save(tmp_path / "all.parquet")
    rows = load_table(tmp_path / "all.parquet")[0].query("symmetry == 'row_order'")
    assert rows[["auroc", "r2"]].isna().values.tolist() == [[False, True], [True, False]]
    assert "target scale" in mixed.to_latex()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([Centroids()], TABLES), "models must be a dict"),
        ((MODELS, {"t": TABLES["two"][0]}), r"pair \(X, y\)"),
        ((MODELS, TABLES, "rotate"), "Did you mean 'rotation'"),
    ],
)
def test_a_mistake_in_the_call_is_raised(arguments, message):
    with pytest.raises(tabsym.TabsymError, match=message):
        tabsym.compare(*arguments)


def test_the_command_takes_several_files_and_a_regressor(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    for name, (features, _) in TABLES.items():
        pd.DataFrame(features, columns=list("abcde")).to_csv(f"{name}.csv", index=False)
    files = "two.csv three_classes.csv --model sklearn.linear_model:Ridge --json --draws 6"
    assert main(f"audit {files} --target a --target b --symmetries all".split()) == 0
    rows = pd.DataFrame(json.loads(capfd.readouterr().out)).query("symmetry == 'target_scale'")
    assert rows[["table", "verdict"]].values.tolist() == [
        ["two.csv", "invariant"],
        ["three_classes.csv", "invariant"],
    ]
    assert main(f"audit {files} --target a --target b --target c".split()) == 2
