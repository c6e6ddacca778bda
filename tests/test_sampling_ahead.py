import subprocess
import sys
from functools import partial

import numpy as np
import psutil
import pytest

import samplers
from tabsym.errors import TabsymError
from tabsym.networks.checkpoints import load_checkpoint
from tabsym.priors.ahead import BatchesAhead
from tabsym.priors.mixture import sample_mixture
from tabsym.priors.sampling import training_batch
from tabsym.priors.tabpfn_v1 import sample_tabpfn_v1
from tiny import pretrain_on_cpu, tiny_settings

RECIPES = tiny_settings().recipes


@pytest.fixture(autouse=True)
def no_worker_is_left():
    before = set(psutil.Process().children())
    yield
    assert set(psutil.Process().children()) <= before


@pytest.mark.parametrize(
    ("name", "sample", "workers"),
    [
        ("column_pfn", sample_mixture, 0),
        ("column_pfn", sample_mixture, 1),
        ("hydra_pfn", sample_tabpfn_v1, 0),
        ("hydra_pfn", sample_tabpfn_v1, 2),
    ],
)
def test_the_batches_are_those_that_trained_the_published_checkpoints(name, sample, workers):
    prior, seed = RECIPES[name].prior, 5
    with BatchesAhead(partial(training_batch, prior, 4, seed), workers=workers) as batches:
        for index in range(2, 10):
            expected = sample(prior, 4, np.random.default_rng([0, seed, index]))
            np.testing.assert_equal(vars(batches[index]), vars(expected))


def test_a_run_resumed_with_other_workers_equals_one_without_any(tmp_path):
    recipe, evaluations = RECIPES["column_pfn"], []
    halves = recipe.trainer.model_copy(update={"micro_batches": 2})
    recipe = recipe.model_copy(update={"trainer": halves})
    whole, resumed = tmp_path / "whole.safetensors", tmp_path / "resumed.safetensors"

    def interrupt_the_second(_):
        evaluations.append(1)
        if len(evaluations) == 2:
            raise KeyboardInterrupt
        return {}

    pretrain_on_cpu(recipe, whole)
    with pytest.raises(KeyboardInterrupt):
        pretrain_on_cpu(recipe, resumed, validate=interrupt_the_second, workers=1)
    assert resumed.with_suffix(".resume").exists()
    pretrain_on_cpu(recipe, resumed, workers=2)
    (found, header), (expected, expected_header) = map(load_checkpoint, (resumed, whole))
    np.testing.assert_equal(found, expected)
    assert header["curve"] == expected_header["curve"]


def test_workers_take_turns_and_start_again_only_after_a_jump():
    with BatchesAhead(samplers.process_id, workers=2) as batches:
        first, second, third, jumped = (batches[index] for index in (0, 1, 2, 7))
    assert first == third
    assert len({first, second, jumped, psutil.Process().pid}) == 4


def test_a_worker_loads_no_torch():
    sample = partial(training_batch, RECIPES["hydra_pfn"].prior, 4, 0)
    with BatchesAhead(partial(samplers.loaded_modules, sample), workers=1) as batches:
        assert batches[0] & {"torch", "tabsym.priors.tabpfn_v1"} == {"tabsym.priors.tabpfn_v1"}


def test_a_failed_worker_stops_the_run_with_its_error(capfd):
    with BatchesAhead(samplers.failing, workers=1) as batches:
        assert batches[0] == -1
        with pytest.raises(TabsymError, match="samples the prior has ended"):
            batches[1]
    assert "ZeroDivisionError" in capfd.readouterr().err


def test_a_negative_number_of_workers_is_refused():
    with pytest.raises(TabsymError, match="got -1"):
        BatchesAhead(samplers.failing, workers=-1)


def test_workers_end_when_their_parent_is_killed():
    code = (
        "import os, signal, samplers; from tabsym.priors.ahead import BatchesAhead\n"
        "batches = BatchesAhead(samplers.process_id, workers=2)\n"
        "batches[0], batches[1], os.kill(os.getpid(), signal.SIGKILL)"
    )
    # The workers share the parent's stderr, which is read until the last of them has ended.
    parent = subprocess.run(
        [sys.executable, "-c", f"import sys; sys.path[:] = {sys.path!r}\n{code}"],
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert parent.returncode == -9
    assert "Traceback" not in parent.stderr
