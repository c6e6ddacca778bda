"""A study with the settings that a folder's header records."""

from tabsym.errors import TabsymError
from tabsym.models.catalogue import Catalogue
from tabsym.settings.loading import validated
from tabsym.workflow.archive import Archive
from tabsym.workflow.study import AnyStudy


def as_stored(study: AnyStudy, archive: Archive) -> AnyStudy:
    """Its models, recipes and protocol are the folder's. What belongs to this machine stays."""
    archive.check(type(study))
    header = archive.studies[study.name]
    if "meanings" not in header:
        raise TabsymError(
            f"{archive.results} does not record what its models were. Run its studies again, or "
            "name another folder in `baselines`."
        )
    stored = header["settings"]
    catalogue = validated(Catalogue, {key: stored[key] for key in Catalogue.model_fields})
    sections = {
        part.name: validated(part.settings_class, stored[part.name])
        for part in (study.protocol_source, study)
    }
    return type(study)(study.settings.model_copy(update=dict(catalogue) | sections))
