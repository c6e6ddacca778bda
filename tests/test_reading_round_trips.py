"""Random tables come back as they were written."""

import csv
from unittest.mock import patch

import arff
import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

from table_files import COMPRESSORS, values, written
from tabsym.data.reading import delimited
from tabsym.errors import TabsymError

WORDS = st.text("abcé東 ,;|\t\n\"'", max_size=6).map(lambda inner: f"w{inner}w")
CELLS = [
    st.integers(-(10**15), 10**15),
    st.none() | st.floats(allow_nan=False),
    st.none() | WORDS,
    st.booleans(),
]


@st.composite
def tables(draw):
    rows = draw(st.integers(2, 6))
    names = draw(
        st.lists(WORDS.filter(lambda w: w == " ".join(w.split())), unique=True, max_size=3)
    )
    columns = {
        name: draw(st.lists(draw(st.sampled_from(CELLS)), min_size=rows, max_size=rows))
        for name in names
    }
    # The halves show which decimal mark the file uses.
    return pd.DataFrame(columns | {"half": np.arange(rows) + 0.5, "label": ["p"] * rows})


@settings(max_examples=100)
@given(
    tables(),
    st.sampled_from(",;\t|"),
    st.sampled_from(".,"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from(["", "NA", "?"]),
    st.sampled_from(["", "A title\n\n"]),
    st.booleans(),
)
def test_what_pandas_writes_comes_back(read, table, separator, mark, encoding, na, title, index):
    text = title + table.to_csv(sep=separator, decimal=mark, na_rep=na, index=index)
    features, labels = read(text.encode(encoding))
    assert [*features, labels.name] == list(table)
    for name, column in features.assign(label=labels).items():
        assert values(column) == values(table[name])


def as_arff(table):
    kinds = [
        "STRING" if values(c) and str in map(type, values(c)) else "REAL" for _, c in table.items()
    ]
    names = [f"x{i}" for i in range(len(kinds) - 1)] + ["label"]
    rows = [list(row) for row in zip(*(values(column) for _, column in table.items()), strict=True)]
    return arff.dumps(
        {"relation": "r", "attributes": list(zip(names, kinds, strict=True)), "data": rows}
    ).encode()


WRITERS = {
    "parquet": lambda table: written(table.to_parquet),
    "feather": lambda table: written(table.to_feather),
    "xlsx": lambda table: written(table.to_excel, index=False),
    "arff": as_arff,
    "spaces": lambda table: table.to_csv(sep=" ", na_rep="NA", index=False).encode(),
    "quoted": lambda table: table.to_csv(quoting=csv.QUOTE_ALL, lineterminator="\r\n").encode(),
}


@settings(max_examples=100)
@given(tables(), st.sampled_from(sorted(WRITERS)), st.sampled_from([bytes, *COMPRESSORS.values()]))
def test_every_format_comes_back(read, table, style, compress):
    table = table.select_dtypes(exclude=bool).dropna(axis=1, how="all")
    table = table.map(
        lambda v: float(f"{min(max(v, -1e99), 1e99):.9g}") if type(v) is float and v == v else v
    )
    features, labels = read(compress(WRITERS[style](table)))
    found = features.assign(label=labels)
    assert [values(c) for _, c in found.items()] == [values(c) for _, c in table.items()]


@settings(max_examples=150)
@given(st.lists(st.text('a1 ,"-\n', max_size=4), min_size=1, max_size=4))
def test_the_fast_splitting_agrees_with_the_csv_module(read, cells):
    def outcome():
        try:
            features, labels = read("x,label\n" + "".join(f"{cell},p\n" for cell in cells))
        except TabsymError as error:
            return str(error)
        return values(features.x), values(labels), features.attrs

    with patch.object(delimited, "_regular_columns", return_value=None):
        slow = outcome()
    assert outcome() == slow
