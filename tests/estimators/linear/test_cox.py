import json

import numpy as np
import pandas as pd
import pytest

import riskglass as rg
from tests.simulated_follow_up import follow_up, simulate


def test_the_unpenalised_fit_agrees_with_r(shared):
    for case in json.loads((shared / "reference/time_to_event.json").read_text())["cox"]:
        table = pd.read_csv(shared / f"data/followup/{case['table']}.csv").dropna(subset=case["variables"])
        X = pd.get_dummies(table[case["variables"]], prefix_sep="", drop_first=True, dtype=float)[case["names"]]
        model = rg.PenalisedSurvival(penalty=1e-15, splines=False, horizons=[case["horizon"]])
        model.fit(X, follow_up(table.status == case["cause"], table.time))
        slopes = [model.scorer_.slope(variable)[0] for variable in range(X.shape[1])]
        assert slopes == pytest.approx(case["coefficients"], abs=1e-6)
        at_zero = np.exp(model.predict(0 * X[:1])[0])
        hazard = at_zero * model.baseline_.hazards[0, model.baseline_.times <= case["horizon"]].sum()
        assert hazard == pytest.approx(case["baseline_hazard_at_zero"], rel=1e-5)


def test_each_cause_gets_splines_only_if_it_needs_them():
    X, y, truth = simulate(3000, competing=0.1)
    model = rg.PenalisedSurvival().fit(X, y)
    assert model.splines_
    assert not model.scorer_.curves[:, 2:, 1].any()
    assert np.abs(model.predict_risk(X, 3)[:, 0] - truth(3)[0]).mean() < 0.025
