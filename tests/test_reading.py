"""Every format, layout and archive gives the same table."""

import bz2
import csv
import gzip
import lzma
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pandas.testing import assert_frame_equal

from table_files import (
    COMPRESSORS,
    CSV,
    FORMATS,
    ROWS,
    TABLE,
    as_workbook,
    written,
)
from tabsym.data.reading import read_table
from tabsym.errors import TabsymError


def as_csv(**options):
    return TABLE.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def with_incomes(*incomes, **options):
    return TABLE.assign(income=incomes).to_csv(index=False, **options)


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


def test_an_archive_may_have_several_members(read):
    for compress in (gzip.compress, bz2.compress, lzma.compress):
        assert_is_the_table(*read(compress(CSV[:50].encode()) + compress(CSV[50:].encode())))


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
