"""Every figure of the reference can be read in a column and on a page."""

import re
from functools import cache
from itertools import combinations
from types import SimpleNamespace

import pandas as pd
import pytest
from matplotlib.text import Text

import tabsym
from tabsym.reporting.inputs import for_analysis
from tabsym.reporting.plots import panels
from tabsym.reporting.saving import lay_out
from tabsym.reporting.steps import showing
from tabsym.reporting.style import USUAL, paper_style
from tabsym.results.folder import Folder
from tabsym.studies import summary
from tabsym.studies.scale.presentation import spread_and_skill
from workflow import ROOT

REFERENCE = ROOT / "results/reference"
TALLEST, SMALLEST_AXES, SMALLEST_TYPE = 8.5, 0.8, 6  # inches, inches, points
RULES = "".join(path.read_text() for path in sorted(ROOT.glob("rules/*.smk")))
FIGURES = {
    name: function if ":" in function else f"summary:{function}"
    for block in re.findall(r"(?s)FIGURES \|= \{.*?\n\}", RULES)
    for name, function in re.findall(r'"(\w+)": \w+\(\s*"([\w.:]+)"', block)
}


@cache
def reference():
    """Return each study's tables, and those that span the studies."""
    folder, stored, studies = Folder(REFERENCE), tabsym.load_results(REFERENCE), {}
    for study in folder.studies:
        prefix = f"{study}_"
        derived = {
            name.removeprefix(prefix): table.drop(columns="preset")
            for name, table in stored.items()
            if name.startswith(prefix)
        }
        studies[study] = derived | for_analysis(folder.measured(study))
    every = {f"{study}_{name}": t for study, own in studies.items() for name, t in own.items()}
    ranked = {name: t.assign(borrowed="") if "_keys" in name else t for name, t in every.items()}
    spanning = summary.effects(every) | summary.leaderboard(ranked) | spread_and_skill(every)
    return studies | {"summary": every | spanning}


def drawn(function, width):
    tables = reference()[re.match(r"\w+", function)[0]]
    models = pd.concat(table for name, table in tables.items() if name.endswith("models"))
    figures = USUAL.model_copy(update={"width": width})
    given = SimpleNamespace(tables=tables, models=models, figures=figures, has_results=True)
    return showing(given, function)


def labels_of(figure):
    """Return the texts that are printed. An axis also keeps ticks beyond its ends."""
    unused = set()
    for axes in figure.findobj(lambda artist: hasattr(artist, "xaxis")):
        for axis in (axes.xaxis, axes.yaxis):
            in_view = axis._update_ticks() if axis.get_visible() else []
            ticks = {*axis.majorTicks, *axis.minorTicks}.difference(in_view)
            unused.update(label for tick in ticks for label in (tick.label1, tick.label2))
    return [t for t in figure.findobj(Text) if t.get_visible() and t.get_text() and t not in unused]


def faults(figure):
    page, inches = lay_out(figure, "standard"), figure.dpi_scale_trans.inverted()
    if page.height > TALLEST:
        yield f"too tall: {page.height:.2f} inches"
    for axes in figure.axes:
        if min(size := axes.bbox.transformed(inches).size) < SMALLEST_AXES:
            yield f"squeezed: {size.round(2)} inches"
    # A text's box has some air around its letters.
    boxes = {t: t.get_window_extent().transformed(inches).padded(-0.004) for t in labels_of(figure)}
    for text, box in boxes.items():
        if text.get_fontsize() < SMALLEST_TYPE:
            yield f"small type: {text.get_text()!r}"
        if not (page.contains(*box.p0) and page.contains(*box.p1)):
            yield f"cut off: {text.get_text()!r}"
    for first, second in combinations(boxes, 2):
        if boxes[first].overlaps(boxes[second]):
            yield f"overlap: {first.get_text()!r} and {second.get_text()!r}"


def test_every_figure_of_the_reference_is_checked():
    assert {path.stem for path in REFERENCE.glob("figures/*.png")} <= FIGURES.keys()


@pytest.mark.parametrize("width", [3.3, 7])
@pytest.mark.parametrize("name", FIGURES)
def test_a_figure_is_legible(name, width):
    with drawn(FIGURES[name], width) as figure:
        assert list(faults(figure)) == []


@pytest.mark.parametrize(
    ("fault", "spoil"),
    [
        ("too tall", lambda axes: axes.figure.set_figheight(9)),
        ("squeezed", lambda axes: axes.set_yticks([0], ["m" * 24])),
        ("small type", lambda axes: axes.set_title("a", size=5)),
        ("cut off", lambda axes: axes.figure.text(0.99, 0.5, "beyond the edge")),
        ("overlap", lambda axes: axes.set_xticks([0.5, 0.51], ["first", "second"])),
    ],
)
def test_each_fault_is_found(fault, spoil):
    with paper_style(USUAL.model_copy(update={"width": 3.3})):
        figure, (axes,) = panels(1, 2)
        spoil(axes)
        assert {found.partition(":")[0] for found in faults(figure)} == {fault}
