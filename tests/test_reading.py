import bz2
import csv
import decimal
import gzip
import io
import lzma
import re
import subprocess
import sys
import tarfile
import zipfile
from contextlib import suppress
from pathlib import Path
from unittest.mock import patch

import arff
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from tabsym.data.reading import delimited, limits, read_table
from tabsym.errors import TabsymError

TABLE = pd.DataFrame(
    {
        "age": [31, 45, 27, 62, 50],
        "income": [1234.5, -20500.25, np.nan, 0.125, 7000000.0],
        "city": ["Zürich", "São Paulo", "Paris, TX", None, "Köln"],
        "zip": ["01234", "90210", "00501", "10001", "10001"],
        "label": ["None", "mild", "None", "severe", "mild"],
    }
)
CSV = TABLE.to_csv(index=False, lineterminator="\n")
ROWS = [list(TABLE), *TABLE.astype(object).where(TABLE.notna(), None).to_numpy().tolist()]
ARFF_HEADER = """% A comment
@RELATION people and places
@attribute age\tINTEGER
@attribute 'income' integer
@attribute city string
@attribute zip{01234,90210,00501,10001} % postal
@attribute label {None, mild, severe}
@data
"""
ARFF = f"""{ARFF_HEADER}31,1234.5,Zürich,01234,None
45,-20500.25,'São Paulo',90210,mild
27,?,"Paris, TX",00501,None
62,0.125,?,10001,severe
50,7e6,Köln,10001,mild
"""


def written(write, **options):
    buffer = io.BytesIO()
    write(buffer, **options)
    return buffer.getvalue()


def as_csv(**options):
    return TABLE.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def as_parquet(**columns):
    return written(lambda buffer: pq.write_table(pa.table(columns), buffer))


def as_workbook(merge=None, **sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if merge:
        sheet.merge_cells(merge)
    return written(book.save)


def as_zip(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def as_tar(content):
    buffer, member = io.BytesIO(), tarfile.TarInfo("table.csv")
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def with_incomes(*incomes, **options):
    return TABLE.assign(income=incomes).to_csv(index=False, **options)


def column_of(cells, separator=","):
    labels = ["a", "b"] * len(cells)
    return pd.DataFrame({"x": cells, "label": labels[: len(cells)]}).to_csv(
        index=False, sep=separator
    )


def values(column):
    return [None if pd.isna(value) else value for value in column.astype(object)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    """The extension is wrong for most of what is read here, and must not matter."""
    path = tmp_path_factory.mktemp("tables") / "table.csv"

    def read(content, target="label", **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, target, **options)

    return read


COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": lambda content: pa.compress(content, "zstd", asbytes=True),
    "zip": lambda content: as_zip({"t.csv": content, "__MACOSX/._t.csv": "", "README.txt": "Hi"}),
    "tar.gz": as_tar,
}
FORMATS = {
    "csv": CSV.encode(),
    "parquet": written(TABLE.to_parquet),
    "xlsx": as_workbook(data=ROWS),
    "arff": ARFF.encode(),
    "feather": written(TABLE.to_feather),
    "arrow": written(pl.from_pandas(TABLE).write_ipc_stream),
    "orc": written(TABLE.to_orc),
    "stata": written(TABLE.to_stata, write_index=False, version=118),
}
SAME_TABLE = {
    "tabs": as_csv(sep="\t"),
    "bars": as_csv(sep="|"),
    "aligned with spaces": as_csv(sep=" ", na_rep="NA").replace(" 0", "    0"),
    "decimal commas": as_csv(sep=";", decimal=","),
    "quoted decimal commas": as_csv(decimal=","),
    "sep line": "sep=:\r\n" + as_csv(sep=":"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "single quotes": as_csv(quoting=csv.QUOTE_NONNUMERIC, quotechar="'"),
    "thousands commas": with_incomes("1,234.5", "(20,500.25)", "", "0.125", "7,000,000"),
    "thousands points": with_incomes("1.234,5", "20.500,25-", "", "0,125", "7.000.000", sep=";"),
    "thousands spaces": with_incomes("1 234,5", "\u221220\xa0500,25", "", ",125", "7 000 000"),
    "currency": with_incomes("$1,234.50", "-$20,500.25", "n/a", "$0.125", "$7,000,000"),
    **{name: CSV.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-be", "utf-32", "cp1252")},
    "decomposed accents": CSV.replace("ü", "u\u0308"),
    "no-break space": CSV.replace("São ", "São\xa0"),
    "crlf": CSV.replace("\n", "\r\n"),
    "cr": CSV.replace("\n", "\r"),
    "no last newline": CSV.strip(),
    "title": 'Survey; "2024", final\n\n' + CSV,
    "title that is the target": "label,,,,\n" + CSV,
    "metadata": "Target:,label\nRows:,5\n" + CSV,
    "group headings": "person,,place,,outcome\n" + CSV,
    "empty rows": CSV.replace("\n", "\n\n,,,,\n  \n"),
    "rule below the header": CSV.replace("\n", "\n-,---,,,-\n", 1),
    "trailing separators": CSV.replace("\n", ",,\n"),
    "trailing separators in rows only": CSV.replace("\n", ",\n").replace("label,", "label"),
    "spaces": re.sub(r",(?! )", " , ", CSV),
    "saved index": TABLE.set_axis([7, 3, 9, 0, 1]).to_csv(),
    "index saved twice": TABLE.reset_index(names="Unnamed: 0").to_csv(),
    "row names from R": as_csv(index=True, index_label=False),
    "parquet with an index": written(TABLE.set_axis([7, 3, 9, 0, 1]).to_parquet),
    "parquet with a named index": written(TABLE.set_index("age").to_parquet),
    "offset sheet": as_workbook(data=[["Title"], [], *([None, *row] for row in ROWS)]),
    "sheet after a legend": as_workbook(
        legend=[["name", "meaning"], ["label", "grade"], ["age", "years"]], data=ROWS
    ),
    **{f"missing as {na}": as_csv(na_rep=na) for na in ("NA", "?", "NULL", "#N/A", "nan", "\\N")},
}


def assert_is_the_table(features, labels):
    assert_frame_equal(features.assign(label=labels), TABLE, check_exact=True, check_like=True)


@pytest.mark.parametrize("content", SAME_TABLE.values(), ids=SAME_TABLE)
def test_every_way_of_saving_gives_the_same_table(read, content):
    assert_is_the_table(*read(content))


@pytest.mark.parametrize("compress", [bytes, *COMPRESSORS.values()], ids=["plain", *COMPRESSORS])
@pytest.mark.parametrize("content", FORMATS.values(), ids=FORMATS)
def test_every_format_reads_compressed_or_not(read, content, compress):
    features, labels = read(compress(content), " LABEL ")
    assert_is_the_table(features.astype({"age": int}), labels)


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["Århus", "Tromsø", "crème"]),
        ("cp1250", ["Plzeň", "Třebíč", "Děčín"]),
        ("cp1251", ["Москва", "Новгород", "Казань"]),
        ("cp932", ["東京都", "大阪府", "北海道", "会社員", "学生", "はい", "いいえ"]),
    ],
)
def test_a_guessed_encoding_is_noted(read, encoding, words):
    features, _ = read(column_of(words * 5).encode(encoding))
    assert list(features["x"]) == words * 5
    assert encoding in features.attrs["notes"][0]


@pytest.mark.parametrize("word", ["Köln", "crème", "São Paulo", "東京"])
def test_utf8_may_first_show_late(read, word):
    features, _ = read("x,town,label\n" + "1.25,,0\n" * 30_000 + f"2,{word},1\n")
    assert (features.town.iloc[-1], features.attrs["notes"]) == (word, [])


AMOUNTS = {
    "£{:.2f}": 1,
    "£{}": 1,
    "-£{:,.2f}": -1,
    "(£{:.2f})": -1,
    "¥{}": 1,
    "€ {}": 1,
    "{}\xa0€": 1,
    "{}¢": 1,
    "{}°": 1,
    "{:.1f} °C": 1,
    "{} µg/l": 1,
    "{} m²": 1,
    "\N{EN DASH}{}": -1,
    "\N{EN DASH}{}°C": -1,
}


@pytest.mark.parametrize("taken_for", [None, "cp1252", "cp1250", "cp1251", "cp1253"])
@pytest.mark.parametrize(("spelling", "sign"), AMOUNTS.items(), ids=AMOUNTS)
def test_numbers_do_not_depend_on_the_encoding(read, spelling, sign, taken_for):
    amounts = range(5, 3000, 97)
    text = column_of([*map(spelling.format, amounts), "\N{EM DASH}"])
    for features, _ in (read(text), read(text.encode("cp1252"), encoding=taken_for)):
        assert values(features.x) == [*(sign * amount for amount in amounts), None]


@pytest.mark.parametrize(
    ("spelling", "written_in", "taken_for"),
    [
        ("1\xa0{}", "cp1252", "cp1251"),
        ("1\xa0{}", "cp1252", "cp932"),
        ("1{}°C", "cp1252", "cp949"),
        ("1{} zł", "cp1250", "cp1252"),
        ("€1{}", "cp1251", "cp1252"),
        ("1{}円", "cp932", "cp1252"),
        ("￥1{}", "gb18030", "cp1250"),
        ("£1{}.0", "cp850", "cp1252"),
    ],
)
def test_a_garbled_mark_leaves_the_numbers(read, spelling, written_in, taken_for):
    content = column_of([spelling.format(n) for n in (100, 250)]).encode(written_in)
    for encoding in (written_in, taken_for):
        assert values(read(content, encoding=encoding)[0].x) == [1100, 1250]


def test_an_archive_may_have_several_members(read):
    for compress in (gzip.compress, bz2.compress, lzma.compress):
        assert_is_the_table(*read(compress(CSV[:50].encode()) + compress(CSV[50:].encode())))


def test_a_given_encoding_replaces_the_guess(read):
    features, _ = read(column_of(["İzmir", "Muş"]).encode("cp1254"), encoding="cp1254")
    assert (list(features.x), features.attrs["notes"]) == (["İzmir", "Muş"], [])
    for encoding, cause in [("utf-8", "can't decode"), ("klingon", "unknown encoding")]:
        with pytest.raises(TabsymError, match=cause):
            read(CSV.encode("cp1252"), encoding=encoding)


HEADERLESS = {
    "numbers": [[5.1, 3.5, 24.5], [4.9, 3.0, 21.5], [5.4, 3.9, 34.5]],
    "words": [[a, b, c] for a in ("red", "blue") for b in ("ash", "elm") for c in ("low", "high")],
    "a class of one": [[39, "ash", "rare"], [50, "elm", "a"], [28, "ash", "a"], [31, "elm", "b"]],
}


@pytest.mark.parametrize("separator", [",", ", ", " ", None])
@pytest.mark.parametrize("rows", HEADERLESS.values(), ids=HEADERLESS)
def test_a_record_is_never_taken_for_the_header(read, rows, separator):
    lines = (separator.join(map(str, row)) for row in rows)
    content = "\n".join(lines) if separator else as_workbook(data=rows)
    for target in ["class", *rows[0], rows[1][-1]]:
        with pytest.raises(TabsymError, match=r"no header.*header=False.*header=True"):
            read(content, target)
    for position in (3, -1, "3"):
        features, labels = read(content, position, header=False)
        assert features.assign(label=labels).to_numpy(object).tolist() == rows
    with pytest.raises(TabsymError, match="position from 1 to 3"):
        read(content, 0, header=False)


def test_a_header_that_is_like_a_record_is_asked_about(read):
    content = "text,spam\nhello,ham\nbuy now,spam\n"
    with pytest.raises(TabsymError, match="may have no header"):
        read(content, "spam")
    assert list(read(content, "spam", header=True)[1]) == ["ham", "spam"]


@pytest.mark.parametrize("separator", " \t,")
@pytest.mark.parametrize(
    "words", [['5" pipe', '6" pipe'], ['say "hi"', "C:\\dir\\"], ['a","b', '"']], ids=str
)
def test_what_write_table_of_r_writes_comes_back(read, separator, words):
    rows = [["x", "label"], ["1", words[0], "a"], ["2", words[1], "b"]]
    quoted = ([f'"{cell.replace(chr(34), chr(92) + chr(34))}"' for cell in row] for row in rows)
    features, labels = read("".join(separator.join(row) + "\n" for row in quoted))
    assert (features.to_dict("list"), list(labels)) == ({"x": words}, ["a", "b"])


def test_a_backslash_before_a_closing_quote_is_no_escape(read):
    assert read('x,label\n"C:\\dir\\","a"\n"D:\\","b"\n')[0].x.tolist() == ["C:\\dir\\", "D:\\"]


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


@pytest.mark.parametrize("header", ["0,1,2", "400.5,401.5,class"])
def test_numbers_may_name_columns(read, header):
    *names, target = header.split(",")
    features, labels = read(f"{header}\n5.1,3.5,2\n4.9,3.0,1\n", target)
    assert (list(features), list(labels)) == (names, [2, 1])


def test_the_notes_say_what_was_done_where(read):
    features, _ = read("Title\n;a;a;Label\n0;1,5;?;yes\n\n1;2,5;3;Yes\n")
    assert list(features) == ["a", "a.1"]
    assert features.attrs["notes"] == [
        "Split the columns at semicolons.",
        "Skipped line 1, above the header.",
        "Dropped the empty line 4.",
        "Dropped column 1, which has no name: it is a saved index.",
        "Column 'a.1': renamed, as its name was taken.",
        "Column 'a': read with a comma as the decimal mark.",
        "Column 'a.1': read '?' as missing.",
        "Column 'Label': kept 'yes', 'Yes' apart, though they look alike.",
        "Took the column 'Label' for the target 'label'.",
    ]
    assert read("a,label\n1.5,x\n")[0].attrs["notes"] == []


def test_sparse_arff_omits_zeros_and_first_categories(read):
    features, labels = read(ARFF_HEADER + "{0 3, 2 a, 4 mild}\n{1 ?, 2 b, 3 90210}\n")
    assert values(features["age"]) == [3, 0]
    assert values(features["income"]) == [0, None]
    assert (list(features["zip"]), list(labels)) == (["01234", "90210"], ["mild", "None"])


@pytest.mark.parametrize("comment", ["", " % once {s,l}", "%}", "\t% it's {", ' % "a" % {b}'])
@pytest.mark.parametrize(
    ("levels", "expected"),
    [
        ("small,large", ["small", "large"]),
        ("'5 %', '} %' ", ["5 %", "} %"]),
        ('"{a}", "it\'s % b"', ["{a}", "it's % b"]),
        ("5%,10%", ["5%", "10%"]),
    ],
)
def test_an_arff_comment_may_follow_any_line(read, levels, expected, comment):
    head = ["@relation r", f"@attribute 'a % b' {{{levels}}}", "@attribute label string", "@data"]
    rows = [f"{level.strip()},'p'" for level in levels.split(",")]
    features, _ = read("".join(f"{line} {comment}\n" for line in head + rows))
    assert features.to_dict("list") == {"a % b": expected}
    assert read("\n".join([head[0], head[1] + comment, *head[2:], *rows]))[0].equals(features)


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


def test_a_merged_cell_labels_all_its_rows(read):
    rows = [["x", "label"], [1, "a"], [2], [3, "b"]]
    assert list(read(as_workbook(merge="B2:B3", data=rows))[1]) == ["a", "a", "b"]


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


def test_paths(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "my table.txt").write_bytes(CSV.encode())
    for path in ("~/my table.txt", Path("~/my table.txt")):
        assert_is_the_table(*read_table(path, "label"))
    for path, cause in [("~/other.csv", "No such file"), ("~", "directory")]:
        with pytest.raises(TabsymError, match=cause):
            read_table(path, "label")


def test_the_documented_example_runs_without_torch(tmp_path):
    page = (Path(__file__).parents[1] / "docs/your-table.md").read_text()
    example, output = re.findall(r"```(?:python|text)\n(.*?)```", page, flags=re.DOTALL)
    code = f"{example}\nimport sys; assert 'torch' not in sys.modules"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    assert done.stdout == output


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


@settings(max_examples=150)
@given(st.sampled_from(list(FORMATS.values())), st.floats(0, 1), st.binary(max_size=3))
def test_damage_gives_a_table_or_a_refusal(read, content, where, junk):
    at = int(where * len(content))
    with suppress(TabsymError):
        features, labels = read(content[:at] + junk + content[at + 2 :])
        assert 0 < len(features) == len(labels) <= len(TABLE)
