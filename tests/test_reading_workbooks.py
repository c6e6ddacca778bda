import zipfile
from datetime import datetime

import pandas as pd
import pytest
import xlsxwriter
import xlwt

from table_files import as_workbook
from tabsym.data.reading import read_table
from tabsym.errors import TabsymError

PRICES = [3, 0, 7]


def write_doubles(path, values, sheet_name="data"):
    """A sheet of prices, after a summary that has a formula too. XlsxWriter's own value is 0."""
    with xlsxwriter.Workbook(path) as book:
        book.add_worksheet("summary").write("B2", "=1+1")
        sheet = book.add_worksheet(sheet_name)
        sheet.write_row(0, 0, ["price", "double", "label"])
        for row, (price, value) in enumerate(zip(PRICES, values, strict=True), 1):
            sheet.write_row(row, 0, [price, None, "a"])
            sheet.write_formula(row, 1, f"=2*A{row + 1}", None, value)
    return path


def rewritten(path, *replacements):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(path.with_stem("new"), "w") as new:
        for name in old.namelist():
            xml = old.read(name)
            for before, after in replacements:
                xml = xml.replace(before, after)
            new.writestr(name, xml)
    return path.with_stem("new")


STRICT = [
    (b"schemas.openxmlformats.org/%b/2006/%b" % part, b"purl.oclc.org/ooxml/%b/%b" % part)
    for part in [(b"spreadsheetml", b"main"), (b"officeDocument", b"relationships")]
]
SHARED_FORMULAS = [(b"<f>2*A%d</f>" % row, b'<f t="shared" si="0"/>') for row in (2, 3, 4)]


@pytest.mark.parametrize("changes", [[], STRICT, SHARED_FORMULAS], ids=["", "strict", "shared"])
@pytest.mark.parametrize("values", [[0, 0, 0], ["", "", ""]], ids=["zero", "empty"])
def test_a_formula_that_was_never_computed_is_refused(tmp_path, values, changes):
    path = rewritten(write_doubles(tmp_path / "t.xlsx", values, 'R&D "2"'), *changes)
    with pytest.raises(TabsymError, match=r"cell B2 was never computed.*recalculate"):
        read_table(path, "label")


@pytest.mark.parametrize("changes", [[], STRICT], ids=["", "strict"])
def test_computed_formulas_are_read_whatever_another_sheet_holds(tmp_path, changes):
    path = rewritten(write_doubles(tmp_path / "t.xlsx", [6, 0, 14]), *changes)
    assert read_table(path, "label")[0].to_dict("list") == {"price": PRICES, "double": [6, 0, 14]}


def test_zeros_that_a_spreadsheet_program_computed_are_read(tmp_path):
    path = rewritten(write_doubles(tmp_path / "t.xlsx", [0, 0, 0]), (b' fullCalcOnLoad="1"', b""))
    assert read_table(path, "label")[0].double.tolist() == [0, 0, 0]


def test_a_chart_and_a_hidden_copy_do_not_hide_the_table(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx", engine="xlsxwriter") as writer:
        chart = writer.book.add_chart({"type": "bar"})
        chart.add_series({"values": "=new!A2:A3"})
        writer.book.add_chartsheet().set_chart(chart)
        for name, x in [("old", [1, 2]), ("new", [3, 4])]:
            pd.DataFrame({"x": x, "label": "a"}).to_excel(writer, sheet_name=name, index=False)
        writer.sheets["old"].hide()
    assert read_table(tmp_path / "t.xlsx", "label")[0].x.tolist() == [3, 4]


def test_an_old_workbook_is_read(tmp_path):
    days, book = [datetime(2020, 1, 2), datetime(1950, 3, 4)], xlwt.Workbook()
    sheet = book.add_sheet("data")
    for column, name in enumerate(["dose", "day", "label"]):
        sheet.write(0, column, name)
    for row, (dose, day) in enumerate(zip([1.234, 2], days, strict=True), 1):
        sheet.write(row, 0, dose)
        sheet.write(row, 1, day, xlwt.easyxf(num_format_str="DD/MM/YY"))
    sheet.write_merge(1, 2, 2, 2, "ill")
    book.save(tmp_path / "t.xls")
    features, labels = read_table(tmp_path / "t.xls", "label")
    assert features.to_dict("list") == {"dose": [1.234, 2], "day": days}
    assert labels.tolist() == ["ill", "ill"]


def test_a_merged_cell_labels_all_its_rows(read):
    rows = [["x", "label"], [1, "a"], [2], [3, "b"]]
    assert list(read(as_workbook(merge="B2:B3", data=rows))[1]) == ["a", "a", "b"]
