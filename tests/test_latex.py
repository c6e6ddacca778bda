"""The typeset tables, through a real TeX."""

import shutil

import pandas as pd
import pytest

from tabsym.reporting.typeset import TypesetTable
from workflow import ROOT, run

AWKWARD = [
    "50% & $5",
    r"a_b^c ~ #1 {x} \\",
    "[first]",
    "≤1k ±.1 \N{EN DASH} é",
    r"\(\alpha_1\) < >",
]


@pytest.mark.system
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_the_references_tables_and_awkward_labels_compile(tmp_path):
    shown = pd.DataFrame(dict.fromkeys(AWKWARD, AWKWARD), AWKWARD)
    (tmp_path / "labels.tex").write_text(TypesetTable(AWKWARD[0], shown, shown).latex("my_preset"))
    tables = [tmp_path / "labels.tex", *ROOT.glob("results/reference/tables/*.tex")]
    assert len(tables) > 15
    lines = [
        r"\documentclass[twocolumn]{article}\usepackage{booktabs,graphicx}\begin{document}",
        *(table.read_text(encoding="utf-8") + r"\clearpage" for table in tables),
        r"\end{document}",
    ]
    (tmp_path / "all.tex").write_text("\n".join(lines), encoding="utf-8")
    output = run(tmp_path, "pdflatex", "-interaction=nonstopmode", "-halt-on-error", "all.tex")
    assert "Output written on all.pdf" in output
    assert "Missing character" not in (tmp_path / "all.log").read_text(errors="replace")
