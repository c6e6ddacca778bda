"""Logistic regression and XGBoost."""

from sklearn.linear_model import LogisticRegression

from tabsym.data.encoding import Intake
from tabsym.models.base import Classifier
from tabsym.symmetries import Codes, Table


class LibraryClassifier(Classifier):
    """A library's estimator, kept in `model_`, behind our checks and label encoding."""

    def _predict_proba(self, queries: Table) -> Table:
        probabilities: Table = self.model_.predict_proba(queries)
        return probabilities


class LogisticClassifier(LibraryClassifier):
    """`regularisation` is the weight of the L2 penalty: one over scikit-learn's C."""

    intake = Intake(by_level=True, distinct=True)

    def __init__(self, *, regularisation: float, encode: bool = True) -> None:
        self.regularisation = regularisation
        self.encode = encode

    def _fit(self, context: Table, labels: Codes) -> None:
        model = LogisticRegression(C=1 / self.regularisation, max_iter=1000)
        self.model_ = model.fit(context, labels)


class XGBoostClassifier(LibraryClassifier):
    intake = Intake(scaled=False, filled=False)

    def __init__(
        self,
        *,
        trees: int,
        learning_rate: float,
        max_depth: int,
        random_state: int | None = 0,
        encode: bool = True,
    ) -> None:
        self.trees = trees
        self.learning_rate = learning_rate
        self.max_depth = max_depth
        self.random_state = random_state
        self.encode = encode

    def _fit(self, context: Table, labels: Codes) -> None:
        from xgboost import XGBClassifier

        model = XGBClassifier(
            n_estimators=self.trees,
            learning_rate=self.learning_rate,
            max_depth=self.max_depth,
            random_state=self.random_state,
        )
        self.model_ = model.fit(context, labels)
