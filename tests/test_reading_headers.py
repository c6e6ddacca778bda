"""A record is never taken for the header, nor the header for a record."""

import pytest

from table_files import as_workbook
from tabsym.errors import TabsymError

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


@pytest.mark.parametrize("header", ["0,1,2", "400.5,401.5,class"])
def test_numbers_may_name_columns(read, header):
    *names, target = header.split(",")
    features, labels = read(f"{header}\n5.1,3.5,2\n4.9,3.0,1\n", target)
    assert (list(features), list(labels)) == (names, [2, 1])
