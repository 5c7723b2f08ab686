"""Small, seeded runs of the simulations in benchmarks/honesty.py, and the widening that they test."""

import numpy as np
import pytest

from benchmarks.honesty import WORLDS, World, measure
from riskglass.study.designs.splits import Split
from riskglass.study.evaluation.pooling import widening
from riskglass.study.results import Counts, Design


@pytest.mark.parametrize(
    "world", [World(200, 10, tuned=True), World(150, 6, rows_each=3, tuned=True)], ids=["noise", "repeated rows"]
)
def test_tuning_on_random_labels_validates_at_chance(world):
    # One cohort's AUC has an SD near 0.05, so the mean of 60 has a standard error of 0.006.
    mean_auc, _ = measure(world, "regression", n_seeds=60, repeats=1)
    assert mean_auc == pytest.approx(0.5, abs=0.03)


def test_the_interval_of_the_auc_holds_the_truth():
    assert measure(WORLDS["strong signal"], "regression", n_seeds=30, repeats=1)[1] >= 0.9


def test_widening_runs_from_none_for_a_stable_model_to_root_two_on_noise():
    design = Design("cross-validation", "", "", False, (), Counts(0, 0))
    splits = [Split("", np.zeros(0), np.zeros(0))] * 5
    rng = np.random.default_rng(0)
    signal, noise = rng.standard_normal(4000), rng.standard_normal((5, 4000))
    assert widening(design, splits, np.tile(signal, (5, 1))) == pytest.approx(1)
    assert widening(design, splits, noise) == pytest.approx(2**0.5)
    # The jackknife variance is 4 * 4/5 * 0.01, of 1.01 between rows.
    assert widening(design, splits, signal + 0.1 * noise) == pytest.approx((1 + 0.032 / 1.01) ** 0.5, abs=0.002)
    assert widening(design, splits[:1], noise[:1]) == 1
