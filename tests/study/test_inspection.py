import numpy as np
import pandas as pd
import pytest

from riskglass import Plan, RiskglassError, read_cohort, run_study
from riskglass.study.evaluation.interactions import held_out_interactions
from riskglass.study.inspection import ModelViews

QUICK = {"folds": 3, "repeats": 2, "refits": 0}


@pytest.fixture(scope="module")
def frame():
    frame = pd.DataFrame(np.random.default_rng(0).uniform(0, 10, (400, 3)).round(2), columns=["a", "b", "noise"])
    return frame.assign(ill=((frame.a > 3) & (frame.b > 3)).astype(int), score=3 * frame.a - frame.b)


def studied(frame, outcome, model):
    # Spread evenly from zero, and lower in one class, a and b have the shape of follow-up times.
    cohort = read_cohort(frame[["a", "b", "noise", outcome]], outcome, include=["a", "b"])
    return run_study(cohort, Plan(models=[model], validation=QUICK), n_jobs=1).analyses[0]


def test_a_tree_shows_the_interaction_that_it_learned(frame):
    analysis = studied(frame, "ill", "c50")
    views = ModelViews(analysis.primary.model, analysis.cohort)
    assert views.importance().iloc[-1].tolist() == ["noise", 0]
    h = views.friedman_h(["a", "b", "noise"]).set_index(["a", "b"])["h_squared"]
    assert h["a", "b"] > 0.05
    assert h["a", "noise"] == 0
    table = held_out_interactions(analysis.cohort, analysis.primary, ["a", "b", "noise"]).set_index(["a", "b"])
    # Shuffling a flips it in 2 × 0.7 × 0.3 of the rows, which matters in the 0.7 where b is high.
    assert table["interaction"]["a", "a"] == pytest.approx(0.294, abs=0.04)
    assert table["interaction"]["a", "noise"] == pytest.approx(0, abs=1e-12)


def test_the_views_of_a_line_are_its_slopes(frame):
    analysis = studied(frame, "score", "regression")
    views = ModelViews(analysis.primary.model, analysis.cohort)
    for curve, column in (
        (views.partial_dependence("a"), "prediction"),
        (views.contribution_by_value("a"), "contribution"),
    ):
        assert np.polyfit(curve["value"], curve[column], 1)[0] == pytest.approx(3, abs=0.05)
    assert views.friedman_h()["h_squared"].max() == 0
    assert len(views.contribution_by_value("a")) == 10
    with pytest.raises(RiskglassError, match="two that differ"):
        views.partial_dependence("a", "a")
