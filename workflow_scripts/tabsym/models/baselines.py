"""Logistic regression and XGBoost."""

from sklearn.linear_model import LogisticRegression

from tabsym.data.encoding import Intake
from tabsym.models.base import Classifier, with_parameters
from tabsym.symmetries import Codes, Table


@with_parameters
class LogisticClassifier(Classifier):
    """`regularisation` is the weight of the L2 penalty: one over scikit-learn's C."""

    intake = Intake(by_level=True, distinct=True)

    regularisation: float
    encode: bool = True

    def _fit(self, context: Table, labels: Codes) -> None:
        model = LogisticRegression(C=1 / self.regularisation, max_iter=1000)
        self.model_ = model.fit(context, labels)


@with_parameters
class XGBoostClassifier(Classifier):
    intake = Intake(scaled=False, filled=False)

    trees: int
    learning_rate: float
    max_depth: int
    random_state: int | None = 0
    encode: bool = True

    def _fit(self, context: Table, labels: Codes) -> None:
        from xgboost import XGBClassifier

        model = XGBClassifier(
            n_estimators=self.trees,
            learning_rate=self.learning_rate,
            max_depth=self.max_depth,
            random_state=self.random_state,
        )
        self.model_ = model.fit(context, labels)
