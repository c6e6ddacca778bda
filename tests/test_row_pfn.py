import pytest
import torch
from torch.nn import functional

from tabsym.models.kinds import build_network
from tabsym.networks import blocks
from tabsym.settings.recipes import RowNetwork

SSMS = ["mamba", "mamba2", "hydra"]
every_mixer = pytest.mark.parametrize("mixer", ["attention", *SSMS])


def network(mixer, **changes):
    """In float64, with every weight away from its special starting value."""
    settings = {
        "kind": "row",
        "mixer": mixer,
        "width": 8,
        "layers": 2,
        "heads": 2,
        "state": 4,
        "feed_forward": 6,
        "head_hidden": 6,
        "max_features": 7,
        "max_classes": 3,
        "step_reference_rows": 16,
    }
    built = build_network(RowNetwork(**settings | changes), seed=0).double()
    generator = torch.Generator().manual_seed(0)
    for parameter in built.parameters():
        parameter.data += 0.2 * torch.randn(parameter.shape, generator=generator)
    return built


def task(rows=23, queries=6, features=5):
    generator = torch.Generator().manual_seed(1)
    table = torch.randn(2, rows + queries, features, generator=generator, dtype=torch.float64)
    return table[:, :rows], torch.randint(3, (2, rows), generator=generator), table[:, rows:]


def quasiseparable(mixer, tokens, context_rows):
    """Hydra as one explicit matrix per head, for one sequence (L, D)."""
    length, convolution = len(tokens), mixer.convolution
    projected = convolution.projection(tokens).T[None]
    convolved = functional.conv1d(
        projected, convolution.taps[:, None], convolution.bias, padding=3, groups=projected.shape[1]
    )
    x, b_forward, c_forward, b_backward, c_backward = functional.silu(convolved)[0].T.split(
        mixer.sizes, dim=-1
    )
    steps = functional.softplus(mixer.to_steps(tokens)) * 16 / context_rows
    log_decays = steps * -mixer.log_rates.exp()
    heads = []
    for head, values in enumerate(x.chunk(mixer.heads, dim=-1)):
        back = mixer.heads + head
        matrix = torch.diag(mixer.diagonal(x)[:, head])
        for i in range(length):
            for j in range(i):
                decay = log_decays[j + 1 : i, head].sum().exp()
                matrix[i, j] = c_forward[i - 1] @ b_forward[j] * decay * steps[j, head]
            for j in range(i + 1, length):
                decay = log_decays[i + 1 : j, back].sum().exp()
                matrix[i, j] = c_backward[i + 1] @ b_backward[j] * decay * steps[j, back]
        heads.append(matrix @ values)
    normed = functional.rms_norm(torch.cat(heads, dim=-1), (mixer.inner,), eps=1e-5)
    return mixer.output(normed * functional.silu(mixer.gate(tokens)))


@torch.no_grad()
def test_hydra_is_its_quasiseparable_matrix():
    mixer, tokens = network("hydra").blocks[0].mixer, task(features=8)[0]
    found, _ = mixer(tokens, 20)
    torch.testing.assert_close(found[0], quasiseparable(mixer, tokens[0], 20), rtol=0, atol=1e-12)


@pytest.mark.parametrize("mixer", SSMS)
@torch.no_grad()
def test_only_hydra_looks_ahead(mixer):
    layer, tokens = network(mixer).blocks[0].mixer, task(features=8)[0]
    changed = tokens.clone()
    changed[:, -1] += 1
    moved = (layer(tokens, 23)[0] - layer(changed, 23)[0])[:, :10].abs().max()
    assert moved > 1e-9 if mixer == "hydra" else moved < 1e-14


@every_mixer
@pytest.mark.parametrize("span", [1, 2, 5])
@torch.no_grad()
def test_streaming_changes_nothing(mixer, span, monkeypatch):
    model, (context, labels, queries) = network(mixer), task()

    def both_readouts():
        return model(context, labels, queries), model.read(model.remember(context, labels), queries)

    whole = both_readouts()
    monkeypatch.setattr(blocks, "CPU_SPAN_ROWS", span)
    torch.testing.assert_close(both_readouts(), whole, rtol=0, atol=1e-12)


@pytest.mark.parametrize("mixer", ["attention", "mamba", "mamba2"])
@pytest.mark.parametrize("rows", [2, 23])
@torch.no_grad()
def test_an_isolated_query_is_the_only_query_of_a_joint_pass(mixer, rows):
    model, (context, labels, queries) = network(mixer), task(rows)
    one_by_one = torch.cat([model(context, labels, query) for query in queries.split(1, 1)], dim=1)
    isolated = model.read(model.remember(context, labels), queries)
    torch.testing.assert_close(isolated, one_by_one, rtol=0, atol=1e-12)


@torch.no_grad()
def test_an_isolated_hydra_query_is_a_last_row_that_the_context_cannot_see():
    mixer, (context, _, queries) = network("hydra").blocks[0].mixer, task(features=8)
    # Only through these taps of x and B could a last row reach the forward state.
    mixer.convolution.taps[: mixer.inner + mixer.sizes[1], 4:] = 0
    last_rows = [mixer(torch.cat([context, q], 1), 23)[0][:, -1:] for q in queries.split(1, 1)]
    isolated = mixer.read(queries, mixer(context, 23)[1], 23)
    torch.testing.assert_close(isolated, torch.cat(last_rows, dim=1), rtol=0, atol=1e-12)


@pytest.mark.parametrize("mixer", SSMS)
@torch.no_grad()
def test_the_memory_does_not_grow_with_the_context(mixer):
    def stored_bytes(rows):
        memory = network(mixer).remember(*task(rows)[:2])
        return sum(part.untyped_storage().nbytes() for layer in memory.layers for part in layer)

    assert stored_bytes(20) == stored_bytes(500)


@every_mixer
@torch.no_grad()
def test_unused_columns_and_units_do_not_matter(mixer):
    model, (context, labels, queries) = network(mixer), task()

    def rescaled(rows):
        return functional.pad(1000 * rows + 7, (0, 2), value=3.3)

    expected = model(context, labels, queries)
    torch.testing.assert_close(model(rescaled(context), labels, rescaled(queries)), expected)


@every_mixer
@pytest.mark.parametrize("feed_forward", [0, 6])
def test_recomputing_activations_gives_the_same_gradients(mixer, feed_forward):
    def gradients(recompute):
        model = network(mixer, recompute=recompute, feed_forward=feed_forward)
        return torch.autograd.grad(model(*task()).square().sum(), list(model.parameters()))

    torch.testing.assert_close(gradients(True), gradients(False))


@every_mixer
@torch.no_grad()
def test_the_in_context_start_classifies_before_any_training(mixer):
    settings = RowNetwork(
        **network(mixer).settings.plain()
        | {"width": 64, "state": 16, "step_reference_rows": 128, "in_context_start": True}
    )
    generator = torch.Generator().manual_seed(0)
    labels = torch.randint(3, (1, 400), generator=generator)
    rows = torch.randn(1, 400, 5, generator=generator) + 3 * torch.eye(3, 5)[labels]
    logits = build_network(settings, seed=0)(rows[:, :200], labels[:, :200], rows[:, 200:])
    assert (logits.argmax(-1) == labels[:, 200:]).float().mean() > 0.8
