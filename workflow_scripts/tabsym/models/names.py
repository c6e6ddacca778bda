"""A model is a base and its variants. Its name is generated from those, and never taken apart."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple, get_args

from tabsym.models.kinds import Definition, Ordering

# For each part of a name, its words and what they change in the base's definition. A base's
# `sizes` are one more part.
VARIANTS: dict[str, dict[str, dict[str, Any]]] = {
    "readout": {"joint": {"readout": "joint"}},
    "tails": {"long": {"tail_rows": 384}},
    "ordering": {ordering: {"ordering": ordering} for ordering in get_args(Ordering)},
    "ensemble": {"ensemble": {"ensemble": 10}},  # as the state-space paper's code has it
    "weights": {"untrained": {"trained": False}},
}


class Name(NamedTuple):
    """A base and at most one word of each variant. `str` joins them."""

    base: str
    readout: str = ""
    size: str = ""
    tails: str = ""
    ordering: str = ""
    ensemble: str = ""
    weights: str = ""
    seed: int = 0  # of pretraining

    def __str__(self) -> str:
        return with_seed("_".join(filter(None, self[:-1])), self.seed)


# The row-token networks, and their sizes from the largest down. Before format 3, their plain names
# stood for the small ones.
RESIZED = ("transformer_pfn", "mamba_pfn", "mamba2_pfn", "hydra_pfn")
SIZES = ("", "causal", "small")
ALIASES = {
    "mamba_pfn_isolated": Name("mamba_pfn"),
    "mamba2_pfn_isolated": Name("mamba2_pfn"),
    "hydra_pfn_isolated": Name("hydra_pfn"),
    "hydra_pfn_invariant": Name("hydra_pfn", ordering="canonical"),
}


def with_seed(name: str, seed: int) -> str:
    return f"{name}.seed{seed}" if seed else name


def at_step(name: str, step: int) -> str:
    return f"{name}@{step}"


def with_full_attention(recipe: str) -> str:
    """Name the timing of a Transformer that computes the whole attention matrix."""
    return f"{recipe}_full_attention"


def variants(
    base: str, definition: Mapping[str, Any], seeds: int = 1
) -> Iterator[tuple[Name, dict[str, Any]]]:
    """Yield the name and the definition of the base itself, and then of each of its variants."""
    kind = Definition.kinds().get(str(definition.get("kind")))
    fields = kind.model_fields.keys() if kind else set[str]()
    sizes = {size: {"recipe": recipe} for size, recipe in (definition.get("sizes") or {}).items()}
    parts = VARIANTS | {"size": sizes}
    choices = [
        [("", {}), *(choice for choice in parts[part].items() if choice[1].keys() <= fields)]
        for part in Name._fields[1:-1]
    ]
    for chosen in product(*choices):
        words: list[Any] = [word for word, _ in chosen]
        name, changed = Name(base, *words), dict(definition)
        for _, change in chosen:
            changed |= change
        yield name, changed
        for seed in range(1, seeds if "recipe" in changed else 1):
            yield name._replace(seed=seed), changed | {"recipe": with_seed(changed["recipe"], seed)}
