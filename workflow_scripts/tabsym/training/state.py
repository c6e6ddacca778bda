"""Everything that a training run needs in order to go on after an interruption."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path

from torch import Tensor, nn
from torch.optim import Optimizer

from tabsym.networks.checkpoints import load_checkpoint, save_checkpoint
from tabsym.networks.loading import to_arrays, to_tensors


@dataclass
class History:
    step: int = 0
    seconds: float = 0.0
    selected_step: int = 0
    curve: list[dict[str, float]] = field(default_factory=list)
    recent_losses: list[float] = field(default_factory=list)


@dataclass
class TrainingState:
    network: nn.Module
    optimisers: list[Optimizer]
    history: History = field(default_factory=History)
    selected_weights: dict[str, Tensor] = field(default_factory=dict)

    def save(self, path: Path) -> None:
        parts = {"network": self.network.state_dict(), "selected": self.selected_weights}
        for number, optimiser in enumerate(self.optimisers):
            for index, moments in optimiser.state_dict()["state"].items():
                parts[f"optimiser.{number}.{index}"] = moments
        tensors = {
            f"{part}/{name}": tensor for part in parts for name, tensor in parts[part].items()
        }
        save_checkpoint(to_arrays(tensors), path, {"history": asdict(self.history)})

    def load(self, path: Path) -> None:
        arrays, header = load_checkpoint(path)
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in to_tensors(arrays).items():
            part, name = key.split("/")
            parts[part][name] = tensor
        self.history = History(**header["history"])
        self.network.load_state_dict(parts["network"])
        self.selected_weights = parts["selected"]
        for number, optimiser in enumerate(self.optimisers):
            prefix = f"optimiser.{number}."
            moments = {
                int(part.removeprefix(prefix)): tensors
                for part, tensors in parts.items()
                if part.startswith(prefix)
            }
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
