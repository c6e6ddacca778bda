"""A damaged, ambiguous or oversized file is refused with its cause."""

import gzip
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from table_files import (
    ARFF,
    COMPRESSORS,
    CSV,
    FORMATS,
    ROWS,
    TABLE,
    as_parquet,
    as_workbook,
    as_zip,
    column_of,
    written,
)
from tabsym.data.reading import limits
from tabsym.errors import TabsymError

REFUSED = [
    ("", "empty"),
    ("a,label\n", "no rows"),
    ("label\na\nb\n", "only column"),
    (CSV.replace("label", "labels"), "no column 'label'. Did you mean 'labels'"),
    ("5.1,3.5,label\n4.9,3.0,label\n4.7,3.2,other\n", "no header"),
    ("a,b,kind\n4.9,3.0,label\n4.7,3.2,other\n", "no column 'label'"),
    ("a,label,label\n1,x,y\n", "2 columns could be the target"),
    ("a,Label,LABEL\n1,x,y\n", "2 columns could be the target"),
    (CSV.replace('"', ""), "line 4.* has 6. Put quotes"),
    ("label,a,b\nx,1,\ny,2,5,\nx,3,4\n", "Line 3 has more separators"),
    (CSV[:-12], "line 6.* cut short"),
    (CSV.replace("São", '"São'), "Line 3 opens a quote"),
    (CSV + '1,2,a,b,"mi', "Line 7 opens a quote"),
    (CSV + CSV, "Line 7 repeats the header"),
    (CSV + ",12,Total,,\n", "Line 7 seems to be a total"),
    (CSV + "215,,,,Total\n", "Line 7 seems to be a total"),
    (CSV + "215,,,,\n", "Line 7 seems to be a total"),
    (CSV + "Source: a survey,,,,\n", "Line 7 seems to be a remark"),
    (CSV.replace("45", "forty"), "'age' holds numbers, but line 3 has 'forty'"),
    (column_of([*map(str, range(20)), "<5", "<5"]), "line 22 has '<5'"),
    (column_of(["1.5", "2,5", "3.5", "4,5"]), "line 3 has '2,5'"),
    (column_of(["1.234", "5.678"], ";"), "'1.234' in column 'x', line 2, may be 1234"),
    (column_of(["1,234", "5,678"]), "may be 1234"),
    (column_of(["£5", "£6", "£7", "free"]).encode("cp1252"), "line 5 has 'free'"),
    (CSV.encode() + bytes(4096), "not text"),
    (TABLE.to_json(orient="records"), "JSON"),
    (TABLE.to_html(), "web page"),
    (as_zip({"mimetype": "application/vnd.oasis.opendocument.spreadsheet"}), "OpenDocument"),
    (as_workbook(data=[*ROWS, [1, 2, "a", "b", "c", "check"]]), "5 columns, but row 7"),
    (b"\xd0\xcf\x11\xe0" + bytes(100), "xls"),
    (as_zip({"train.csv": CSV, "test.csv": CSV}), "'train.csv', 'test.csv'"),
    (as_workbook(train=ROWS, test=ROWS), "sheets 'train', 'test'"),
    (as_workbook(data=[["x", "label"], ["=1+1", "a"]]), "cell A2 was never computed"),
    (as_parquet(x=[[1, 2]], label=["a"]), "'x' holds lists"),
    (as_parquet(x=[{"a": "b", "c": 1}], label=["a"]), "lists or records"),
    (ARFF.replace("severe\n", "grave\n"), "grave.* line 12"),
    (ARFF + "5,'10%'", "line 14"),
    (ARFF + "5 1 a 10001 mild", "line 14.* not spaces"),
    (ARFF + "5\t1\ta\t10001\tmild", "line 14.* or tabs"),
    (ARFF + "5,1,a,10001,mild,", "line 14.* none after the last"),
    (b"$FL2@(#) IBM SPSS STATISTICS" + bytes(100), "SPSS.*read_spss"),
    (gzip.compress(b"RDX3\nX\n\0\0\0\x03"), "RData"),
    (gzip.compress(b"X\n\0\0\0\x03"), "RDS"),
    (written(TABLE.to_pickle), "pickle"),
    (written(lambda file: np.save(file, np.eye(2))), "NumPy"),
    (f"x,label\n{'x' * 131_073},a\n", "131,072 characters"),
    ("x,label\n" + "1,a\n" * 300 + f"{'x' * 131_073},a\n1,a\n", "Line 302 .* 131,072"),
]


@pytest.mark.parametrize(("content", "cause"), REFUSED, ids=[cause for _, cause in REFUSED])
def test_a_refusal_names_the_file_and_the_cause(read, content, cause):
    with pytest.raises(TabsymError, match=f"table.csv: .*{cause}"):
        read(content)


BINARY = {name: compress(CSV.encode()) for name, compress in COMPRESSORS.items()} | {
    name: FORMATS[name] for name in ("parquet", "xlsx", "feather", "arrow")
}


@pytest.mark.parametrize("content", BINARY.values(), ids=BINARY)
def test_a_file_that_is_cut_short_is_refused(read, content):
    with pytest.raises(TabsymError, match="cut short"):
        read(content[:-20])


@pytest.mark.parametrize("compress", COMPRESSORS.values(), ids=COMPRESSORS)
def test_a_decompression_bomb_is_refused(read, monkeypatch, compress):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(TabsymError, match="uncompressed"):
        read(compress(b"a,label\n" + b"1,x\n" * 50_000))


@pytest.mark.parametrize(
    "content",
    [
        as_parquet(x=["x" * 1000] * 200, label=[1] * 200),
        as_workbook(data=[["x", "label"], *[["x" * 32_000, 1]] * 5]),
    ],
    ids=["parquet", "xlsx"],
)
def test_repeated_text_counts_towards_the_size(read, monkeypatch, content):
    monkeypatch.setattr(limits, "MAX_BYTES", 100_000)
    with pytest.raises(TabsymError, match="uncompressed"):
        read(content)


@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
@pytest.mark.parametrize(("noun", "size"), [("rows", 5), ("columns", 5), ("cells", 25)])
def test_each_limit_holds_exactly(read, monkeypatch, content, noun, size):
    monkeypatch.setattr(limits, f"MAX_{noun.upper()}", size)
    assert len(read(content)[1]) == 5
    monkeypatch.setattr(limits, f"MAX_{noun.upper()}", size - 1)
    with pytest.raises(TabsymError, match=f"more than {size - 1} {noun}"):
        read(content)


@settings(max_examples=150)
@given(st.sampled_from(list(FORMATS.values())), st.floats(0, 1), st.binary(max_size=3))
def test_damage_gives_a_table_or_a_refusal(read, content, where, junk):
    at = int(where * len(content))
    with suppress(TabsymError):
        features, labels = read(content[:at] + junk + content[at + 2 :])
        assert 0 < len(features) == len(labels) <= len(TABLE)
