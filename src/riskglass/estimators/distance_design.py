"""Learning the columns in which the support vector machine and local regression measure distances."""

import numpy as np

from riskglass.estimators.frames import Layout
from riskglass.estimators.moments import centre_columns
from riskglass.estimators.training import TrainingSet
from riskglass.model.scorers.columns import MISSING, NUMBER, Columns, expand


def learn_columns(training: TrainingSet, layout: Layout, indicator_scale: float) -> Columns:
    """Numbers and ordered levels are standardised. Indicators are not, or a rare level would be far from all."""
    has_gaps, pairs = np.isnan(training.matrix).any(axis=0), []
    for variable, (kind, names) in enumerate(zip(layout.kinds, layout.levels, strict=True)):
        own = list(range(len(names))) if kind == "nominal" and names else [NUMBER]
        pairs += [(variable, level) for level in own + [MISSING] * bool(has_gaps[variable])]
    variables, levels = np.array(pairs).T
    centres, spreads = centre_columns(expand(training.matrix, variables, levels), training.weights)
    spreads = np.where(spreads > 0, spreads, np.maximum(np.abs(centres), 1))  # which keeps a constant column at 0
    return Columns(variables, levels, centres, np.where(levels == NUMBER, spreads, indicator_scale))
