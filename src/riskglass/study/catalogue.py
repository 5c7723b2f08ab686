"""The models that a plan can name. A new method is one estimator file and one entry here."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any

from riskglass.data.schema import Task
from riskglass.errors import PlanError


@dataclass(frozen=True)
class Entry:
    """Estimators are named as text, so that reading a plan does not import them."""

    title: str
    module: str
    classifier: str
    regressor: str
    method: str

    def estimator(self, task: Task) -> Any:
        """A new estimator with its default settings."""
        if task == "continuous" and not self.regressor:
            raise PlanError(f"{self.title} predicts classes, and this outcome is continuous. Choose another model.")
        return getattr(import_module(self.module), self.regressor if task == "continuous" else self.classifier)()


COMPARATOR = "regression"

CATALOGUE = {
    "ebm": Entry(
        "Explainable Boosting Machine",
        "riskglass.estimators.ebm.estimator",
        "EBMClassifier",
        "EBMRegressor",
        "The Explainable Boosting Machine adds one curve for each variable and one table for each chosen pair of "
        "variables, learned by bagged gradient boosting with early stopping on held-out patients. A missing value "
        "has an effect of its own, so nothing is imputed.",
    ),
    COMPARATOR: Entry(
        "Penalised regression",
        "riskglass.estimators.regression",
        "PenalisedClassifier",
        "PenalisedRegressor",
        "The comparator is ridge regression, logistic for classes and linear for a continuous outcome. Inner folds "
        "chose its penalty and whether to use splines. A missing value takes the mean of the training rows, and has "
        "an indicator of its own.",
    ),
    "rules": Entry(
        "Rule set",
        "riskglass.estimators.rules.estimator",
        "RuleSetClassifier",
        "",
        "The rule set was extracted from a random forest grown on resampled patients, and reduced to a few rules, "
        "each of which adds its points to the score where all its conditions hold. A missing value meets a "
        "condition only where the condition says so, and nothing is imputed.",
    ),
    "c50": Entry(
        "C5.0",
        "riskglass.estimators.c50.estimator",
        "CalibratedC50Classifier",
        "",
        "C5.0 grows a decision tree by gain ratio and prunes it, and boosts further trees if the plan asks for them. A "
        "row with a missing value goes down every branch with part of its weight. Inner folds calibrated the risks.",
    ),
}
