"""A block compiles to one graph, for any length, and computes what it does uncompiled."""

import copy

import pytest
import torch
from torch._dynamo.testing import CompileCounterWithBackend

from tabsym.models.kinds import build_network
from tabsym.studies.registry import load_settings
from tabsym.training.pretraining import prepare

RECIPES = load_settings({"preset": "gpu"}).recipes
SMALL = {"width": 24, "layers": 1, "feed_forward": 16, "head_hidden": 16}


@pytest.mark.parametrize("name", ["mamba_pfn", "hydra_pfn"])
def test_a_block_compiles_whole_and_once(name):
    torch.compiler.reset()
    block = build_network(RECIPES[name].network.model_copy(update=SMALL), seed=0).blocks[0]
    compiled, counter = copy.deepcopy(block), CompileCounterWithBackend("aot_eager")
    compiled.compile(dynamic=True, fullgraph=True, backend=counter)
    graphs = []
    for rows, context_rows in ((40, 30), (57, 19)):
        tokens = torch.randn(3, rows, 24, generator=torch.Generator().manual_seed(rows))
        for one in (block, compiled):
            one(tokens, context_rows)[0].square().sum().backward()
        graphs.append(counter.frame_count)
    assert graphs[0] == graphs[1] > 0
    for expected, found in zip(block.parameters(), compiled.parameters(), strict=True):
        torch.testing.assert_close(found.grad, expected.grad, rtol=1e-3, atol=1e-3)


def test_pretraining_compiles_without_inductors_padding(monkeypatch):
    asked = []

    def inductor(graph, _inputs, config_patches, **_):
        asked.append(config_patches["shape_padding"])
        return graph

    monkeypatch.setattr("torch._inductor.compile_fx.compile_fx", inductor)
    torch.compiler.reset()
    recipe = RECIPES["mamba_pfn"]
    network = build_network(recipe.network.model_copy(update=SMALL), seed=0)
    prepare(network, recipe)
    network.blocks[0](torch.zeros(3, 40, 24), 30)
    assert set(asked) == {False}
