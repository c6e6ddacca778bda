import io
import json
import subprocess
import sys
import threading
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest
from sklearn.naive_bayes import GaussianNB

import tabsym
from tabsym.cli.main import main
from tabsym.errors import TabsymError
from tabsym.models.registry import resolve_model
from tabsym.symmetries import SYMMETRIES
from tabsym.tables import load_table
from tiny import blobs

BAYES = "sklearn.naive_bayes:GaussianNB"
MARKUP = "<script>alert(1)</script>"
OWN_MODELS = """
import os
from audited import Bootstrapped

class Chatty(Bootstrapped):
    def fit(self, X, y):
        print("from Python")
        os.write(1, b"from C")
        return super().fit(X, y)

def make(**parameters):
    return Chatty(**parameters)

ready = Chatty(3)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    features, labels = blobs(rows=80, features=3)
    table = pd.DataFrame(features, columns=["a", "b", MARKUP])
    table.assign(kind=pd.Series(labels).map({0: "no", 1: "yes"})).to_csv(
        tmp_path / "table.csv", index=False
    )
    (tmp_path / "own.py").write_text(OWN_MODELS)
    (tmp_path / "broken.py").write_text("raise RuntimeError('half written')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


def command(line):
    return f"audit table.csv --target kind --draws 5 {line}".split()


def imported_by(words):
    line = [sys.executable, "-X", "importtime", "-m", "tabsym", *words]
    ran = subprocess.run(line, capture_output=True, text=True, check=False)
    assert ran.returncode == 0, ran.stderr[-2000:]
    return {line.rpartition("|")[2].strip().split(".")[0] for line in ran.stderr.splitlines()}


def test_json_is_the_summary_and_all_that_is_printed(folder, capfd):
    assert (
        main(command(f"--model {BAYES} --param var_smoothing=0.5 --model own.py:make --json")) == 0
    )
    printed = capfd.readouterr()
    rows = pd.DataFrame(json.loads(printed.out, parse_constant=pytest.fail))
    assert rows.pop("model").unique().tolist() == [f"{BAYES}(var_smoothing=0.5)", "own.py:make"]
    table = tabsym.read_table("table.csv", "kind")
    expected = tabsym.audit(GaussianNB(var_smoothing=0.5), *table, draws=5).summary
    pd.testing.assert_frame_equal(rows[:6], expected)
    assert "own.py:make: row_order, 2 of 6" in printed.err


def test_a_file_without_a_header_in_another_encoding(folder, capfd):
    rows = (f"{n % 7};{'İzmir' if n % 3 else 'Muş'};{'ab'[n % 2]}\n" for n in range(40))
    Path("plots.data").write_text("".join(rows), encoding="utf-16-be")
    words = f"audit plots.data --model {BAYES} --symmetries row_order --target -1".split()
    assert main(words) == 2
    assert "--no-header" in capfd.readouterr().err
    assert main([*words, "--no-header", "--encoding", "utf-16-be"]) == 0
    assert "The target is column 3 of 3" in capfd.readouterr().out


def test_the_summary_is_printed_and_saved(folder, capfd):
    assert main(command(f"--model own.py:ready --model {BAYES} --out new/audit")) == 0
    printed = capfd.readouterr().out
    assert "useful bias" in printed
    assert max(map(len, printed.splitlines())) <= 100
    summary, header = load_table(folder / "new/audit/audit.parquet")
    assert summary.symmetry.tolist() == [*SYMMETRIES] * 2
    assert summary.verdict.tolist()[6:] == ["sensitive"] + ["invariant"] * 5
    assert "56 for training" in "".join(header["notes"][BAYES])
    assert BAYES in (folder / "new/audit/audit.html").read_text()


@pytest.mark.parametrize(
    ("line", "status"),
    [
        (f"--model {BAYES} --require row_order,sign_flip", 0),
        (f"--model own.py:ready --model {BAYES} --require row_order,rotation --allow-noise", 1),
        (f"--model {BAYES} --symmetries row_order --require rotation", 1),
        ("--model own.py:ready --require row_order", 1),
        ("--model own.py:ready --require row_order --allow-noise", 0),
        (f"--model {BAYES} --symmetries rotation --max-flipped 0.5 --max-drop 0.5", 0),
        (f"--model {BAYES} --symmetries rotation --max-flipped 0", 1),
        (f"--model {BAYES} --symmetries row_order --require category_names", 1),
    ],
)
def test_require_sets_the_exit_status(folder, line, status):
    assert (
        main(command(line if "--symmetries" in line else f"{line} --symmetries row_order"))
        == status
    )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("--model logistik", "Did you mean 'logistic'"),
        ("--model logistic --param trees=3", "Unknown parameter"),
        ("--param a=1 --model logistic", "must come after the --model"),
        ("--model sklearn.naive_bayes.GaussianNB", "no colon"),
        ("--model sklearn.naive_bayes:GausianNB", "Did you mean 'GaussianNB'"),
        ("--model absent.module:Model", "No module named"),
        ("--model absent.py:make", "no file absent.py"),
        ("--model broken.py:make", "half written"),
        (f"--model {BAYES} --param trees=3", "trees"),
        ("--model sklearn.preprocessing:StandardScaler", "cannot be audited"),
        ("--model logistic --require rows", "Did you mean 'row_order'"),
        ("--model logistic --max-flipped 5", "from 0 to 1"),
        ("--model logistic --test table.csv --test table.csv", "--test once"),
        ("--model logistic --draws 3", "at least 5 draws"),
        ("--model logistic --target a", "continuous"),
        ("--model logistic --target label", "label"),
        ("--model logistic --out table.csv", "Change --out"),
    ],
)
def test_bad_input_exits_with_two(folder, capfd, line, message):
    assert main(command(line)) == 2
    printed = capfd.readouterr()
    assert (printed.out, message in printed.err) == ("", True)


@pytest.mark.parametrize("line", ["--model logistic --param a", "--param a=1", ""])
def test_bad_usage_exits_with_two(line):
    with pytest.raises(SystemExit, match="2"):
        main(command(line))


def test_a_model_that_cannot_be_audited_leaves_the_others(folder, capfd):
    assert main(command(f"--model {BAYES} --param priors=[1] --model own.py:ready --json")) == 2
    assert {row["model"] for row in json.loads(capfd.readouterr().out)} == {"own.py:ready"}


def test_a_model_from_a_file_gives_the_same_numbers_in_other_processes(folder):
    model, table = resolve_model("own.py:make", {}), blobs(rows=40)
    alone, shared = (
        tabsym.audit(model, *table, symmetries="row_order", draws=4, n_jobs=n_jobs).summary
        for n_jobs in (1, 2)
    )
    pd.testing.assert_frame_equal(alone, shared)
    locked = type("Locked", (type(model),), {"lock": threading.Lock()})
    with pytest.raises(TabsymError, match="n_jobs=1"):
        tabsym.audit(locked(), *table, symmetries="row_order", draws=4, n_jobs=2)


def test_a_module_in_the_current_folder_and_a_ready_estimator(folder):
    assert resolve_model("own:ready", {"random_state": 4}).random_state == 4
    assert resolve_model("own:ready", {}).random_state == 3


def test_a_gate_refuses_a_model_that_needs_an_encoder(folder, capfd):
    pd.read_csv("table.csv").assign(town=["Ayr", "Bath"] * 40).to_csv("table.csv", index=False)
    assert main(command(f"--model {BAYES} --symmetries row_order --json")) == 0
    assert json.loads(capfd.readouterr().out)[0]["model"] == f"Encoder + {BAYES}"
    assert main(command(f"--model {BAYES} --symmetries row_order --require row_order")) == 2


def test_own_test_rows_and_remedies(folder, capfd):
    pd.read_csv("table.csv").iloc[::4, ::-1].to_csv("later.csv", index=False)
    line = "--model own.py:ready --symmetries row_order --test later.csv --remedies --json --out o"
    assert main(command(line)) == 0
    printed = capfd.readouterr()
    assert "80 for training and 20 for testing" in printed.err
    assert json.loads(printed.out)[0]["remedies"] == []
    assert "recommended" in load_table(folder / "o/remedies.parquet")[0]


def test_results_are_saved_first_and_print_in_any_encoding(folder, monkeypatch):
    class Terminal(io.TextIOWrapper):
        def write(self, text):
            assert Path("out/audit.parquet").exists()
            return super().write(text)

    pd.read_csv("table.csv").rename(columns={"a": "東京"}).to_csv("table.csv", index=False)
    monkeypatch.setattr(sys, "stdout", Terminal(io.BytesIO(), "ascii", write_through=True))
    assert main(command(f"--model {BAYES} --symmetries rotation --out out")) == 0
    assert rb"\u6771\u4eac" in sys.stdout.buffer.getvalue()
    assert "東京" in Path("out/audit.html").read_text("utf-8")


def test_help_imports_no_heavy_library():
    assert not imported_by(["audit", "--help"]) & {"numpy", "pandas", "pydantic", "sklearn"}


def test_auditing_a_scikit_learn_model_imports_no_torch(folder):
    imported = imported_by(command(f"--model {BAYES} --model logistic --symmetries row_order"))
    assert ("sklearn" in imported, "torch" in imported) == (True, False)


def test_names_stay_text_in_a_page_a_notebook_and_a_terminal(folder):
    X, y = tabsym.read_table("table.csv", "kind")
    X.attrs["notes"] = ["Skipped a <b>title</b>."]
    result = tabsym.audit(GaussianNB(), X, y, draws=5, name=f"{MARKUP}\x1b[2J")
    result.save("audit.html")
    for page in ((folder / "audit.html").read_text(), result._repr_html_()):
        tags, text, parser = [], [], HTMLParser()
        parser.handle_starttag = lambda tag, attributes, tags=tags: tags.append(tag)
        parser.handle_data = text.append
        parser.feed(page)
        assert not {"script", "b", "link", "img"} & set(tags)
        for said in (f"{MARKUP}\x1b", f"'b', '{MARKUP}'", "a <b>title</b>"):
            assert said in "".join(text)
    assert "\x1b" not in str(result)
    with pytest.raises(TabsymError, match=r"\.html or \.parquet"):
        result.save("audit.pdf")
