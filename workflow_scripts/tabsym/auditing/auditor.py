"""One model on one table: which view of the table each symmetry gets, and what came of it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from tabsym.auditing import explanations
from tabsym.auditing.experiments import AT_PREDICTION, Experiment
from tabsym.auditing.fits import Draw, Fitter, ModelFailure
from tabsym.auditing.locating import locate, remedy
from tabsym.auditing.notes import WARNING, encoding_notes, standardising_notes
from tabsym.auditing.options import Options
from tabsym.auditing.verdicts import Row, Scorer, measure, summarise
from tabsym.auditing.views import Sample, View
from tabsym.data.on_columns import ON_NUMBERS
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.progress import say

WARNINGS_SHOWN = 3


@dataclass
class Auditor:
    estimator: Any
    name: str
    sample: Sample
    options: Options
    progress: bool
    _notes: list[str] = field(default_factory=list)
    # What the model was given instead, and the tables that it failed on.
    _fallbacks: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    # By whether the numerical columns are standardised.
    _outcomes: dict[bool, Experiment | ModelFailure] = field(default_factory=dict)
    _experiments: dict[View, Experiment] = field(default_factory=dict)
    # What may explain each symmetry's verdict, if that turns out to be a fault.
    _causes: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    _repeated: dict[str, Sequence[Draw]] = field(default_factory=dict)

    def summary(self) -> pd.DataFrame:
        rows = []
        for number, symmetry in enumerate(self.options.symmetries, start=1):
            if self.progress:
                say(f"{self.name}: {symmetry}, {number} of {len(self.options.symmetries)}")
            rows.append(self._row(symmetry))
        if self._outcomes and not self._experiments:
            failure = self._outcomes[min(self._outcomes)]
            assert isinstance(failure, ModelFailure)
            if isinstance(failure.__cause__, BeyondLimitsError):
                raise failure.__cause__ from None
            raise TabsymError(
                f"{self.name} cannot be audited on this table. {failure}"
            ) from failure
        summary = summarise(rows, self.sample.output)
        for at, row in enumerate(summary.itertuples()):
            if row.verdict in ("sensitive", "error") or (
                row.verdict == "invariant" and row.flipped
            ):
                told = explanations.about_settings(self.estimator, row.symmetry)
                notes = [row.note, *self._causes[row.symmetry], *told]
                if row.verdict == "sensitive" and (source := self._source(row.symmetry)):
                    summary.loc[at, "source"] = source
                    notes.append(remedy(self.estimator, row.symmetry, source))
                summary.loc[at, "note"] = " ".join(dict.fromkeys(filter(None, notes)))
        return summary

    def notes(self) -> Iterator[str]:
        is_rotated = True in self._outcomes
        on_units = list(self._notes_on_units())
        for instead, tables in self._fallbacks.items():
            yield f"{WARNING}The model failed on {' and on '.join(tables)}, {instead}"
        yield from on_units
        if is_rotated:
            yield from standardising_notes(self.sample)
        encoded = self.sample.encoded_view in self._experiments
        if encoded or is_rotated:
            yield from encoding_notes(self.sample, everything=encoded)
        yield from dict.fromkeys(self._notes)
        warned = [text for one in self._experiments.values() for text in one.warnings]
        for text in list(dict.fromkeys(warned))[:WARNINGS_SHOWN]:
            yield f"The model warned: {text}"

    def _row(self, symmetry: str) -> Row:
        if obstacle := self.sample.obstacle(symmetry):
            return {"symmetry": symmetry, "verdict": "not_applicable", "note": obstacle}
        orders = self.sample.real_orders.items() if symmetry == "row_order" else ()
        try:
            experiment = self._experiment(standardised=symmetry in ON_NUMBERS)
            if symmetry == "query_columns" and experiment.fitter.view is self.sample.encoded_view:
                note = "The model is given an array, whose columns have no names."
                return {"symmetry": symmetry, "verdict": "not_applicable", "note": note}
            found = experiment.evidence(symmetry, [Draw(symmetry, 0, order) for order in orders])
            self._repeated[symmetry] = found.repeated
            if found.tested is not None and symmetry not in AT_PREDICTION:
                self._notes += self._seed_notes(experiment)
        except ModelFailure as failure:
            return {"symmetry": symmetry, "verdict": "error", "note": str(failure)}

        output, tolerance, score = (
            self.sample.output,
            self.options.tolerance,
            self._scorer(experiment),
        )
        if orders:
            self._notes.append(f"row_order also tries the rows {'; '.join(dict(orders))}.")
            self._causes[symmetry] += explanations.about_row_orders(found, score, output, tolerance)
        notes = [*explanations.about_refusals(found), *explanations.about_flips(found, tolerance)]
        return {**measure(symmetry, found, score, output, self.options), "note": " ".join(notes)}

    def _source(self, symmetry: str) -> str:
        if symmetry in self.options.own:  # nothing says what a step may make of such a change
            return ""
        experiment = self._experiment(standardised=symmetry in ON_NUMBERS)
        return locate(experiment.fitter, self._repeated[symmetry])

    def _scorer(self, experiment: Experiment) -> Scorer:
        truth, output = self.sample.query_labels, self.sample.output
        return lambda stack: np.array([output.score(truth, one * experiment.unit) for one in stack])

    def _notes_on_units(self) -> Iterator[str]:
        def score(*, standardised: bool) -> float | None:
            with suppress(ModelFailure):
                experiment = self._experiment(standardised=standardised)
                return float(self._scorer(experiment)(experiment.reference.values[None])[0])
            return None

        output = self.sample.output
        if not self._experiments or (as_given := score(standardised=False)) is None:
            return
        # Unless a rotation has paid for that fit already, only a model at chance is worth it.
        is_wanted = True in self._outcomes or explanations.is_at_chance(output, as_given)
        standardised = (
            score(standardised=True) if is_wanted and len(self.sample.numerical) else None
        )
        yield from explanations.about_units(output, as_given, standardised)

    def _seed_notes(self, experiment: Experiment) -> Iterator[str]:
        if experiment.unseeded_change > self.options.tolerance:
            cause = "even with its seed held" if experiment.has_seeds else "and has no seed to set"
            yield (
                f"The model is random {cause}, so a refit is at best within_noise, and another "
                "audit will give other numbers."
            )
        elif experiment.is_deterministic:
            yield "The model has no seed to set and repeats itself exactly, so it has no noise."

    def _experiment(self, *, standardised: bool) -> Experiment:
        if standardised not in self._outcomes:
            self._outcomes[standardised] = self._first_that_fits(standardised)
        outcome = self._outcomes[standardised]
        if isinstance(outcome, ModelFailure):
            raise outcome
        return outcome

    def _first_that_fits(self, standardised: bool) -> Experiment | ModelFailure:
        views = self.sample.views(standardised=standardised)
        table = "the standardised table" if standardised else "the table as it came"
        failures: list[ModelFailure] = []
        for view, changed in views:
            try:
                if view not in self._experiments:
                    fitter = Fitter(self.estimator, view, self.sample.output, self.options)
                    self._experiments[view] = Experiment(
                        fitter, self.name if self.progress else None
                    )
            except ModelFailure as failure:
                failures.append(failure)
                continue
            if failures:
                self._fallbacks[f"so it was given {changed}. {failures[0]}"].append(table)
            return self._experiments[view]
        first, last = str(failures[0]), str(failures[-1])
        also = f" Given numbers only, it failed too. {last}" if last != first else ""
        unfit = ModelFailure(f"It failed before any transformation, on {table}. {first}{also}")
        unfit.__cause__ = failures[0].__cause__
        return unfit
