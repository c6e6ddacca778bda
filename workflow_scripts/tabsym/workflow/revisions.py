"""The revisions of the code behind a study's rows. Its header records them."""

from collections.abc import Iterable, Iterator

from tabsym.workflow.downloads import DATA_REVISION
from tabsym.workflow.materials import PROBE_REVISION
from tabsym.workflow.probes import Probe
from tabsym.workflow.study import AnyStudy

# Raise this when predictions come out differently for every model: the splits, the draws, the
# seeds or a wrapper.
EVALUATOR_REVISION = 1


def revisions_of(study: AnyStudy, models: Iterable[str]) -> dict[str, object]:
    found: dict[str, object] = {"tables": DATA_REVISION, "cells": EVALUATOR_REVISION}
    for kind in _with_subclasses(Probe.__subclasses__()):
        if getattr(kind, "table_name", None) in study.measured_tables:
            found |= {"probes": PROBE_REVISION, kind.table_name: kind.revision}
    definitions = study.settings.definitions
    return found | {f"model {model}": definitions[model].revisions() for model in models}


def _with_subclasses(kinds: list[type[Probe]]) -> Iterator[type[Probe]]:
    for kind in kinds:
        yield kind
        yield from _with_subclasses(kind.__subclasses__())
