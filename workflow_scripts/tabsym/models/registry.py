"""From a model's name or definition to an estimator. Importing this loads no model's library."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from tabsym.errors import TabsymError, unknown_name
from tabsym.importing import FORMS
from tabsym.models.catalogue import built_in
from tabsym.models.imported import imported_model
from tabsym.models.kinds import Definition, Imported, Pretrained
from tabsym.networks.checkpoints import published_checkpoint


def list_models() -> dict[str, str]:
    """The base models that `make_model` builds, with a line on each."""
    return {name: entry["about"] for name, entry in built_in().definitions.items()}


def resolve_model(name: str, parameters: Mapping[str, Any]) -> Any:
    """One of our models by its name, or a user's by its import path."""
    if ":" in name:
        return imported_model(name, parameters)
    if "." in name:
        raise TabsymError(f"The model {name!r} has no colon. Write it as {FORMS}.")
    return make_model(name, **parameters)


def make_model(name: str, *, encode: bool | None = True, **parameters: Any) -> Any:
    """The model `name`, as an unfitted scikit-learn classifier.

    `name` is one of `list_models()`, or a variant such as `hydra_pfn_joint_small`. `parameters`
    replace its settings, as in `make_model("xgboost", trees=300)`, and add an `ordering` or an
    `ensemble`. A pretrained model uses the package's checkpoint unless `checkpoint` gives the path
    of another.

    The model takes a table as it comes, with text, dates, gaps and any units. `encode=False` gives
    the bare model, which gets the table's numbers as they are.
    """
    definition = built_in().model(name).definition
    weights = None
    if isinstance(definition, Pretrained):
        weights = published_checkpoint(definition.recipe)
        if "checkpoint" not in parameters and not weights.exists():
            raise TabsymError(
                f"The package has no checkpoint of {name}. Train one with `./run --config "
                f"preset=standard models={name}`, and pass the file that it leaves in "
                "results/standard/checkpoints as `checkpoint`."
            )
    wrappers: dict[str, Any] = {
        key: parameters.pop(key) for key in ("ordering", "ensemble") if key in parameters
    }
    definition = definition.model_copy(update=wrappers)
    if not isinstance(encode, bool | None):
        raise TabsymError(f"encode must be True or False, got {encode!r}.")
    model = build_model(definition, weights, encode=encode is not False)
    # Of a model and its wrappers, the innermost one that has a parameter takes it.
    paths = sorted(model.get_params(), key=len)
    innermost = {path.rpartition("__")[2]: path for path in paths}
    for key, value in parameters.items():
        if key not in innermost and key not in paths:
            raise unknown_name(f"parameter of {name}", key, innermost)
        model.set_params(**{innermost.get(key, key): value})
    return model


def build_model(
    definition: Definition,
    weights: Path | None,
    *,
    encode: bool = False,
    columns: Sequence[str] | None = None,
    **more: Any,
) -> Any:
    """`weights` is the file that a pretrained model reads. `columns` names those of the arrays
    that a user's model will get. Only the outermost layer encodes, and never for a user's model.
    """
    model = definition.estimator_class()(**definition.arguments(weights) | more)
    if not isinstance(definition, Imported):
        return _wrapped(model.set_params(encode=False), definition).set_params(encode=encode)
    if columns:
        from tabsym.models.named_columns import NamedColumns

        model = NamedColumns(model, columns)
    return _wrapped(model, definition)


def _wrapped(model: Any, definition: Definition) -> Any:
    from tabsym.models.logit_ensemble import LogitEnsemble
    from tabsym.models.orderings import Ordered
    from tabsym.models.subcontexts import SubcontextAverage

    if definition.ensemble:
        model = LogitEnsemble(model, members=definition.ensemble)
    # The canonical order must come before rows are sampled, and any other order after.
    ordering, is_canonical = definition.ordering, definition.ordering == "canonical"
    if ordering and not is_canonical:
        model = Ordered(model, ordering=ordering)
    if definition.subcontexts:
        model = SubcontextAverage(model, **definition.subcontexts.model_dump())
    return Ordered(model, ordering="canonical") if is_canonical else model
