import decimal
import subprocess
import sys

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pandas.testing import assert_frame_equal

from table_files import as_parquet, values
from tabsym.data.reading import read_table


def to_stream(frame, path):
    table = pa.table(frame)
    with pa.ipc.new_stream(path, table.schema) as writer:
        writer.write_table(table, max_chunksize=2)


WRITERS = {
    "parquet": lambda frame, path: frame.to_parquet(path, row_group_size=2),
    "feather": pd.DataFrame.to_feather,
    "stream": to_stream,
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_declared_categories_stay_categories(tmp_path, write):
    frame = pd.DataFrame(
        {
            "shop": pd.Categorical([517, 104, None, 104]),
            "grade": pd.Categorical([3, 1, 2, 1], ordered=True),
            "dose": pd.Categorical([0.5, 1.5, 0.5, 0.5]),
            "flag": pd.Categorical([True, False, True, True]),
            "size": pd.Categorical(list("LSMS"), list("SML"), ordered=True),
            "count": [517, 104, 3, 104],
        }
    )
    write(frame.assign(label="a"), tmp_path / "t")
    assert_frame_equal(read_table(tmp_path / "t", "label")[0], frame)


def test_categories_need_no_pandas_to_declare_them(tmp_path):
    shops = pa.array([517, 104]).dictionary_encode()
    pq.write_table(pa.table({"shop": shops, "label": ["a", "b"]}), tmp_path / "t")
    shop = read_table(tmp_path / "t", "label")[0].shop
    assert (shop.dtype, shop.tolist()) == ("category", [517, 104])


@pytest.mark.parametrize("kind", ["parquet", "stream"])
def test_periods_come_back_in_a_process_that_wrote_none(tmp_path, kind):
    periods = {freq: pd.period_range("2019-03-01", periods=2, freq=freq) for freq in "DMQ"}
    WRITERS[kind](pd.DataFrame(periods).assign(label="a"), tmp_path / "t")
    code = "from tabsym import read_table; print(*read_table('t', 'label')[0].iloc[0])"
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, text=True)
    assert printed == "2019-03-01 2019-03 2019Q1\n"


@pytest.fixture(params=[114, 118])
def read_stata(request, tmp_path):
    def read(codes, labels, target="y"):
        frame = pd.DataFrame({"x": codes, "y": 1})
        frame.to_stata(
            tmp_path / "t", write_index=False, value_labels={"x": labels}, version=request.param
        )
        return read_table(tmp_path / "t", target)

    return read


@pytest.mark.parametrize(
    ("codes", "labels"),
    [
        ([0, 1200, 350, 0, 0, 0, 90], {0: "no income"}),
        ([17.5, 90, np.nan, 33.25], {90: "90 or older"}),
        ([1, 2, 3, 4, 5], {1: "disagree", 5: "agree"}),
        ([3, 4, 5], {-9: "refused", -8: "refused"}),
    ],
    ids=["one special value", "fractions", "ends of a scale", "unused labels"],
)
def test_a_stata_measurement_with_a_few_labels_stays_a_number(read_stata, codes, labels):
    column = read_stata(codes, labels)[0].x
    assert column.dtype.kind in "if"
    np.testing.assert_array_equal(column, codes)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ({1: "farm", 2: "shop", 3: "mill", 4: "unused"}, ["mill", "farm", "shop"]),
        ({1: "farm", 2: "shop"}, ["3", "farm", "shop"]),
        ({1: "farm", 2: "other", 3: "other"}, ["other (3)", "farm", "other (2)"]),
        ({1: "farm", 2: "shop", 3: "mill", 4: "mill"}, ["mill", "farm", "shop"]),
    ],
    ids=["all", "most", "shared", "shared with an unused code"],
)
def test_stata_labels_name_categories_in_the_order_of_their_codes(read_stata, labels, expected):
    column = read_stata([3, 1, 2, np.nan], labels)[0].x
    assert (column[:3].tolist(), pd.isna(column[3])) == (expected, True)
    assert column.sort_values().index.tolist() == [1, 2, 0, 3]


def test_a_stata_target_takes_any_label_that_it_has(read_stata):
    assert read_stata([0, 1, 2], {1: "sold"}, "x")[1].tolist() == ["0", "sold", "2"]


def test_parquet_keeps_its_declared_types(read):
    features, labels = read(
        as_parquet(
            price=[decimal.Decimal("0.30"), None],
            flag=[True, None],
            code=pa.array(["1", "2"], pa.string_view()),
            kind=pa.array(["u", "v"]).dictionary_encode(),
            label=[b"NA", b"b"],
        )
    )
    assert [values(features[name]) for name in features] == [
        [0.3, None],
        [True, None],
        ["1", "2"],
        ["u", "v"],
    ]
    assert (features["kind"].dtype, list(labels)) == ("category", ["NA", "b"])
