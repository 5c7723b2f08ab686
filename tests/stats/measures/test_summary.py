import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import special, stats
from sklearn import metrics

import riskglass as rg
from riskglass.stats.measures.summary import measures_of


def draw(task, seed=0, n=150):
    rng = np.random.default_rng(seed)
    if task == "continuous":
        prediction = rng.normal(20, 3, n)
        return prediction + rng.normal(1, 2, n), prediction
    risks = special.softmax(rng.normal(size=(n, 3)), axis=1)
    y = (rng.random((n, 1)) > risks.cumsum(axis=1)).sum(axis=1)
    return (y, risks) if task == "multiclass" else ((y == 0).astype(int), risks[:, 0])


def estimates(results, names):
    return {name: results[name].estimate for name in names}


def test_multiclass_measures_equal_scikit_learns():
    y, risks = draw("multiclass")
    expected = {
        "auc": metrics.roc_auc_score(y, risks, multi_class="ovr"),
        "brier": sum(metrics.brier_score_loss(y == level, risks[:, level]) for level in range(3)),
        "log_loss": metrics.log_loss(y, risks),
        "accuracy": metrics.accuracy_score(y, risks.argmax(axis=1)),
        "balanced_accuracy": metrics.balanced_accuracy_score(y, risks.argmax(axis=1)),
    }
    assert estimates(rg.stats.performance("multiclass", y, risks), expected) == pytest.approx(expected)
    assert np.array_equal(rg.stats.confusion_matrix(y, risks), metrics.confusion_matrix(y, risks.argmax(axis=1)))
    precisions = [each["ppv"].estimate for each in rg.stats.class_performance(y, risks)]
    assert precisions == pytest.approx(metrics.precision_score(y, risks.argmax(axis=1), average=None))


def test_continuous_measures_equal_scikit_learns():
    y, prediction = draw("continuous")
    expected = {
        "rmse": metrics.root_mean_squared_error(y, prediction),
        "mae": metrics.mean_absolute_error(y, prediction),
        "r2": metrics.r2_score(y, prediction),
        "calibration_intercept": np.mean(y - prediction),
        "calibration_slope": stats.linregress(prediction, y).slope,
    }
    assert estimates(rg.stats.performance("continuous", y, prediction), expected) == pytest.approx(expected)


@pytest.mark.parametrize("task", ["binary", "multiclass", "continuous"])
class TestEveryMeasure:
    def test_influence_is_the_derivative_by_a_rows_weight(self, task):
        y, prediction = draw(task)
        weights = np.random.default_rng(1).dirichlet(np.full(len(y), 5))
        for name, measure in measures_of(task, 0.3).items():
            influence = measure.linearise(y, prediction, weights)[1]
            for row in range(5):
                up, down = (weights * np.where(np.arange(len(y)) == row, factor, 1) for factor in (1.01, 0.99))
                change = np.subtract(*(measure.linearise(y, prediction, w / w.sum())[0] for w in (up, down)))
                assert change / 0.02 == pytest.approx(influence[row], rel=1e-3, abs=1e-7), name

    def test_point_measures_are_the_estimates(self, task):
        y, prediction = draw(task)
        points = rg.stats.point_measures(task, y, prediction, threshold=0.3)
        assert points == pytest.approx(estimates(rg.stats.performance(task, y, prediction, threshold=0.3), points))

    def test_identical_repeats_change_no_interval(self, task):
        y, prediction = draw(task)
        once, often = (rg.stats.performance(task, y, p, threshold=0.3) for p in (prediction, [prediction] * 7))
        for name, result in once.items():
            assert f"{often[name]:.6f}" == f"{result:.6f}", name

    def test_copies_of_a_patients_row_narrow_no_interval(self, task):
        y, prediction = draw(task, n=600)
        rows = np.repeat(np.arange(600), 9)
        copied = rg.stats.performance(task, y[rows], prediction[rows], threshold=0.3, patients=rows)
        for name, once in rg.stats.performance(task, y, prediction, threshold=0.3).items():
            if once.low is not None:  # The slope's error changes from the model's to the robust one.
                assert copied[name].high - copied[name].low == pytest.approx(once.high - once.low, rel=0.1), name

    @pytest.mark.parametrize("n_rows", [0, 1, 4])
    def test_too_few_patients_give_no_number(self, task, n_rows):
        y, prediction = draw(task)
        for result in rg.stats.performance(task, y[:n_rows], prediction[:n_rows], threshold=0.3).values():
            assert (result.estimate, result.low, result.high) == (None, None, None)
            assert str(result) == "cannot be estimated"
            assert result.note.startswith("Cannot be estimated")


def test_events_are_counted_by_patient():
    patients = np.repeat(np.arange(30), 20)
    y, risk = patients < 4, np.linspace(0.9, 0.1, 600)
    assert rg.stats.performance("binary", y, risk, patients=patients)["auc"].estimate is None


@pytest.mark.parametrize("curve", ["roc_curve", "precision_recall_curve", "calibration_curve", "decision_curve"])
def test_one_class_gives_no_curve(curve):
    assert "too few patients with the event" in getattr(rg.stats, curve)(np.zeros(9), np.linspace(0, 1, 9)).note


@given(st.integers(0, 10**6), st.sampled_from([0, 1, 9]), st.sampled_from([1, 3, 20]), st.sampled_from([None, 0.01]))
def test_awkward_risks_give_finite_ordered_limits(seed, decimals, rows_each, prevalence):
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(40) < rng.integers(2, 38))
    risks = special.expit(rng.normal(rng.normal(0, 9) * y, rng.choice([0, 1, 30]), (2, 40))).round(decimals)
    weights = prevalence and rg.stats.prevalence_weights(y, prevalence)
    arguments = {"threshold": 0.5, "patients": np.arange(40) // rows_each, "weights": weights, "min_events": 2}
    for name, result in rg.stats.performance("binary", y, risks, **arguments).items():
        numbers = [number for number in (result.low, result.estimate, result.high) if number is not None]
        assert np.isfinite(numbers).all(), name
        assert numbers == sorted(numbers), name


def test_a_prediction_interval_holds_95_percent_of_new_skewed_outcomes():
    rng = np.random.default_rng(0)
    intervals = [rg.stats.prediction_interval(rng.exponential(size=80), np.zeros(80)) for _ in range(200)]
    held = [stats.expon.cdf(interval.above) - stats.expon.cdf(interval.below) for interval in intervals]
    assert np.mean(held) == pytest.approx(0.95, abs=0.01)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"y": [1, 2, 1, 2]}, "1 for the event"),
        ({"y": ["no", "yes", "no", "yes"]}, "not all numbers"),
        ({"risk": [10, 20, 30, 40]}, "not percentages"),
        ({"risk": [0.1, np.nan, 0.3, 0.4]}, "missing"),
        ({"risk": np.full((4, 2), 0.5)}, "shape"),
        ({"patients": [1, 2]}, "one for each row"),
        ({"patients": [1, 2, np.nan, 3]}, "no patient"),
        ({"patients": ["a", "b", None, "c"]}, "no patient"),
        ({"weights": [1, 1, -1, 1]}, "0 or more"),
        ({"level": 95}, "such as 0.95"),
    ],
)
def test_bad_input_says_what_to_give(changed, message):
    with pytest.raises(rg.DataError, match=message):
        rg.stats.calibration(**{"y": [0, 1, 0, 1], "risk": [0.1, 0.2, 0.3, 0.4]} | changed)
