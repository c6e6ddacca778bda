import pandas as pd
import pytest

from tabsym.reporting.style import LOOKS
from tabsym.reporting.typeset import TypesetTable
from tabsym.studies.registry import load_settings
from tabsym.studies.rotation import figures as rotation_figures
from tabsym.studies.rotation import statistics as rotation
from tabsym.wording import decimals


@pytest.fixture
def table():
    index = pd.Index(["house_16H", r"50% & $\x{"], name="task")
    shown = pd.DataFrame({"A\nB": ["0.9±.1", "0.8"]}, index)
    marks = pd.DataFrame({"A\nB": ["best", "not_worse"]}, index)
    return TypesetTable("A #caption.", shown.reset_index(), shown, marks)


def test_latex_keeps_text_as_text(table):
    lines = table.latex("my_preset").splitlines()
    assert r"\caption{A \#caption. Preset: my\_preset.}" in lines
    assert r"task & A B \\" in lines
    assert r"house\_16H & \textbf{0.9$\pm$.1} \\" in lines
    assert r"50\% \& \$\textbackslash x\{ & \underline{0.8} \\" in lines


def test_the_figure_of_a_table_has_every_cell(table):
    figure = table.figure()
    figure.draw_without_rendering()
    drawn = {text.get_text(): text.get_fontweight() for text in figure.axes[0].texts}
    assert (drawn["0.9±.1"], drawn[r"50% & $\x{"], len(drawn)) == ("bold", "normal", 6)


def test_numbers_have_no_negative_zero():
    assert [decimals(-1e-9), decimals(float("nan"))] == ["0.0000", "\N{EN DASH}"]


def test_every_model_has_a_colour_of_its_own():
    named = {name for name, model in load_settings().definitions.items() if not model.ordering}
    assert named <= set(LOOKS)  # an ordering is drawn in the colour of its network
    assert len({look.colour for look in LOOKS.values()}) == len(LOOKS)


def test_measured_and_published_values_stand_on_the_same_logarithmic_axis():
    scores = pd.DataFrame({"draw": range(3), "auroc": [0.9, 0.8, 0.7], "mean_change": 0.1}).assign(
        task="pol", model="mlp", protocol="coupled", seed=0, members=1
    )
    measured, published = rotation_figures.std(rotation.controls({"scores": scores})).axes
    assert (measured.get_xscale(), published.get_xscale()) == ("log", "log")
    assert measured.get_xlim() == published.get_xlim()
    assert published.lines[0].get_xdata().tolist() == [0.0001]
