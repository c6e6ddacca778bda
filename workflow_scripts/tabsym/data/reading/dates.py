"""Dates and durations in text. Patterns tell them from codes, and pandas reads them."""

from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from tabsym.data.reading.grid import Grid
from tabsym.data.reading.numerals import every, some
from tabsym.data.reading.request import Request
from tabsym.errors import TabsymError

_MONTH = "jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec"
_NAME = rf"({_MONTH})(r?uary|ch|il|e|y|ust|t|t?ember|ober)?[.,]?"
_DAY = r"\d\d?(st|nd|rd|th|\.)?"
_DIGITS = "|".join(rf"\d{{1,4}}{mark}\d\d?{mark}\d{{1,4}}" for mark in ("-", "/", r"\. ?"))
_DATE = (
    rf"(?i)^((mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?({_DIGITS}|(19|20)\d\d-\d\d|"
    rf"({_DAY}|\d{{4}})[-/ ]?{_NAME}[-/ ]?\d+|{_NAME}[-/ ]({_DAY}(, ?|[-/ ])\d+|(19|20)\d\d))"
)
_CLOCK = r"(?i)([\d:]+([.,]\d+)?(\s?[ap]m)? ?(z|utc|gmt|[+-]\d\d(:?\d\d)?)?)?"
_DATE_AND_CLOCK = r"(?s)^(?P<date>.*?)(?:[T:, ]+(?P<clock>\d\d?:\d\d.*))?$"
_DURATION = r"^(-?\d+ days?,? \+?)?\d+:[0-5]\d:[0-5]\d(\.\d+)?$"
_FORMATS = ("%Y %m %d", "%d %b %Y", "%b %d %Y", "%d %b %y", "%b %d %y", "%Y %b %d", "%b %Y")
_ORDERS = {"day first": ("%d %m %Y", "%d %m %y"), "month first": ("%m %d %Y", "%m %d %y")}
_NEAR_YEARS = 10  # dates so close to each other are in one century
# Versions, part numbers and seasons, as in 3.11.10, 2-4-10 and 2011-12.
_LIKE_A_CODE = r"^([1-9]\d?(\.[1-9]\d?\.|-[1-9]\d?-)[1-9]\d|\d{4}(-\d\d|(\.[1-9]\d?){2}))$"


def read_times(grid: Grid, request: Request) -> dict[str, pd.Series]:
    """The columns that hold times. Where day and month could trade places, the others decide."""
    columns = {name: found for name in grid.columns if (found := _readings(name, grid, request))}
    in_use = {order for found in columns.values() if len(found) == 1 for order in found if order}
    typed = {}
    for name, found in columns.items():
        if len(orders := found if len(found) == 1 else in_use) != 1:
            raise TabsymError(
                f"In column {name!r}, {grid.cell(name, np.not_equal(*found.values()))}, whose day "
                "and month cannot be told apart, and no other date settles it. Write the dates as "
                "in 2020-12-31, or save them as dates in xlsx or Parquet."
            )
        typed[name] = times = found[order := min(orders)]
        if times.dtype.kind == "M":
            has_year = pc.match_substring_regex(grid.columns[name], r"^[^:]*\d{4}").fill_null(True)
            typed[name] = in_their_century(name, times, ~has_year.to_pandas())
        request.note(f"read as times, with the {order}" if order else "read as times", name)
    return typed


def with_formats(texts: pd.Series, *formats: str) -> pd.Series:
    """By the first format that fits, or NaT. Times with a zone become UTC."""
    times = pd.Series(pd.NaT, texts.index, "datetime64[us, UTC]")
    for codes in formats:
        found = pd.to_datetime(texts[times.isna()], format=codes, errors="coerce", utc=True)
        times = times.fillna(found.dt.as_unit("us"))
        # pandas 2 knows only the years from 1678 to 2261.
        for index, text in texts[times.isna()].dropna().items() if pd.__version__ < "3" else ():
            with suppress(ValueError):
                moment = datetime.strptime(text, codes)
                times[index] = moment.replace(tzinfo=moment.tzinfo or UTC)
    return times.dt.tz_localize(None)


def in_their_century(name: str, times: pd.Series, has_two_digits: pd.Series | bool) -> pd.Series:
    """Two digits were read as 1969 to 2068. Where that is in the future, the other dates decide."""
    years, now = times.dt.year, datetime.now(UTC).year
    ahead, past = years[(years > now) & has_two_digits], years[years <= now]
    if ahead.empty or ahead.max() - past.max() <= _NEAR_YEARS:
        return times
    if ahead.min() - past.max() > max(_NEAR_YEARS, past.min() - (ahead.max() - 100)):
        return times.mask((years > now) & has_two_digits, times - pd.DateOffset(years=100))
    raise TabsymError(
        f"Column {name!r} has a two-digit year that may be {ahead.max() - 100:.0f} or "
        f"{ahead.max():.0f}, and its other dates do not settle it. Write years with four digits."
    )


def _readings(name: str, grid: Grid, request: Request) -> dict[str, pd.Series]:
    """A column's times under each order that reads it all, or nothing if it is text."""
    if not some(cells := grid.columns[name], f"{_DATE}($|[T:, ])|{_DURATION}"):
        return {}
    found = _under_each_order(cells)
    best = max(found.values(), key=pd.Series.count)
    found = {order: times for order, times in found.items() if times.count() == best.count()}
    dates, others = cells.filter(best.notna().values), cells.filter(best.isna().values).drop_null()
    is_doubtful = len(found) > 1 or ("month first" in found and some(dates, r"\."))
    if not len(dates) or (every(dates, _LIKE_A_CODE) and (is_doubtful or some(others, r"\d"))):
        return {}
    if len(others.unique()) > len(dates.unique()):
        request.note(f"kept as text, since {others[0].as_py()[:40]!r} stands among its dates", name)
    elif len(others):
        raise grid.stray(name, best.isna(), "dates")
    return {} if len(others) else found


def _under_each_order(cells: pa.Array) -> dict[str, pd.Series]:
    """Parse with the day first and with the month first. If both agree, the only key is empty."""
    durations = pc.if_else(pc.match_substring_regex(cells, _DURATION), cells, None)
    if 2 * pc.count_distinct(durations).as_py() >= pc.count_distinct(cells).as_py():
        return {"": pd.to_timedelta(durations.to_pandas(), errors="coerce")}
    # Dates and clock times each repeat far more than the two together, so they are read apart.
    parts = pc.extract_regex(cells.fill_null(""), _DATE_AND_CLOCK).flatten()
    (date_of, dates), (clock_of, clocks) = (part.to_pandas().factorize() for part in parts)
    fields = dates.str.lower().str.findall(rf"\d+|{_MONTH}").str.join(" ")
    dates = pd.Series(fields).where(dates.str.fullmatch(_DATE))
    clocks = ("1970-01-01 " + clocks).str.strip().where(clocks.str.fullmatch(_CLOCK))
    clocks = pd.to_datetime(clocks, format="mixed", errors="coerce", utc=True).tz_convert(None)
    since_midnight = clocks.to_numpy("M8[us]").view("m8[us]")[clock_of]
    days = (with_formats(dates, *codes, *_FORMATS, "%Y %m").values for codes in _ORDERS.values())
    one, other = (pd.Series(day[date_of] + since_midnight) for day in days)
    return {"": one} if one.equals(other) else dict(zip(_ORDERS, (one, other), strict=True))
