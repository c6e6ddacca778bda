"""Text in any encoding gives the same numbers."""

import pytest

from table_files import CSV, column_of, values
from tabsym.errors import TabsymError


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


def test_a_given_encoding_replaces_the_guess(read):
    features, _ = read(column_of(["İzmir", "Muş"]).encode("cp1254"), encoding="cp1254")
    assert (list(features.x), features.attrs["notes"]) == (["İzmir", "Muş"], [])
    for encoding, cause in [("utf-8", "can't decode"), ("klingon", "unknown encoding")]:
        with pytest.raises(TabsymError, match=cause):
            read(CSV.encode("cp1252"), encoding=encoding)
