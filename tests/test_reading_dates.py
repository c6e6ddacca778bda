import io
from datetime import UTC, date, datetime, time, timedelta

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyarrow import feather, orc

from tabsym.data.reading import dates
from tabsym.errors import TabsymError

EVE, FAR = datetime(2020, 12, 31), datetime(9999, 12, 31)


def as_csv(**columns):
    return pd.DataFrame(columns).assign(label="a").to_csv(index=False)


def as_arff(kind, *cells):
    head = f"@relation r\n@attribute x {kind}\n@attribute label {{a}}\n@data\n"
    return head + "".join(f"{cell},a\n" for cell in cells)


def as_workbook(*cells):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in [["x", "label"], *([cell, "a"] for cell in cells)]:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def typed(write, **options):
    def as_bytes(*cells):
        write(pa.table({"x": cells, "label": ["a"] * len(cells)}), file := io.BytesIO(), **options)
        return file.getvalue()

    return as_bytes


def as_stata(*cells):
    frame = pd.DataFrame({"x": pd.to_datetime(cells), "label": "a"})
    frame.to_stata(file := io.BytesIO(), write_index=False)
    return file.getvalue()


def times(column):
    assert column.dtype.kind in "mM"
    return [None if pd.isna(value) else value for value in column]


DAYS = [
    "{0:%Y-%m-%d}",
    "{0:%Y/%m/%d}",
    "{0:%d/%m/%Y}",
    "{0:%m/%d/%Y}",
    "{0.month}/{0.day}/{0:%y}",
    "{0:%d/%m/%y}",
    "{0:%d.%m.%Y}",
    "{0:%d.%m.%y}",
    "{0.day}. {0.month}. {0.year}",
    "{0:%m-%d-%Y}",
    "{0:%d-%b-%Y}",
    "{0:%d-%b-%y}",
    "{0:%d%b%Y}",
    "{0:%b} {0.day}, {0.year}",
    "{0:%A}, {0.day} {0:%B %Y}",
]
CLOCKS = {
    "": timedelta(days=1),
    " {0:%H:%M}": timedelta(minutes=1),
    " {0.hour}:{0:%M:%S}": timedelta(seconds=1),
    ", {0:%I:%M:%S %p}": timedelta(seconds=1),
    "T{0:%H:%M:%S.%f}Z": timedelta(microseconds=1),
}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.lists(st.none() | st.datetimes(datetime(1969, 1, 1), datetime(2025, 12, 31)), max_size=5),
    st.sampled_from(DAYS),
    st.sampled_from(list(CLOCKS)),
    st.sampled_from([str, str.upper]),
)
def test_every_spelling_gives_the_same_times(read, moments, day, clock, case):
    # The first one shows where the day stands.
    moments = [m and m - (m - EVE) % CLOCKS[clock] for m in [datetime(2021, 3, 25, 17), *moments]]
    cells = [case((day + clock).format(moment)) if moment else "NA" for moment in moments]
    assert times(read(as_csv(x=cells))[0].x) == moments


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2020-12-31", "2020-12-31 08:30", "unknown"], [EVE, EVE + timedelta(hours=8.5), None]),
        (["2020-12-31T02:00+02:00", "2020-12-30T19:00:00-0500", "2020-12-31 0:00 UTC"], [EVE] * 3),
        (["2020-12-31 00:00:00.000000000", "9999-12-31"], [EVE, FAR]),
        (["9999-12-31T23:00:00Z", "0001-01-01"], [FAR + timedelta(hours=23), datetime(1, 1, 1)]),
        (["31/12/9999", "01/02/1600"], [FAR, datetime(1600, 2, 1)]),
        (["December 31st, 2020", "31 Dec. 2020", "31/12/2020", "0000-00-00"], [*[EVE] * 3, None]),
        (["01/01/2020", "02/02/2020"], [datetime(2020, 1, 1), datetime(2020, 2, 2)]),
        (["2020-12", "Sept 2021"], [datetime(2020, 12, 1), datetime(2021, 9, 1)]),
        (["31.12.20", "1.2.20"], [EVE, datetime(2020, 2, 1)]),
        (
            ["1 days 02:00:00", "-1 days +23:00:00", "0:30:00"],
            [timedelta(hours=h) for h in (26, -1, 0.5)],
        ),
    ],
    ids=str,
)
def test_dates_in_text(read, cells, expected):
    assert times(read(as_csv(x=cells))[0].x) == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["1.2.3", "1.2.4", "2.0.1"],
        ["1.2.10", "1.3.12"],
        ["3.11.10", "3.12.11", "3.13.10"],
        ["14.2.10", "14.2.11", "14.2.1"],
        ["2021.1.3", "2021.2.0"],
        ["10-19", "20-29", "1-5"],
        ["1.5-10", "2.5-12"],
        ["2-4-10", "3-1-12"],
        ["12-34-56", "40-47-84", "20-01-15"],
        ["2010-11", "2011-12", "2012-13"],
        ["2020-01-01-0001", "2020-01-01-0002"],
        ["555-12-1234", "123-45-6789"],
        ["March", "May", "Dec"],
        ["MAR2020", "DEC1999"],
        ["1/2", "3/4"],
        ["3:2", "16:9", "10:30"],
        ["now", "today"],
        [20201231, 20210101],
        [2020, 2021],
    ],
    ids=str,
)
def test_what_only_looks_like_a_date_stays_as_it_is(read, cells):
    assert list(read(as_csv(x=cells))[0].x) == cells


@pytest.mark.parametrize("spelling", ["0{}/03/2020", "0{}.03.20", "{}-3-2020 10:00"])
def test_day_and_month_are_never_guessed(read, spelling):
    cells = [spelling.format(3), None, spelling.format(4)]
    with pytest.raises(
        TabsymError, match=f"'x', line 4 has '{cells[2]}'.* day and month.* 2020-12"
    ):
        read(as_csv(x=cells))
    for others in [{"iso": "2020-12-31"}, {"uk": "31/12/2020", "us": "12/31/2020"}]:
        with pytest.raises(TabsymError, match="day and month"):
            read(as_csv(x=cells, **others))


@pytest.mark.parametrize(("other", "month"), [("31/12/2020", 2), ("12/31/2020", 1)])
def test_another_column_settles_day_and_month(read, other, month):
    features, _ = read(as_csv(x=["01/02/2020"], y=other))
    assert times(features.x) == [datetime(2020, month, 3 - month)]
    order = "day" if month == 2 else "month"
    assert features.attrs["notes"] == [f"Columns 'x', 'y': read as times, with the {order} first."]


@pytest.mark.parametrize("stray", ["soon", "30/02/2020", "12/31/2020", "31/12/2020 25:00", "44196"])
def test_a_stray_among_dates_is_refused(read, stray):
    with pytest.raises(TabsymError, match=f"'x' holds dates, but line 5 has '{stray}'"):
        read(as_csv(x=["31/12/2020", None, "30/12/2020", stray, stray]))


@pytest.fixture
def in_2026(monkeypatch):
    class Clock(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime(2026, 6, 1, tzinfo=tz)

    monkeypatch.setattr(dates, "datetime", Clock)


SHORT_YEARS = {
    "excel": lambda years: as_csv(x=[f"15-Mar-{year % 100:02}" for year in years]),
    "us": lambda years: as_csv(x=[f"3/15/{year % 100:02} 0:00+0000" for year in years]),
    "german": lambda years: as_csv(x=[f"15.03.{year % 100:02}" for year in years]),
    "arff": lambda years: as_arff("date yyMMdd", *(f"{year % 100:02}0315" for year in years)),
}


@pytest.mark.usefixtures("in_2026")
@pytest.mark.parametrize("write", SHORT_YEARS.values(), ids=SHORT_YEARS)
@pytest.mark.parametrize(
    "years",
    [[1965, 1982, 1949, 1999], range(1931, 2008), [1975, 2001, 2026], range(2019, 2033)],
    ids=["a few births", "many births", "the past", "due dates"],
)
def test_a_two_digit_year_takes_the_century_of_its_column(read, write, years):
    assert times(read(write(years))[0].x) == [datetime(year, 3, 15) for year in years]


@pytest.mark.usefixtures("in_2026")
@pytest.mark.parametrize("write", SHORT_YEARS.values(), ids=SHORT_YEARS)
@pytest.mark.parametrize(
    "years",
    [range(1935, 1966), range(1922, 1966), range(1920, 2006), range(2025, 2056)],
    ids=["all old", "old and very old", "all ages", "long loans"],
)
def test_a_century_that_nothing_settles_is_refused(read, write, years):
    with pytest.raises(TabsymError, match=r"'x' .* may be 19(\d\d) or 20\1.* four digits"):
        read(write(years))


@pytest.mark.usefixtures("in_2026")
def test_a_four_digit_year_is_never_moved(read):
    found = read(as_csv(x=["15-Mar-65", None, "15-Mar-2065", "15-Mar-1980", "31-Dec-9999"]))[0].x
    assert found.dropna().dt.year.tolist() == [1965, 2065, 1980, 9999]


def test_a_date_among_words_is_noted(read):
    features, _ = read(as_csv(x=["call back", "2020-12-31", "paid"]))
    assert features.attrs["notes"] == [
        "Column 'x': kept as text, since 'call back' stands among its dates."
    ]


WRITERS = {
    "parquet": typed(pq.write_table),
    "spark": typed(pq.write_table, use_deprecated_int96_timestamps=True, store_schema=False),
    "feather": typed(feather.write_feather),
    "xlsx": as_workbook,
    "orc": typed(orc.write_table),
    "stata": as_stata,
}


@pytest.mark.parametrize("write", WRITERS.values(), ids=WRITERS)
def test_typed_dates_are_times(read, write):
    moments = [datetime(2020, 1, 2, 8, 30), None, datetime(2020, 3, 4)]
    assert times(read(write(*moments))[0].x) == moments
    assert times(read(write(date(2020, 1, 2)))[0].x) == [datetime(2020, 1, 2)]


@pytest.mark.parametrize("kind", ["parquet", "spark", "feather", "xlsx"])
def test_typed_far_dates_durations_and_times_of_day(read, kind):
    write, spans = WRITERS[kind], [timedelta(hours=h) for h in (1.5, 50, -1, 50.5)]
    assert times(read(write(FAR, EVE))[0].x) == times(read(write(FAR.date(), EVE.date()))[0].x)
    assert times(read(write(FAR, EVE))[0].x) == [FAR, EVE]
    assert times(read(write(time(1, 30), time(0), None))[0].x) == [spans[0], timedelta(0), None]
    if kind != "spark":  # which has no durations
        assert times(read(write(*spans))[0].x) == spans


def test_a_sheet_keeps_dates_before_1900(read):
    moments = [datetime(1850, 1, 2), datetime(1899, 12, 1, 3, 4), datetime(1901, 5, 6)]
    assert times(read(as_workbook(*moments))[0].x) == moments
    assert times(read(as_workbook(*moments[:2]))[0].x) == moments[:2]


def test_a_typed_zone_is_kept(read):
    assert times(read(WRITERS["parquet"](EVE.replace(tzinfo=UTC)))[0].x) == [
        EVE.replace(tzinfo=UTC)
    ]


@pytest.mark.parametrize(
    ("kind", "cell", "expected"),
    [
        ("date", "2020-12-31T08:30:00", datetime(2020, 12, 31, 8, 30)),
        ("DATE % of birth", "2020-12-31", EVE),
        ("date yyyyMMdd", "99991231", FAR),
        ("date 'dd/MM/yyyy' % {British}", "01/02/2020", datetime(2020, 2, 1)),
        ('date "M/d/yy h:mm a"', "'1/2/20 8:30 PM'", datetime(2020, 1, 2, 20, 30)),
        ("date \"dd MMM yyyy'T'HH:mmZ\"", "'31 Dec 2020T01:00+0100'", EVE),
        (r"date 'yyyy-dd-MM\'T\'HH'", "2020-01-02T08", datetime(2020, 2, 1, 8)),
    ],
)
def test_an_arff_date_follows_its_format(read, kind, cell, expected):
    assert times(read(as_arff(kind, cell, "?"))[0].x) == [expected, None]


def test_an_arff_date_that_does_not_fit_is_refused(read):
    with pytest.raises(TabsymError, match=r"'x' does not fit.*dd/MM/yyyy.*12/31/2020"):
        read(as_arff("date dd/MM/yyyy", "12/31/2020"))


def test_dates_as_labels_stay_text(read):
    assert list(read(as_csv(x=["01/02/2020", "soon"]), "x")[1]) == ["01/02/2020", "soon"]
    arff = as_arff("date yyyy-MM-dd", "2020-12-31", "?")
    for content in [arff, *(write(EVE, None) for write in WRITERS.values())]:
        labels = read(content, "x")[1]
        assert (labels[0], pd.isna(labels[1])) == ("2020-12-31", True)
