"""TabPFN v1's ensemble, which the state-space paper's code scores by default."""

from itertools import product

import numpy as np
from scipy.special import softmax
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, PowerTransformer, StandardScaler

from tabsym.models.base import Wrapper, check_count, with_parameters
from tabsym.symmetries import Codes, Table

TEMPERATURE = 0.8


@with_parameters
class LogitEnsemble(Wrapper):
    """Cyclic shifts of the classes, each on the plain columns and on their Yeo-Johnson transform.

    That makes twice as many members as classes, of which at most `members` are used. Their logits
    are averaged and divided by the temperature.
    """

    members: int

    def _fit(self, context: Table, labels: Codes) -> None:
        check_count("members", self.members)
        classes = len(self.classes_)
        power = make_pipeline(StandardScaler(), PowerTransformer())
        self.transforms_ = [FunctionTransformer().fit(context), power.fit(context)]
        contexts = [transform.transform(context) for transform in self.transforms_]
        shifts = np.random.default_rng(self.random_state).permutation(classes)
        chosen = list(product(shifts, range(len(contexts))))[: self.members]
        self.members_ = [(shift, view, clone(self.model, safe=False)) for shift, view in chosen]
        for shift, view, model in self.members_:
            model.fit(contexts[view], (labels + shift) % classes)

    def _predict_proba(self, queries: Table) -> Table:
        views = [transform.transform(queries) for transform in self.transforms_]
        chances = [
            np.roll(model.predict_proba(views[view]), -shift, axis=1)
            for shift, view, model in self.members_
        ]
        # A log-probability is the logit but for a constant in each row, which the softmax drops.
        logits = np.log(np.maximum(chances, np.finfo(float).tiny))
        probabilities: Table = softmax(logits.mean(axis=0) / TEMPERATURE, axis=1)
        return probabilities
