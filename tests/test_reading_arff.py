"""ARFF's sparse rows and comments."""

import pytest

from table_files import ARFF_HEADER, values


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
