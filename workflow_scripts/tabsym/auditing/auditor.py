"""One model on one table: which view of the table each symmetry gets, and what came of it."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from tabsym.auditing.experiments import Experiment
from tabsym.auditing.fits import Fitter, ModelFailure
from tabsym.auditing.notes import WARNING, encoding_notes, standardising_notes
from tabsym.auditing.options import Options
from tabsym.auditing.verdicts import Row, measure
from tabsym.auditing.views import Sample, View
from tabsym.errors import BeyondLimitsError, TabsymError
from tabsym.evaluation.on_columns import ON_NUMBERS
from tabsym.models.base import Classifier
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

    def rows(self) -> list[Row]:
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
        return rows

    def notes(self) -> Iterator[str]:
        for instead, tables in self._fallbacks.items():
            yield f"{WARNING}The model failed on {' and on '.join(tables)}, {instead}"
        if isinstance(self.estimator, Classifier):
            yield "The model was given numbers only, imputed and standardised by the training rows."
        if True in self._outcomes:
            yield from standardising_notes(self.sample)
        encoded = self.sample.encoded_view in self._experiments
        if encoded or True in self._outcomes:
            yield from encoding_notes(self.sample, everything=encoded)
        yield from dict.fromkeys(self._notes)
        warned = [text for one in self._experiments.values() for text in one.warnings]
        for text in list(dict.fromkeys(warned))[:WARNINGS_SHOWN]:
            yield f"The model warned: {text}"

    def _row(self, symmetry: str) -> Row:
        if obstacle := self.sample.obstacle(symmetry):
            return {"symmetry": symmetry, "verdict": "not_applicable", "note": obstacle}
        try:
            experiment = self._experiment(standardised=symmetry in ON_NUMBERS)
            evidence = experiment.evidence(symmetry)
            if evidence.tested is not None and symmetry != "query_batch":
                self._notes += self._seed_notes(experiment)
        except ModelFailure as failure:
            return {"symmetry": symmetry, "verdict": "error", "note": str(failure)}
        return measure(symmetry, evidence, self.sample.query_labels, self.options)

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
        if isinstance(self.estimator, Classifier):
            views = iter([(self.sample.encoded_view, "")])
        table = "the standardised table" if standardised else "the table as it came"
        failures: list[ModelFailure] = []
        for view, changed in views:
            try:
                if view not in self._experiments:
                    fitter = Fitter(self.estimator, view, self.options)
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
