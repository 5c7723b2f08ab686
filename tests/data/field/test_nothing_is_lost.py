"""No simulated column of plausible clinical values loses a value, or is dropped, without a question."""

import numpy as np
import pandas as pd
import pytest

from riskglass.data.reading import read_cohort
from riskglass.errors import DataError

NAMES = {
    "measurements": "age|glucose|weight|height|bmi|sbp|pulse|albumin|spo2|temp|creatinine|insulin|hb|platelets|chol",
    "identifiers": "PT|Child|id|patient|subject|case|record|no|index|code|MRN|sample|Smell ID|name|chi|site|RID|sub",
    "follow-up": "OS|time|FU|survival|days|duration|pfs|months|time_to_event|follow_up|status|visit|date|death",
    "other languages": "Alter|Gewicht|edad|poids|年龄|血糖|患者|Zeit|tiempo|paciente|Nr|возраст|fecha|durée",
}
VALUES = {
    "age": lambda rng, n: rng.integers(18, 100, n),
    "age in months": lambda rng, n: rng.integers(1, 200, n),
    "oxygen saturation": lambda rng, n: rng.choice([88, 95, 96, 97, 98, 99, 100], n, p=[0.04, *[0.16] * 6]),
    "fahrenheit": lambda rng, n: rng.normal(98.4, 0.9, n).round(),
    "celsius": lambda rng, n: rng.normal(37, 0.6, n).round(1),
    "dose": lambda rng, n: rng.integers(0, 2, n) * rng.integers(4, 13, n) * 25,
    "count": lambda rng, n: rng.poisson(1.5, n),
    "long-tailed count": lambda rng, n: rng.negative_binomial(1, 0.15, n),
    "score": lambda rng, n: np.minimum(rng.normal(26, 4, n).round(), 30),
    "grade": lambda rng, n: rng.integers(1, 5, n),
    "platelets": lambda rng, n: rng.normal(250_000, 60_000, n).clip(20_000).round(),
    "prothrombin time": lambda rng, n: rng.normal(13, 2, n).round(),
    "ferritin": lambda rng, n: rng.lognormal(5, 1, n).round(),
    "crp": lambda rng, n: rng.lognormal(2, 1.2, n).round(1),
    "pressure": lambda rng, n: rng.normal(130, 18, n).round(-1),
    "birth weight": lambda rng, n: rng.normal(3300, 500, n).round(),
    "base excess": lambda rng, n: rng.normal(-1, 4, n).round(),
    "stenosis": lambda rng, n: rng.choice([0, 30, 50, 70, 90, 99, 100], n),
}


@pytest.mark.parametrize("kind", NAMES)
def test_a_column_keeps_every_value_or_is_asked_about(kind):
    rng, lost, n_asked, n_read = np.random.default_rng(len(kind)), [], 0, 0
    for name in NAMES[kind].split("|"):
        for what, draw in VALUES.items():
            n = int(rng.choice([60, 150, 400]))
            values = draw(rng, n).astype(float)
            table = pd.DataFrame({"marker": rng.normal(size=n), name: values, "y": rng.integers(0, 2, n)})
            try:
                cohort = read_cohort(table, "y")
            except DataError as error:
                n_asked += 1
                if not all(question.answers and repr(name) in question.evidence for question in error.questions):
                    lost.append(f"{what} as {name}: {error}")
                continue
            n_read += 1
            if name not in cohort.names or cohort.predictors[name].isna().any():
                lost.append(f"{what} as {name}")
    assert lost == []
    assert n_read > n_asked  # or asking about everything would pass
