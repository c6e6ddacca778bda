import numpy as np
import pytest
import torch
from torch import nn

from tabsym.errors import TabsymError
from tabsym.models.kinds import build_network
from tabsym.networks.checkpoints import load_checkpoint
from tabsym.networks.loading import seeded
from tabsym.priors.sampling import sample_batch
from tabsym.settings.recipes import RowCounts, Trainer
from tabsym.studies.registry import load_settings
from tabsym.training import batches, pretraining, trainer
from tabsym.training.optimisers import Muon, learning_rate_at
from tiny import pretrain_on_cpu, tiny_settings
from workflow import OWN_CODE, SMALL

CPU = torch.device("cpu")
ROWS = torch.randn(64, 3, generator=torch.Generator().manual_seed(0))


def settings(**changes):
    base = {"steps": 8, "batch_size": 8, "optimiser": "adamw", "learning_rate": 0.1}
    return Trainer(**base | {"evaluate_every": 1} | changes)


def fit_line(settings, scores=None):
    with seeded(0):
        line = nn.Linear(3, 1)
    size, weights = settings.batch_size // settings.micro_batches, []

    def validate():
        weights.append(line.weight.clone())
        return {settings.select: scores[len(weights) - 1]} if scores else {}

    def loss(index):
        return (line(ROWS[index * size : (index + 1) * size]) - 1).square().mean()

    return line, trainer.train(line, settings, loss_of_batch=loss, validate=validate), weights


@pytest.mark.parametrize("name", ["column_pfn", "hydra_pfn_small"])
@pytest.mark.parametrize("stop_at", [3, 5])
def test_a_resumed_run_equals_an_undisturbed_one(tmp_path, monkeypatch, name, stop_at):
    recipe, sample, drawn = tiny_settings().recipes[name], batches.start_batch, []
    if name == "column_pfn":
        averaging = recipe.trainer.model_copy(update={"weight_average": 0.5})
        recipe = recipe.model_copy(update={"trainer": averaging})
    monkeypatch.setattr(trainer, "SECONDS_BETWEEN_SAVES", 0)
    monkeypatch.setattr(trainer, "SAVING_SHARE", float("inf"))

    def run(file, interrupt_after=None):
        def sample_or_stop(*arguments):
            if len(drawn) == interrupt_after:
                raise KeyboardInterrupt
            drawn.append(1)
            return sample(*arguments)

        def validate(network):
            return {"validation_auroc": next(network.parameters()).sum().item()}

        drawn.clear()
        monkeypatch.setattr(batches, "start_batch", sample_or_stop)
        pretrain_on_cpu(recipe, tmp_path / file, validate=validate)
        return load_checkpoint(tmp_path / file)

    expected, expected_header = run("whole.safetensors")
    with pytest.raises(KeyboardInterrupt):
        run("resumed.safetensors", interrupt_after=stop_at)
    assert not (tmp_path / "resumed.safetensors").exists()
    found, header = run("resumed.safetensors")

    assert len(drawn) == recipe.trainer.steps - stop_at
    assert header["curve"] == expected_header["curve"]
    np.testing.assert_equal(found, expected)
    assert {path.suffix for path in tmp_path.iterdir()} == {".safetensors"}


def test_micro_batches_add_up_to_the_whole_batch():
    whole, parts = (fit_line(settings(micro_batches=count))[0] for count in (1, 4))
    torch.testing.assert_close(parts.weight, whole.weight)


@pytest.mark.parametrize(
    ("changes", "selected", "last"),
    [
        ({"select": "held_out_loss"}, 7, 8),
        ({"select": "held_out_loss", "patience": 3}, 2, 5),
        ({"select": "validation_auroc"}, 1, 8),
        ({"select": "validation_auroc", "select_after": 0.5}, 5, 8),
    ],
)
def test_the_best_checkpoint_is_kept(changes, selected, last):
    line, history, weights = fit_line(settings(**changes), scores=[9, 3, 4, 5, 8, 6, 2, 7])
    assert (history.selected_step, history.step) == (selected, last)
    assert torch.equal(line.weight, weights[selected - 1])


def test_a_nan_loss_names_its_step():
    line = nn.Linear(1, 1)
    with pytest.raises(TabsymError, match="nan at step 3"):
        trainer.train(
            line,
            settings(),
            loss_of_batch=lambda index: line.weight.sum() * (np.nan if index == 2 else 1),
            validate=dict,
        )


def test_the_schedule_warms_up_and_then_follows_a_cosine():
    cosine = settings(steps=104, warmup_steps=4, schedule="cosine", learning_rate=1)
    rates = [learning_rate_at(step, cosine) for step in (1, 4, 5, 55, 104)]
    assert rates == pytest.approx([0.25, 1, 1, 0.5, 0], abs=1e-3)


@pytest.mark.parametrize("shape", [(16, 40), (40, 16)])
def test_muon_matches_torchs_to_the_precision_of_bfloat16(shape):
    ours, theirs = nn.Parameter(torch.zeros(shape)), nn.Parameter(torch.zeros(shape))
    optimisers = [
        Muon([ours], 0.1, 0.5),
        torch.optim.Muon([theirs], lr=0.1, weight_decay=0.5, adjust_lr_fn="match_rms_adamw"),
    ]
    for gradient in torch.randn(3, *shape, generator=torch.Generator().manual_seed(0)):
        for matrix, optimiser in zip((ours, theirs), optimisers, strict=True):
            matrix.grad = gradient.clone()
            optimiser.step()
    assert (ours - theirs).norm() < 0.03 * theirs.norm()


@pytest.mark.parametrize(
    ("name", "width", "layers", "batch_size", "steps_per_epoch"),
    [
        ("transformer_pfn", 512, 12, 64, 1024),
        ("mamba_pfn", 1024, 24, 512, 16),
        ("mamba2_pfn", 1024, 24, 128, 64),
        ("hydra_pfn", 1024, 24, 128, 64),
    ],
)
def test_the_papers_networks_build_and_take_a_step(
    name, width, layers, batch_size, steps_per_epoch
):
    recipe = load_settings({"preset": "paper"}).recipes[name]
    size, paper = recipe.network, recipe.trainer
    assert (size.width, size.layers, size.feed_forward) == (width, layers, 1024)
    assert (paper.batch_size, paper.evaluate_every) == (batch_size, steps_per_epoch)
    assert (paper.micro_batches, paper.mixed_precision, paper.learning_rate) == (8, True, 1e-4)

    # The full network in mixed precision, but on two micro-batches of one very short task.
    network = build_network(size, seed=0)
    one_step = paper.model_copy(update={"steps": 1, "micro_batches": 2, "select": "last"})
    prior = recipe.prior.model_copy(update={"rows": RowCounts(sizes=[6], weights=[1])})
    watched = [network.feature_embedding.bias, network.blocks[-1].mixer.output.weight]
    before = [parameter.clone() for parameter in watched]
    history = trainer.train(
        network,
        one_step,
        loss_of_batch=lambda index: pretraining.query_loss(
            network, sample_batch(prior, 1, np.random.default_rng(index))
        ),
        validate=dict,
    )
    assert 0 < history.curve[0]["train_loss"] < 5
    for old, new in zip(before, watched, strict=True):
        assert new.isfinite().all()
        assert not torch.equal(old, new)


def test_the_weight_average_is_the_closed_form_and_leaves_training_alone():
    *_, trained = fit_line(settings())
    line, _, averaged = fit_line(settings(weight_average=0.7))
    for step, average in enumerate(averaged, start=1):
        shares = 0.7 ** torch.arange(step - 1, -1, -1)
        expected = sum(w * share for w, share in zip(trained, shares, strict=False)) / shares.sum()
        torch.testing.assert_close(average, expected)
    torch.testing.assert_close(line.weight, averaged[-1])


def test_a_snapshot_equals_a_run_that_ends_there(tmp_path):
    recipe = tiny_settings().recipes["column_pfn"]

    def run(file, **changes):
        changed = recipe.model_copy(update={"trainer": recipe.trainer.model_copy(update=changes)})
        pretrain_on_cpu(changed, tmp_path / file)

    run("long.safetensors", snapshots=(3, 99))
    run("short.safetensors", steps=3, snapshots=())
    snapshot, header = load_checkpoint(tmp_path / "long.step3.safetensors")
    np.testing.assert_equal(snapshot, load_checkpoint(tmp_path / "short.safetensors")[0])
    assert (header["selected_step"], len(list(tmp_path.iterdir()))) == (3, 3)


def test_a_backbone_with_dropout_trains_the_same_every_time(tmp_path):
    recipe = load_settings(SMALL).recipes["gated_pfn"]
    backbone = recipe.network.backbone.model_copy(update={"path": f"{OWN_CODE}:Forgetful"})
    network = recipe.network.model_copy(update={"backbone": backbone})
    for seed in (1, 2):
        with seeded(seed):
            before = torch.get_rng_state()
            pretrain_on_cpu(recipe.model_copy(update={"network": network}), tmp_path / str(seed))
            assert torch.equal(torch.get_rng_state(), before)
    np.testing.assert_equal(*(load_checkpoint(tmp_path / name)[0] for name in "12"))


def test_muon_in_stacks_of_bfloat16_takes_the_step_of_float32():
    generator = torch.Generator().manual_seed(0)
    gradients = [
        torch.randn(shape, generator=generator) for shape in ((24, 32), (24, 32), (32, 16))
    ]
    steps = []
    for in_bfloat16 in (False, True):
        matrices = [torch.nn.Parameter(torch.zeros_like(gradient)) for gradient in gradients]
        for matrix, gradient in zip(matrices, gradients, strict=True):
            matrix.grad = gradient
        Muon(matrices, 1.0, 0.0, in_bfloat16=in_bfloat16).step()
        steps.append(matrices)
    for exact, rough in zip(*steps, strict=True):
        assert (rough - exact).norm() < 0.06 * exact.norm()
