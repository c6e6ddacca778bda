"""The training loop of every network, pretrained or fitted to one table."""

import math
import statistics
import time
from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn

from tabsym.errors import TabsymError
from tabsym.progress import say, with_progress
from tabsym.settings.recipes import Trainer
from tabsym.training.optimisers import build_optimisers, learning_rate_at, uses_bfloat16
from tabsym.training.state import History, TrainingState

SECONDS_BETWEEN_SAVES = 60.0
# A large state is saved less often, so that saving takes no more than this share of the time.
SAVING_SHARE = 0.02
LOWER_THE_RATE = "Lower the learning rate."

Scores = dict[str, float]


def train(
    network: nn.Module,
    settings: Trainer,
    *,
    loss_of_batch: Callable[[int], Tensor],
    validate: Callable[[], Scores],
    take_snapshot: Callable[[int], None] | None = None,
    resume_file: Path | None = None,
    label: str | None = None,
) -> History:
    """Train `network` in place and leave it with the weights that `settings.select` picks.

    `loss_of_batch(index)` must depend on the index and the weights alone. That is what makes a
    run that resumes from `resume_file` equal an undisturbed one, bit for bit. Without a `label`,
    nothing is printed.
    """
    state = TrainingState(network, build_optimisers(network, settings))
    if resume_file and resume_file.exists():
        state.load(resume_file)
        say(f"{label or 'Training'}: resuming after step {state.history.step:,}")
    history = state.history
    device = next(network.parameters()).device
    # On a CPU, the time that other processes take is not this one's.
    clock = time.process_time if device.type == "cpu" else time.monotonic
    last_save, saving_seconds = time.monotonic(), 0.0
    losses: list[Tensor] = []

    steps = range(history.step + 1, settings.steps + 1)
    for step in with_progress(steps, label, done_before=history.step) if label else steps:
        if _patience_is_spent(history, settings):
            break
        started = clock()
        losses.append(_take_step(state, settings, step, loss_of_batch))
        history.step = step
        if settings.weight_average:
            state.update_average(settings.weight_average)
        is_evaluated = step % settings.evaluate_every == 0 or step == settings.steps
        waited = time.monotonic() - last_save
        is_due = (is_evaluated or waited > SECONDS_BETWEEN_SAVES) and resume_file is not None
        is_saved = is_due and saving_seconds <= SAVING_SHARE * waited
        if is_evaluated or is_saved or device.type == "cpu":  # reading a loss waits for a GPU
            _record(losses, history)
        history.seconds += clock() - started

        if take_snapshot and step in settings.snapshots:
            with state.averaged():
                take_snapshot(step)
        if is_evaluated:
            with state.averaged():
                _evaluate(state, settings, validate)
            if label:
                say(f"{label}: {_describe(history.curve[-1])}")
        if resume_file and is_saved:
            started = time.monotonic()
            state.save(resume_file)
            last_save = time.monotonic()
            saving_seconds = last_save - started

    network.load_state_dict(state.selected_weights)
    network.eval()
    return history


def _take_step(
    state: TrainingState, settings: Trainer, step: int, loss_of_batch: Callable[[int], Tensor]
) -> Tensor:
    network, parts = state.network.train(), settings.micro_batches
    device = next(network.parameters()).device
    total = torch.zeros((), dtype=torch.float64, device=device)
    for index in range((step - 1) * parts, step * parts):
        with torch.autocast(device.type, torch.bfloat16, enabled=uses_bfloat16(settings, device)):
            loss = loss_of_batch(index) / parts
        torch.autograd.backward(loss)
        total += loss.detach()
    if settings.clip_norm:
        nn.utils.clip_grad_norm_(network.parameters(), settings.clip_norm, foreach=True)
    for optimiser in state.optimisers:
        for group in optimiser.param_groups:
            group["lr"] = learning_rate_at(step, settings)
        optimiser.step()
        optimiser.zero_grad()
    return total


def _record(losses: list[Tensor], history: History) -> None:
    for step, loss in enumerate(torch.stack(losses).tolist(), history.step + 1 - len(losses)):
        if not math.isfinite(loss):
            raise TabsymError(f"The loss is {loss} at step {step}. {LOWER_THE_RATE}")
        history.recent_losses.append(loss)
    losses.clear()


def _evaluate(state: TrainingState, settings: Trainer, validate: Callable[[], Scores]) -> None:
    history = state.history
    state.network.eval()
    with torch.no_grad():
        scores = validate()
    if any(math.isnan(score) for score in scores.values()):
        raise TabsymError(f"The held-out score is NaN at step {history.step}. {LOWER_THE_RATE}")
    point = {"step": history.step, "train_loss": statistics.fmean(history.recent_losses)} | scores
    history.curve.append(point)
    history.recent_losses.clear()
    if _is_best(history, settings):
        history.selected_step = history.step
        state.selected_weights = state.copy_of_weights()


def _is_best(history: History, settings: Trainer) -> bool:
    first_candidate = settings.select_after * settings.steps
    if settings.select == "last" or history.step < first_candidate:
        return True
    sign = -1 if settings.select == "validation_auroc" else 1
    candidates = (point for point in history.curve if point["step"] >= first_candidate)
    return min(candidates, key=lambda point: sign * point[settings.select]) is history.curve[-1]


def _patience_is_spent(history: History, settings: Trainer) -> bool:
    waited = (history.step - history.selected_step) // settings.evaluate_every
    return settings.patience is not None and waited >= settings.patience


def _describe(point: Scores) -> str:
    scores = (f"{name} {value:.4f}" for name, value in point.items() if name != "step")
    return f"step {point['step']:,}, {', '.join(scores)}"
