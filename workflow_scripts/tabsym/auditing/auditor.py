"""One model on one table: the columns that each symmetry acts on, and its verdict."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from tabsym.auditing import notes
from tabsym.auditing.experiments import Evidence, Experiment
from tabsym.auditing.fits import Draw, Fitter, ModelFailure
from tabsym.auditing.verdicts import Row, measure, summarise
from tabsym.data.on_columns import OnColumns
from tabsym.models.ignored_columns import ignored_columns
from tabsym.models.instructions import fit_instruction, instructions
from tabsym.progress import say
from tabsym.symmetries import Codes, Element, RowOrder, Symmetry, changes

WARNINGS_SHOWN = 3
MOST_STANDARDISED = 5_000
KINDS = {"numbers": "numerical column", "levels": "unordered category with named levels"}


class Auditor:
    """Raises ModelFailure if the model cannot fit the table as it is."""

    def __init__(self, fitter: Fitter, label: str | None) -> None:
        self.fitter, self.view, self.label = fitter, fitter.view, label
        self.plain = Experiment(fitter, label)
        # By each symmetry's name, once it has been tried.
        self.evidence: dict[str, Evidence] = {}
        self._notes: list[str] = []

    def obstacle(self, symmetry: Symmetry, *, may_fit: bool = True) -> str | None:
        """Return why `symmetry` does not apply to this model and table, or None.

        Without `may_fit`, the model is taken to read every column unless a trial has been made.
        """
        X, task = self.view.context, "classification" if len(self.view.classes) else "regression"
        if symmetry.only_for not in (None, task):
            return f"It applies only to {symmetry.only_for}."
        if (columns := self._columns(symmetry.acts_on, may_fit=may_fit)) is not None:
            if not len(columns):
                return f"The model reads no {KINDS[symmetry.acts_on]} that varies."
            X = OnColumns(symmetry, columns).cells(X)
        return symmetry.obstacle(X.copy(), self.view.target.copy())

    def summary(self, symmetries: Sequence[Symmetry]) -> pd.DataFrame:
        rows, model = [], self.fitter.estimator
        for at, symmetry in enumerate(symmetries):
            if self.label:
                say(f"{self.label}: {symmetry.name}, {at + 1} of {len(symmetries)}")
            row, found = self._row(symmetry)
            if found:
                self.evidence[symmetry.name] = found
            rows.append({"symmetry": symmetry.name, **row})
        summary = summarise(rows, self.fitter.output)
        doubt = self.view.arguments.behind_steps(model)
        for symmetry, row in zip(symmetries, summary.itertuples(), strict=True):
            at, said, is_fault = row.Index, [row.note], row.verdict in ("sensitive", "error")
            if is_fault and doubt and changes(symmetry, "features"):
                said = [f"{doubt}, so it may not have followed X."]
                summary.loc[at, "max_change":"p_holm"] = np.nan
                summary.loc[at, ["verdict", "size"]] = "not_applicable", ""
            elif is_fault or (row.verdict == "invariant" and row.flipped > 0):
                for told in instructions(model, symmetry.name):
                    said.append(f"{told}, so the model breaks this by its own instruction.")
                    said.append("Take columns by name, and name no row, class or level.")
                if row.verdict == "sensitive":
                    said += notes.about_row_orders(self.evidence[symmetry.name], self.plain)
            summary.loc[at, "note"] = " ".join(dict.fromkeys(filter(None, said)))
        return summary

    def remarks(self) -> Iterator[str]:
        standardised = vars(self).get("_standardised")
        # If no rotation needed the standardised fit, make it only for a model at chance.
        if not standardised and notes.is_at_chance(self.plain):
            with suppress(ModelFailure, ValueError):  # the latter if there are no numbers
                view = self.view.standardised(self.view.columns["numbers"])
                standardised = Experiment(replace(self.fitter, view=view), None)
        yield from notes.about_units(self.plain, standardised)
        if ignored := vars(self).get("ignored"):
            yield f"Ignored by the model, and so left alone: {self._named(ignored)}."
        yield from dict.fromkeys(self._notes)
        warned = [text for one in (self.plain, standardised) if one for text in one.warnings]
        for text in list(dict.fromkeys(warned))[:WARNINGS_SHOWN]:
            yield f"The model warned: {text}"

    @cached_property
    def ignored(self) -> list[int]:
        fitter, view = self.fitter, self.view
        if fitter.front == "Encoder":
            return []
        return ignored_columns(
            lambda *given: fitter.fitted(*given)[0], fitter.handed_over, view.context, view.target
        )

    def _columns(self, kind: str, *, may_fit: bool = True) -> Codes | None:
        if kind not in KINDS:
            return None
        found = self.view.columns[kind]
        ignored = self.ignored if may_fit and len(found) else vars(self).get("ignored", [])
        return found[~np.isin(found, ignored)]

    def _named(self, columns: Codes | list[int]) -> str:
        return notes.named("column", pd.DataFrame(self.view.context).columns[columns])

    def _hindrance(self, symmetry: Symmetry) -> str | None:
        """Return why a symmetry that applies cannot be tried, or None."""
        if symmetry.is_standardised and len(self.view.columns["numbers"]) > MOST_STANDARDISED:
            return f"It takes at most {MOST_STANDARDISED:,} numerical columns."
        if symmetry.acts_on == "queries":
            return None
        parts = changes(symmetry, "features"), changes(symmetry, "target")
        return (why := fit_instruction(self.view.arguments, symmetry.name, *parts)) and f"{why}."

    def _row(self, symmetry: Symmetry) -> tuple[Row, Evidence | None]:
        if reason := self.obstacle(symmetry) or self._hindrance(symmetry):
            return {"verdict": "not_applicable", "note": reason}, None
        columns, options = self._columns(symmetry.acts_on), self.fitter.options
        draws = [Draw(symmetry, number, columns) for number in range(options.draws)]
        if isinstance(symmetry, RowOrder):
            orders = self.view.real_orders
            draws += [Draw(symmetry, 0, None, order) for order in orders.items()]
            self._notes.append(f"row_order also tries the rows {'; '.join(orders)}.")
        try:
            found = (experiment := self.experiment(symmetry)).evidence(draws)
            if found.tested is not None and symmetry.acts_on != "queries":
                self._notes += notes.about_seeds(experiment)
        except ModelFailure as failure:
            if not (gentler := symmetry.gentler()):
                return {"verdict": "error", "note": str(failure)}, None
            row, again = self._row(gentler)
            return {
                **row,
                "note": f"{failure} Gentler draws followed. {row['note']}".strip(),
            }, again
        note = " ".join(notes.about_predictions(found, options.tolerance))
        return {**measure(found, experiment, self.plain.score), "note": note}, found

    def experiment(self, symmetry: Symmetry) -> Experiment:
        return self._standardised if symmetry.is_standardised else self.plain

    @cached_property
    def _standardised(self) -> Experiment:
        view, columns = self.view, np.asarray(self._columns("numbers"))
        cells = np.vstack([*map(OnColumns(Element(), columns).cells, (view.context, view.queries))])
        try:
            made = Experiment(replace(self.fitter, view=view.standardised(columns)), self.label)
        except ModelFailure as failure:
            unsigned = columns[~(cells < 0).any(axis=0)]
            why = f", which has negative values in {self._named(unsigned)}" if len(unsigned) else ""
            where = f"draw 0, the standardised table{why}"
            raise ModelFailure(f"The model failed under {where}. {failure}") from failure
        gaps = columns[~np.isfinite(cells).all(axis=0)]
        filled = f" The training mean fills the gaps in {self._named(gaps)}." if len(gaps) else ""
        self._notes.append(
            f"Rotations and sign flips act on {self._named(columns)}, standardised by the training "
            f"rows, and are compared with that same table unchanged.{filled}"
        )
        return made
