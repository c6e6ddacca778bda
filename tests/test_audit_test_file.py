"""The file after --test is read with the types and spellings of the training file."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import tabsym
from tabsym.cli.main import main
from tabsym.cli.training_file import TrainingFile

DAYS = pd.date_range("2021-01-01", periods=28)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, cells, separator=","):
    frame = pd.DataFrame({"column": cells, "y": np.resize(["ill", "well"], len(cells))})
    if name.endswith(".parquet"):
        frame.to_parquet(name)
    else:
        frame.to_csv(name, index=False, sep=separator)
    return Path(name)


def read(training, test, header=None, target="y"):
    return TrainingFile(training, target, None, header).read_test(test)


def cells_of(column):
    return [None if pd.isna(cell) else cell for cell in column]


@pytest.mark.parametrize(
    ("training", "test", "expected"),
    [
        (["007", "120", "340"], ["120", "340"], ["120", "340"]),
        (["A1", "12", "B"], ["12", "NA", "1.50"], ["12", None, "1.50"]),
        (["EU", "NA", "AS"], ["NA", "NA"], ["NA", "NA"]),
        (["none", "1", "many"], ["none", "1"], ["none", "1"]),
        (["true", "maybe"], ["true", "false"], ["true", "false"]),
        (["red", "blue"], ["", ""], [None, None]),
        (["120", "340"], ["007", "120"], [7, 120]),
        (["1,5", "2,25"], ["1,250", "3"], [1.25, 3]),
        (["1,234.5", "7"], ["1,250", "2,000"], [1250, 2000]),
        (["5%", "10%"], ["?", "20%"], [None, 0.2]),
        (["true", "false"], ["1", "0"], [True, False]),
        (["true", "false"], ["true", ""], [True, None]),
        (DAYS.strftime("%d/%m/%Y"), ["01/02/2021"], [pd.Timestamp(2021, 2, 1)]),
        (DAYS.strftime("%m/%d/%Y"), ["01/02/2021"], [pd.Timestamp(2021, 1, 2)]),
        (DAYS.strftime("%d/%m/%Y"), ["", ""], [None, None]),
    ],
)
def test_a_column_is_read_as_the_training_files_is(training, test, expected):
    training = write("training.csv", list(training) * 2)
    column = read(training, write("test.csv", test))[0]["column"]
    assert cells_of(column) == expected
    kind = tabsym.read_table(training, "y")[0]["column"].dtype.kind
    assert column.dtype.kind in ("if" if kind in "if" else kind)


@pytest.mark.parametrize(
    ("training", "test", "expected"),
    [
        (("a.parquet", ["007", "120"]), ("b.csv", ["120", "55"]), ["120", "55"]),
        (("a.csv", ["007", "120"]), ("b.parquet", [7, 55]), ["007", "55"]),
        (("a.parquet", pd.Categorical([30, 10])), ("b.csv", [30, 5]), [30, 5]),
        (("a.parquet", pd.Categorical(["9", "x"])), ("b.csv", [9, 9]), ["9", "9"]),
        (("a.parquet", DAYS), ("b.parquet", ["2022-03-04"]), [pd.Timestamp(2022, 3, 4)]),
        (("a.csv", ["1.5", "2.5"]), ("b.csv", ["1,25", "3,5"], ";"), [1.25, 3.5]),
    ],
)
def test_the_two_files_may_have_different_formats(training, test, expected):
    known = tabsym.read_table(training := write(*training), "y")[0]["column"]
    column = read(training, write(*test))[0]["column"]
    assert cells_of(column) == expected
    if known.dtype == "category":  # XGBoost and LightGBM go by the codes
        assert list(column.cat.categories[:2]) == list(known.cat.categories)


@pytest.mark.parametrize("header", [None, False])
def test_the_labels_follow_too(header):
    names = "x,y\n" if header is None else ""
    Path("a.csv").write_text(f"{names}1.5,01\n2.5,10\n3.5,20\n")
    Path("b.csv").write_text(f"{names}4.5,10\n5.5,20\n")
    target = "Y" if header is None else "-1"
    assert list(read(Path("a.csv"), Path("b.csv"), header, target)[1]) == ["10", "20"]


@settings(max_examples=20, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(st.lists(st.integers(0, 27), min_size=1, max_size=4))
def test_any_rows_of_the_training_file_are_read_as_they_were_there(rows):
    number = np.arange(28)
    table = pd.DataFrame(
        {
            "site": [f"{40 * n:03}" for n in number],
            "day": DAYS.strftime("%d.%m.%Y"),
            "dose": [f"{n},125" if n else "0,5" for n in number],
            "grade": np.resize(["1", "2", "3+", "", "4+"], 28),
            "y": np.resize(["1", "2", "other", "none"], 28),
        }
    )
    table.to_csv("a.csv", index=False, sep=";")
    table.iloc[rows, ::-1].to_csv("b.csv", index=False, sep=";")
    X, y = tabsym.read_table("a.csv", "y")
    found, labels = read(Path("a.csv"), Path("b.csv"))
    pd.testing.assert_frame_equal(found, X.iloc[rows].reset_index(drop=True))
    assert list(labels) == list(y.iloc[rows])


@pytest.mark.parametrize(
    ("training", "test", "message"),
    [
        ([1.5, 2.5], ["high", "low"], r"test\.csv must be .*'column' held numbers.*'high'"),
        (DAYS, ["soon", "late"], "'column' held times.*'soon'"),
        ([True, False], [2, 3], "'column' held flags"),
    ],
)
def test_a_column_that_cannot_follow_is_named(training, test, message):
    with pytest.raises(tabsym.TabsymError, match=message):
        read(write("training.csv", training), write("test.csv", test))


def test_the_command_reads_it_so_and_names_a_missing_column(capfd):
    write("january.csv", DAYS.strftime("%d/%m/%Y"))
    write("next_week.csv", [f"0{day}/02/2021" for day in range(1, 8)])
    line = "audit january.csv --target y --model logistic --require query_batch --symmetries"
    assert main([*line.split(), "query_batch", "--test", "next_week.csv"]) == 0
    Path("other.csv").write_text("day,y\n1,ill\n2,well\n")
    assert main([*line.split(), "query_batch", "--test", "other.csv"]) == 2
    assert "Only one of the files has 'column', 'day'" in capfd.readouterr().err
