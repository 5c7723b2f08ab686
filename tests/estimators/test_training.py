import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from riskglass.estimators.training import gather_training_set


def gather(matrix, y, weights=None, groups=None):
    return gather_training_set("binary", matrix, y, np.ones(len(y)) if weights is None else weights, groups, None)


@given(st.integers(0, 10_000), st.integers(2, 9), st.booleans())
def test_a_shuffled_table_gives_the_same_training_set(seed, n_values, grouped):
    rng = np.random.default_rng(seed)
    matrix = rng.choice([*range(n_values), np.nan], (50, 3))
    y, weights, groups, order = (
        rng.integers(0, 2, 50),
        rng.integers(1, 4, 50),
        rng.integers(0, 9, 50),
        rng.permutation(50),
    )
    first, second = (
        gather(matrix[rows], y[rows], weights[rows] * 1.0, groups[rows] if grouped else None)
        for rows in (np.arange(50), order)
    )
    for name in ("matrix", "y", "weights", "patients"):
        np.testing.assert_array_equal(getattr(first, name), getattr(second, name))
    np.testing.assert_allclose(np.average(first.y, weights=first.weights), np.average(y, weights=weights))


def test_bootstrap_copies_become_one_weighted_row():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 100, 100)
    training = gather(rng.normal(size=(100, 2))[rows], (rows % 2) * 1.0)
    copies = np.unique(rows, return_counts=True)[1]
    np.testing.assert_allclose(np.sort(training.weights), np.sort(copies) / copies.mean())


def test_patients_who_are_merely_alike_stay_apart():
    rng = np.random.default_rng(0)
    assert len(gather(rng.integers(0, 2, (200, 6)) * 1.0, rng.integers(0, 2, 200) * 1.0).y) == 200


def test_a_resample_holds_whole_patients_and_every_class():
    patients, rng = np.repeat(np.arange(20), 3), np.random.default_rng(0)
    training = gather(rng.normal(size=(60, 1)), (patients == 0) * 1.0, groups=patients)
    for _ in range(20):
        resample = training.resampled(rng)
        assert set(np.bincount(resample.patients)) == {3}
        assert resample.y.sum() == 3
