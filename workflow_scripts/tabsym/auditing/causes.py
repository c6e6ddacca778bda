"""Why a model's predictions moved under a symmetry."""

from typing import Any, NamedTuple

from tabsym.auditing.experiments import Evidence, Experiment
from tabsym.auditing.locating import locate
from tabsym.auditing.solver import passing_settings


class Cause(NamedTuple):
    # A pipeline's steps at fault, and the solver's settings that pass, as `set_params` takes them.
    steps: list[str]
    settings: dict[str, Any]
    note: str


def find_cause(experiment: Experiment, found: Evidence, *, is_sensitive: bool) -> Cause:
    symmetry, said = found.draws[0].symmetry, []
    steps = locate(experiment, found) if is_sensitive else []
    if steps:
        listed = ", ".join(f"`{step}`" for step in steps)
        said.append(
            f"Each of the steps {listed} breaks it." if steps[1:] else f"{listed} breaks it."
        )
    if settings := passing_settings(experiment, found):
        listed = ", ".join(f"{name}={value!r}" for name, value in settings.items())
        said.append(f"The solver stops too early: with {listed} the model is invariant.")
    elif steps:
        said.append(symmetry.advice)
    elif is_sensitive and experiment.fitter.front == "Encoder" and symmetry.acts_on == "levels":
        said.append("The encoder in front numbers levels by name. Give the model one of its own.")
    return Cause(steps, settings, " ".join(said))
