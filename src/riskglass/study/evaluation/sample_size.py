"""Whether the cohort is large enough for its variables, by Riley's criteria."""

import math
from itertools import combinations

import numpy as np

from riskglass.data.cohort import Cohort
from riskglass.stats.sample_size import binary_sample_size, continuous_sample_size
from riskglass.study.planning.plan import Plan
from riskglass.study.results import SampleSize

USUAL_R2 = 0.15


def judge_sample_size(cohort: Cohort, plan: Plan) -> SampleSize:
    """The expected performance comes from the plan. The study's own result would let a lucky fit vouch for itself."""
    parameters = sum(max(len(variable.levels) - 1, 1) for variable in cohort.schema.variables)
    if cohort.schema.outcome.task == "continuous":
        r2 = plan.expected_r2 or USUAL_R2
        needed = continuous_sample_size(parameters, r2, cohort.outcome.mean(), cohort.outcome.std(ddof=1)).n
        assumed, key = f"an R² of {r2:g}", None if plan.expected_r2 else "expected_r2"
    else:
        needed = _for_classes(parameters, np.bincount(cohort.outcome) / len(cohort), plan.expected_auc)
        assumed = f"an AUC of {plan.expected_auc:g}" if plan.expected_auc else f"a Nagelkerke R² of {USUAL_R2:g}"
        key = "expected_auc" if cohort.schema.outcome.task == "binary" and not plan.expected_auc else None
        assumed += " for every pair of classes" if cohort.schema.outcome.task == "multiclass" else ""
    advice = f" Where earlier work supports more, give `{key}` in the plan." if key else ""
    return SampleSize(parameters, needed, cohort.n_patients, f"This assumes {assumed}.{advice}")


def _for_classes(parameters: int, shares: np.ndarray, auc: float | None) -> int:
    """Every pair of classes has to meet the binary criteria among its own patients."""
    return max(
        math.ceil(round(binary_sample_size(parameters, b / (a + b), auc=auc).n / (a + b), 6))
        for a, b in combinations(shares[shares > 0], 2)
    )
