"""tabicl's classifier around a network that is already loaded. Importing this needs tabicl."""

import copy

from tabicl import TabICLClassifier
from torch import nn


class InMemoryTabICL(TabICLClassifier):
    """The package reads only pickled checkpoints, at every fit and again after unpickling."""

    network: nn.Module

    def _load_model(self) -> None:
        # The package leaves its cache on the module, so share only the layers.
        self.model_ = copy.copy(self.network).eval()
