"""The type that a column of text gets."""

import numpy as np
import pytest

from table_files import as_workbook, column_of, values


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1", "None", "-", "+4"], [1.0, None, None, 4.0]),
        (["inf", "-Infinity", "1e-3"], [np.inf, -np.inf, 0.001]),
        (["12.3%", "5 %", "-"], [0.123, 0.05, None]),
        (["987", "1,234"], [987, 1234]),
        (["1.234", "5.678"], [1.234, 5.678]),
        (["9007199254740993", "1"], [9007199254740993, 1]),
        (["9007199254740993", ""], ["9007199254740993", None]),
        (["TRUE", "false"], [True, False]),
        (["TRUE", "NA", "false"], [True, None, False]),
        (["NA", "EU", "APAC"], ["NA", "EU", "APAC"]),
        (["NA", "YES", "NO"], [None, "YES", "NO"]),
        (["Na", "None", "+", "-"], ["Na", "None", "+", "-"]),
        (["0", "1", "2", "3+", "3+"], ["0", "1", "2", "3+", "3+"]),
        (["250", "401", "428", "V57"], ["250", "401", "428", "V57"]),
        (["192.168.100.200", "10.100.100.100"], ["192.168.100.200", "10.100.100.100"]),
        (["$5", "€5"], ["$5", "€5"]),
        (["£5", "¥5"], ["£5", "¥5"]),
        (["Ä1", "Ä2", "Ä3", "Ä3b"], ["Ä1", "Ä2", "Ä3", "Ä3b"]),
        (["Süd 1", "Süd 2"], ["Süd 1", "Süd 2"]),
        (["№007", "№012"], ["№007", "№012"]),
        (['5" pipe', "two\nlines"], ['5" pipe', "two\nlines"]),
        (["", "NA"], [None, None]),
    ],
    ids=str,
)
def test_a_cell_is_read_in_the_light_of_its_column(read, cells, expected):
    found = values(read(column_of(cells))[0]["x"])
    assert found == expected
    assert list(map(type, found)) == list(map(type, expected))


@pytest.mark.parametrize(("other", "expected"), [("0,5", 1234), ("0.5", 1.234)])
def test_other_columns_settle_the_decimal_mark(read, other, expected):
    assert read(f"x;y;label\n1.234;{other};a\n")[0]["x"][0] == expected


def test_a_sheet_keeps_its_numbers_beside_text_with_decimal_commas(read):
    features, _ = read(as_workbook(data=[["x", "y", "label"], [1.234, "0,5", "a"]]))
    assert features.iloc[0].tolist() == [1.234, 0.5]


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        (["1.1", "1.10"], ["1.1", "1.10"]),
        (["1", "1.0", "0"], [1, 1, 0]),
        (["01", "1"], ["01", "1"]),
        (["NA", "EU"], ["NA", "EU"]),
    ],
)
def test_classes_are_neither_merged_nor_lost(read, written, expected):
    assert list(read(column_of(written), "x")[1]) == expected


def test_unlabelled_rows_stay_and_a_class_may_share_its_column_name(read):
    text = ",x,rating,spam\n0,1.5,average,spam\n1,2.5,average,\n2,3.5,good,NA\n3,4.5,good,ham\n"
    features, labels = read(text, "spam")
    assert list(features["x"]) == [1.5, 2.5, 3.5, 4.5]
    assert values(labels) == ["spam", None, None, "ham"]
