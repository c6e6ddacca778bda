"""Checks an audit against requirements. A symmetry that could not be tried is a failure."""

from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Real
from typing import Any

from tabsym.auditing.options import GROUPS, Symmetries, listed
from tabsym.auditing.result import AuditResult
from tabsym.errors import TabsymError


@dataclass(frozen=True)
class Gate:
    allow_noise: bool = False
    max_flipped: float | None = None
    max_drop: float | None = None

    def __post_init__(self) -> None:
        for name, budget in {"max_flipped": self.max_flipped, "max_drop": self.max_drop}.items():
            if budget is not None and not (isinstance(budget, Real) and 0 <= budget <= 1):
                raise TabsymError(f"{name} must be from 0 to 1, as in 0.01, got {budget!r}.")

    def failures(self, result: AuditResult, required: Symmetries) -> Iterator[str]:
        """Yield a sentence for each failure. A group requires only its symmetries that apply."""
        names = [getattr(one, "name", one) for one in listed(required)]
        for group in GROUPS.keys() & names:
            names += [name for name in GROUPS[group] if name not in result.idle]
        for row in result.summary.to_dict("records"):
            name, verdict = row["symmetry"], row["verdict"]
            if name not in names:
                continue
            if verdict in ("error", "not_applicable"):
                yield f"{result.model} could not be tried under {name} ({verdict}). {row['note']}"
            elif self.max_flipped is not None or self.max_drop is not None:
                yield from self._over_budget(result, row)
            elif verdict == "sensitive" or (verdict == "within_noise" and not self.allow_noise):
                yield f"{result.model} is not invariant to {name}. {row['note']}".strip()

    def _over_budget(self, result: AuditResult, row: dict[str, Any]) -> Iterator[str]:
        under, metric = f"{result.model} under {row['symmetry']}", result.output.metric_name
        flipped, drop = row["flipped"] - row["noise_flipped"], row[f"{result.output.metric}_drop"]
        if self.max_flipped is not None and result.output.is_regression:
            yield f"{under} has no classes to flip. For a regressor, give only max_drop."
        elif self.max_flipped is not None and flipped > self.max_flipped + 1e-12:
            yield (
                f"{under} flips {flipped:.1%} of the rows beyond a new seed ({row['flipped']:.1%} "
                f"against {row['noise_flipped']:.1%}), and max_flipped is {self.max_flipped:.1%} "
                f"({flipped:.4f} > {self.max_flipped:g})."
            )
        # Rounding within the tolerance can reorder tied predictions, and so move an AUROC.
        is_kept = row["verdict"] == "invariant"
        if self.max_drop is not None and not is_kept and not drop <= self.max_drop:
            yield f"{under} loses {drop:.4f} of {metric}, and max_drop is {self.max_drop:g}."
