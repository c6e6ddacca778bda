"""ColumnPFN beside tuned logistic regression, on the same held-out tasks of the small prior.

.venv/bin/python benchmarks/small_prior.py [--steps 3000]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import torch
from sklearn.linear_model import LogisticRegression

from tabsym.models.kinds import build_network
from tabsym.priors.batch import Batch
from tabsym.studies.registry import load_settings
from tabsym.training.pretraining import held_out_batches, pretrain, query_loss

SMALL_GEOMETRY = {
    "rows": {"sizes": [64], "weights": [1]},
    "context_shares": [0.5],
    "features": [10],
}
PENALTIES = [0.03, 0.1, 0.2, 0.4, 1.0, 3.0]


def logistic_loss(batch: Batch, inverse_penalty: float) -> float:
    losses, split = [], batch.context_rows
    for features, labels in zip(batch.features.numpy(), batch.labels.numpy(), strict=True):
        if len(set(labels[:split])) == 1:  # Laplace's rule, as there is nothing to fit
            chances = np.full(len(labels) - split, (labels[:split].sum() + 1) / (split + 2))
        else:
            model = LogisticRegression(C=inverse_penalty).fit(features[:split], labels[:split])
            chances = model.predict_proba(features[split:])[:, 1]
        losses.append(-np.log(np.where(labels[split:], chances, 1 - chances)).mean())
    return float(np.mean(losses))


def compare(steps: int, batches: int) -> tuple[list[float], list[float]]:
    """Each held-out batch's loss under ColumnPFN, and under logistic regression.

    The penalty is chosen on these very tasks, which can only favour logistic regression.
    """
    changes = {"prior": SMALL_GEOMETRY, "trainer": {"steps": steps, "evaluate_every": steps}}
    recipe = load_settings({"recipes": {"column_pfn": changes}}).recipes["column_pfn"]
    held_out, device = held_out_batches(recipe.prior, batches), torch.device("cpu")
    with tempfile.TemporaryDirectory() as folder:
        network = build_network(recipe.network, recipe.seed)
        pretrain(network, recipe, Path(folder) / "small", device=device, label="column_pfn")
    by_penalty = ([logistic_loss(batch, c) for batch in held_out] for c in PENALTIES)
    return [query_loss(network, batch).item() for batch in held_out], min(by_penalty, key=sum)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=3000)
    parser.add_argument("--batches", type=int, default=125, help="of 8 held-out tasks each")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    ours, logistic = map(np.array, compare(arguments.steps, arguments.batches))
    lead = logistic - ours
    print(
        f"Binary cross-entropy: ColumnPFN {ours.mean():.3f}, logistic regression "
        f"{logistic.mean():.3f}; lead {lead.mean():.3f} ± {lead.std(ddof=1) / len(lead) ** 0.5:.3f}"
    )


if __name__ == "__main__":
    main()
