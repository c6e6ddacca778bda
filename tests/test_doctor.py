import shutil
import socket

import pytest
import torch

import devices
from tabsym.cli.main import main
from tabsym.doctor import examination, machine, networks, speed
from tabsym.models.catalogue import Catalogue
from tabsym.networks import blocks
from tabsym.networks.checkpoints import published_checkpoint
from tabsym.networks.scans import compiled

STANDARD = Catalogue.of_preset("standard")


def failures(checks):
    return {check.subject: check for check in checks if check.status == "FAIL"}


def test_a_sound_machine_passes_without_a_network(monkeypatch, capsys):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("used the network"))
    assert main(["doctor"]) == 0
    output = capsys.readouterr().out
    for name in {*devices.RECIPES, "mlp", "ft_row_affine", "ft_transformer", "tabicl_small"}:
        assert f"ok    {name} on cpu" in output
    assert "tabsym's CPU scans" in output
    assert f"torch {torch.__version__}" in " ".join(output.split())


def test_a_wrong_scan_fails_with_a_remedy(monkeypatch, capsys):
    scan = compiled.ssd_scan
    monkeypatch.setattr(compiled, "ssd_scan", lambda x, dt, *rest: scan(x, 1.1 * dt, *rest))
    assert main(["doctor"]) == 1
    output = " ".join(capsys.readouterr().out.split())
    assert "FAIL Scan of Mamba-2 and Hydra on cpu: its result has a relative error" in output
    assert "Install tabsym again" in output


def only(name):
    return Catalogue(definitions={}, recipes={name: STANDARD.recipes[name]})


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        (lambda tokens: tokens.detach() * 6 - tokens * 5, "its gradient says"),
        (lambda tokens: tokens * 0, "the loss on an easy table"),
    ],
    ids=["backward", "forward"],
)
def test_a_wrong_pass_fails(monkeypatch, fault, message):
    forward = blocks.Block.forward
    monkeypatch.setattr(
        blocks.Block, "forward", lambda *arguments: (fault(forward(*arguments)[0]), ())
    )
    (check,) = failures(networks.networks(only("transformer_pfn_small"), [networks.CPU])).values()
    assert message in check.found


def test_another_device_is_held_to_the_cpu():
    other, calls = torch.device("cpu", 0), []

    def loss(network):
        calls.append(1)
        return networks._table_loss(network) * (factor if len(calls) <= 2 else 1)

    mlp = STANDARD.model("mlp").definition
    trial = networks.Trial(lambda: networks._new_network(mlp), loss, False)
    factor = 1
    assert "0e+00 off the CPU" in networks.compare(trial, other)
    factor, calls = 1.1, []
    with pytest.raises(ValueError, match=r"10\.0% off the CPU's"):
        networks.compare(trial, other)


def test_a_damaged_checkpoint_fails(monkeypatch, tmp_path):
    (tmp_path / "weights").mkdir()
    copy = shutil.copy(published_checkpoint("gram_pfn"), tmp_path / "weights/gram.safetensors")
    copy.write_bytes(copy.read_bytes()[:-1] + b"?")
    monkeypatch.setattr(machine, "PACKAGE", tmp_path)
    assert "checksum" in failures(machine.weights(download=False))["Shipped checkpoints"].found


def test_a_card_that_torch_cannot_see_gets_its_remedy(monkeypatch):
    monkeypatch.setattr(machine, "devices", lambda: ["GPU-a"])
    monkeypatch.setattr(machine, "gpus", list)
    assert "a build of torch for this driver" in list(machine.hardware())[-1].remedy


def test_the_estimate_scales_one_micro_batch_to_the_whole_recipe(monkeypatch):
    monkeypatch.setattr(torch.cuda, "reset_peak_memory_stats", lambda _: None)
    monkeypatch.setattr(torch.cuda, "max_memory_allocated", lambda _: 3 * 2**30)
    monkeypatch.setattr(speed, "_seconds", lambda call: call() and 0.5)
    recipe = devices.short_recipe("hydra_pfn_small", steps=36_000, batch_size=4, micro_batches=2)
    one, total = speed.cost_of(Catalogue(definitions={}, recipes={"r": recipe}), networks.CPU)
    assert (one.found, total.found[:14]) == ("about 10.0 hours and 3.0 GiB.", "about 10 GPU-h")
    brief = devices.short_recipe("hydra_pfn_small", steps=230)
    one, _ = speed.cost_of(Catalogue(definitions={}, recipes={"r": brief}), networks.CPU)
    assert one.found == "about 2 minutes and 3.0 GiB."


@pytest.mark.parametrize(
    ("gpus", "options", "expected"),
    [(1, [], None), (1, ["--estimate"], "about 3 hours"), (0, ["--estimate"], "needs a GPU")],
)
def test_paper_is_estimated_only_on_request(monkeypatch, capsys, gpus, options, expected):
    monkeypatch.setattr(machine, "gpus", lambda: [torch.device("cuda")] * gpus)
    for module, checks in (
        (machine, "hardware"),
        (examination, "scan_checks"),
        (examination, "networks"),
    ):
        monkeypatch.setattr(module, checks, lambda *_: [])
    monkeypatch.setattr(
        examination, "cost_of", lambda *_: [speed.Check("ok", "r", "about 3 hours")]
    )
    assert main(["doctor", *options]) == 0
    estimate = capsys.readouterr().out.partition("Pretraining under paper")[2]
    assert expected in estimate if expected else not estimate
