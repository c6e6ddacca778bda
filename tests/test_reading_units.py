import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tabsym.data.reading import read_table
from tabsym.errors import TabsymError

WEIGHTS = [50.5 + 1.5 * n for n in range(36)]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("units") / "table.csv"

    def read(cells, target="label", sep=","):
        pd.DataFrame({"x": cells, "half": 0.5, "label": "a"}).to_csv(path, index=False, sep=sep)
        return read_table(path, target)

    return read


def in_turn(numbers, *spellings):
    return [spellings[i % len(spellings)].format(number) for i, number in enumerate(numbers)]


SPELLINGS = [
    *("{} kg", "{}kg", "{}g", "{} months", "{} kg/m2", "{} l/100km", "{} sq. ft.", "{} mm Hg"),
    *("{} year(s)", "{}/min", '{}"', "{} USD", "USD {}", "R$ {}", "Rs. {}", "${}k", "${}/hr"),
]


@settings(max_examples=100, derandomize=True)
@given(
    st.lists(st.integers(-(10**7), 10**7), min_size=2, max_size=6, unique=True),
    st.sampled_from(SPELLINGS),
    st.sampled_from(["{}", "{:,.2f}", "{:.7e}"]),
    st.sampled_from(",;\t"),
)
def test_a_shared_unit_changes_no_number(read, cents, spelling, digits, separator):
    numbers = [amount / 100 for amount in cents]
    features, _ = read([spelling.format(digits.format(n)) for n in numbers], sep=separator)
    assert features.x.tolist() == numbers


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1 year", "2 years", "3 Years", "n/a"], [1, 2, 3]),
        (["1 day ago", "3 days ago"], [1, 3]),
        (["5 lbs.", "6lb"], [5, 6]),
        (["0", "5 mg", "10 mg"], [0, 5, 10]),
        (["06 months", "12 months"], [6, 12]),
        (["71,5 kg", "80 KG"], [71.5, 80]),
        (["1e1%", "25%"], [0.1, 0.25]),
    ],
    ids=str,
)
def test_a_unit_may_be_written_as_people_type_it(read, cells, expected):
    assert read(cells)[0].x.dropna().tolist() == expected


@pytest.mark.parametrize(
    "cells",
    [
        ["5 mW", "6 MW"],
        ["5 ms", "6 m"],
        ["5 g", "6 kg"],
        ["4WD", "4WD", "4WD", "FWD"],
        ["3rd party", "None"],
        ["< 1 year", "1 year", "2 years", "10+ years"],
        ["25-34 years", "35-44 years"],
        ["3 star", "4-star"],
        ["Ward 1", "Ward 2"],
        ["E11.9", "E10.1"],
        ["007A", "012A"],
        ["1st", "2nd", "3rd", *in_turn(range(4, 21), "{}th")],
        in_turn(range(1, 40), "{}A", "{}B"),
        in_turn(range(1960, 2020), "{}Q1", "{}Q2", "{}Q3", "{}Q4"),
        in_turn(range(1961, 2020), "{} Spring", "{} Fall"),
        in_turn(range(1, 40), "{} Main St", "{} Oak Ave"),
    ],
    ids=lambda cells: cells[0],
)
def test_levels_and_codes_stay_text(read, cells):
    assert read(cells)[0].x.tolist() == cells


@pytest.mark.parametrize(
    ("cells", "stray"),
    [
        ([*in_turn(WEIGHTS, "{} kg"), "heavy"], "heavy"),
        ([*in_turn(WEIGHTS, "{} kg"), "<5 kg"], "<5 kg"),
        ([*in_turn(WEIGHTS, "{} sq ft"), "large"], "large"),
        ([*in_turn(range(30), "{}"), "5k"], "5k"),
        (in_turn(WEIGHTS, "{} lb", "{} kg", "{} kg"), "50.5 lb"),
        (in_turn(WEIGHTS, "{}", "{}", "{} kg"), "53.5 kg"),
        (in_turn(WEIGHTS, "{}%", "{}%", "{}"), "53.5"),
        (in_turn(WEIGHTS, "${}", "€{}", "${}"), "€52.0"),
        (in_turn(range(1, 41), "{} days", "{} weeks", "{} years"), "2 weeks"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_second_unit_or_a_word_among_measurements_is_refused(read, cells, stray):
    with pytest.raises(TabsymError, match=f"line {cells.index(stray) + 2} has '{stray}'"):
        read(cells)


def test_a_class_keeps_its_unit(read):
    assert read(["36 months", "60 months"], "x")[1].tolist() == ["36 months", "60 months"]
