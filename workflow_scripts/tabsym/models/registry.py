"""From a model's name or definition to an estimator. Importing this loads no model's library."""

import pkgutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from tabsym.errors import TabsymError, unknown_name
from tabsym.importing import FORMS
from tabsym.models.imported import imported_model
from tabsym.networks.checkpoints import published_checkpoint
from tabsym.settings.loading import load_settings
from tabsym.settings.models import Imported, ModelDefinition, Pretrained


class Kind(NamedTuple):
    estimator: str
    # Raise this when the kind's weights come out differently, so that it is trained again.
    training_revision: int = 1
    # Raise this when the same weights predict differently. The checkpoints are then kept.
    prediction_revision: int = 1
    uses_torch: bool = True

    @property
    def revision(self) -> int | list[int]:
        """Both, for a digest. Released digests hold one number, and they must not change."""
        both = [self.training_revision, self.prediction_revision]
        return self.prediction_revision if self.training_revision == 1 else both


KINDS = {
    "logistic": Kind("tabsym.models.baselines:LogisticClassifier", uses_torch=False),
    "xgboost": Kind("tabsym.models.baselines:XGBoostClassifier", uses_torch=False),
    "mlp": Kind("tabsym.models.per_task:MLPClassifier"),
    "ft_row_affine": Kind("tabsym.models.per_task:RowAffineClassifier"),
    "ft_transformer": Kind("tabsym.models.per_task:FeatureTransformerClassifier"),
    "tabpfn_v2": Kind("tabsym.models.foundation:TabPFNv2Classifier", prediction_revision=2),
    "tabicl": Kind("tabsym.models.foundation:TabICLClassifier", prediction_revision=2),
    "imported": Kind("tabsym.models.imported:imported_model", uses_torch=False),
    "column_pfn": Kind("tabsym.models.pfn:ColumnPFNClassifier"),
    "gram_pfn": Kind("tabsym.models.pfn:GramPFNClassifier"),
    "row_pfn": Kind("tabsym.models.pfn:RowPFNClassifier"),
    "tabpfn_v2_small": Kind("tabsym.models.small_foundation:SmallTabPFNv2Classifier"),
    "tabicl_small": Kind("tabsym.models.small_foundation:SmallTabICLClassifier"),
}


def resolve_model(name: str, parameters: Mapping[str, Any]) -> Any:
    """One of our models by its name, or a user's by its import path."""
    if ":" in name:
        return imported_model(name, parameters)
    if "." in name:
        raise TabsymError(f"The model {name!r} has no colon. Write it as {FORMS}.")
    return make_model(name, **parameters)


def make_model(name: str, **parameters: Any) -> Any:
    """The model `name` of config.yaml, as an unfitted scikit-learn classifier.

    `parameters` replace its settings, as in `make_model("xgboost", trees=300)`. A pretrained model
    uses the package's checkpoint unless `checkpoint` gives the path of another.
    """
    definitions = load_settings({"preset": "standard"}).definitions
    if name not in definitions:
        raise unknown_name("model", name, definitions)
    definition = definitions[name]
    weights = None
    if isinstance(definition, Pretrained):
        weights = published_checkpoint(definition.recipe)
        if "checkpoint" not in parameters and not weights.exists():
            raise TabsymError(
                f"The package has no checkpoint of {name}. Train one with `./run --config "
                f"preset=standard models={name}`, and pass the file that it leaves in "
                "results/standard/checkpoints as `checkpoint`."
            )
    if "ordering" in parameters:
        definition = definition.model_copy(update={"ordering": parameters.pop("ordering")})
    model = build_model(definition, weights)
    layers = [model]
    while "model" in layers[0].get_params(deep=False):
        layers.insert(0, layers[0].model)
    # Of a model and its wrappers, the innermost one that has a parameter takes it.
    owners = {key: layer for layer in layers[::-1] for key in layer.get_params(deep=False)}
    for key, value in parameters.items():
        if key not in owners and key not in model.get_params():
            raise unknown_name(f"parameter of {name}", key, owners)
        owners.get(key, model).set_params(**{key: value})
    return model


def build_model(
    definition: ModelDefinition,
    weights: Path | None,
    *,
    columns: Sequence[str] | None = None,
    **more: Any,
) -> Any:
    """`weights` is the file that a pretrained model reads. `columns` names those of the arrays
    that a user's model will get."""
    arguments = definition.model_dump(exclude={"kind", "subcontexts", "ordering", "recipe"}) | more
    if isinstance(definition, Imported):
        arguments = {"name": definition.path, "parameters": definition.parameters}
    if weights is not None:
        arguments["checkpoint" if isinstance(definition, Pretrained) else "weights"] = weights
    model = pkgutil.resolve_name(KINDS[definition.kind].estimator)(**arguments)
    if isinstance(definition, Imported) and columns:
        from tabsym.models.named_columns import NamedColumns

        model = NamedColumns(model, columns)
    return _wrapped(model, definition) if definition.ordering or definition.subcontexts else model


def _wrapped(model: Any, definition: ModelDefinition) -> Any:
    from tabsym.models.orderings import Ordered
    from tabsym.models.subcontexts import SubcontextAverage

    # The canonical order must come before rows are sampled, and any other order after.
    ordering, is_canonical = definition.ordering, definition.ordering == "canonical"
    if ordering and not is_canonical:
        model = Ordered(model, ordering=ordering)
    if definition.subcontexts:
        model = SubcontextAverage(model, **definition.subcontexts.model_dump())
    return Ordered(model, ordering="canonical") if is_canonical else model
