"""Every study, and the settings with a section for each."""

from collections.abc import Callable
from typing import Any

from pydantic import Field, create_model

from tabsym.settings.loading import Config, layered
from tabsym.studies.audit.study import Audit
from tabsym.studies.confirmatory.study import Confirmatory
from tabsym.studies.ensemble.study import Ensemble
from tabsym.studies.length.study import Length
from tabsym.studies.ordering.study import Ordering
from tabsym.studies.prior.study import Prior
from tabsym.studies.rotation.study import Rotation
from tabsym.studies.scale.study import Scale
from tabsym.studies.sequence.study import Sequence
from tabsym.workflow.planning.left_out import HasExtra
from tabsym.workflow.planning.settings import Settings
from tabsym.workflow.run import Registry, Run

STUDIES: Registry = {
    study.name: study
    for study in (Rotation, Confirmatory, Scale, Sequence, Prior, Ensemble, Ordering, Length, Audit)
}


def load_settings(*layers: Config) -> Settings:
    """config.yaml's defaults, then its preset, then each of `layers`."""
    return _WholeSettings.from_layers(layered(*layers))


def start_run(
    settings: Settings,
    has_gpu: Callable[[], bool] = lambda: True,
    has_extra: HasExtra = lambda _: True,
) -> Run:
    return Run(settings, STUDIES, has_gpu, has_extra)


# A section that config.yaml lacks takes the defaults of its class.
_sections: dict[str, Any] = {
    name: (study.settings_class, Field(default={}, validate_default=True))
    for name, study in STUDIES.items()
}
_WholeSettings = create_model("WholeSettings", __base__=Settings, **_sections)
