"""riskglass: explainable clinical prediction.

Public names are imported on first use, so that the command line starts at once.
"""

import importlib
from typing import Any

_HOMES = {
    "Cohort": "data.cohort",
    "DataError": "errors",
    "EBMClassifier": "estimators.ebm.estimator",
    "EBMRegressor": "estimators.ebm.estimator",
    "Explanation": "model.explanation",
    "Finding": "findings",
    "Model": "model.model",
    "ModelFileError": "errors",
    "NaiveBayesClassifier": "estimators.bayes",
    "PenalisedClassifier": "estimators.regression",
    "PenalisedRegressor": "estimators.regression",
    "Plan": "study.plan",
    "PlanError": "errors",
    "ReadSettings": "data.settings",
    "RiskglassError": "errors",
    "RuleSetClassifier": "estimators.rules.estimator",
    "RuleWorkshop": "study.rule_workshop",
    "Study": "study.results",
    "Synthesis": "synthesis.stand_in",
    "compare_rule_sets": "study.rule_comparison",
    "load_model": "model.file",
    "read_cohort": "data.reading",
    "rule_sets_by": "study.rule_comparison",
    "run_study": "study.run",
    "synthesize": "synthesis.stand_in",
    "validate_model": "study.external",
    "write_report": "report.writing",
}

__all__ = [*_HOMES, "stats"]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return importlib.import_module("importlib.metadata").version("riskglass")
    if name == "stats":
        return importlib.import_module("riskglass.stats")
    if name in _HOMES:
        return getattr(importlib.import_module(f"riskglass.{_HOMES[name]}"), name)
    raise AttributeError(f"module 'riskglass' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
