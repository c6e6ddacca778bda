"""Everything that a training run needs in order to go on after an interruption."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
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
    averaged_weights: dict[str, Tensor] = field(default_factory=dict)

    def copy_of_weights(self) -> dict[str, Tensor]:
        return {name: tensor.clone() for name, tensor in self.network.state_dict().items()}

    def update_average(self, decay: float) -> None:
        """An exponential moving average of the weights, with Adam's correction of its start."""
        share = (1 - decay) / (1 - decay**self.history.step)
        for name, tensor in self.network.state_dict().items():
            self.averaged_weights[name] = self.averaged_weights.get(name, tensor).lerp(
                tensor, share
            )

    @contextmanager
    def averaged(self) -> Iterator[None]:
        """The network holds the averaged weights meanwhile, if there are any."""
        if not self.averaged_weights:
            yield
            return
        trained = self.copy_of_weights()
        self.network.load_state_dict(self.averaged_weights)
        yield
        self.network.load_state_dict(trained)

    def save(self, path: Path) -> None:
        parts = {
            "network": self.network.state_dict(),
            "selected": self.selected_weights,
            "averaged": self.averaged_weights,
        }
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
        device = next(self.network.parameters()).device
        self.selected_weights, self.averaged_weights = (
            {name: tensor.to(device) for name, tensor in parts[part].items()}
            for part in ("selected", "averaged")
        )
        for number, optimiser in enumerate(self.optimisers):
            prefix = f"optimiser.{number}."
            moments = {
                int(part.removeprefix(prefix)): tensors
                for part, tensors in parts.items()
                if part.startswith(prefix)
            }
            optimiser.load_state_dict(optimiser.state_dict() | {"state": moments})
