import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from riskglass.data.reading import read_cohort
from riskglass.synthesis.disclosure import RealRows, Ruler, measure_disclosure


@pytest.fixture(scope="module")
def cohort():
    table = pd.DataFrame(np.random.default_rng(0).normal(0, [1, 10, 100], (900, 3)), columns=["a", "b", "c"])
    return read_cohort(table.assign(ill=np.arange(900) % 2), "ill")


def test_distances_are_in_standard_deviations(cohort):
    first, second = np.split(cohort.matrix, 2)
    expected = cdist(first, second, "seuclidean", V=cohort.matrix.var(axis=0)).min(axis=1) / np.sqrt(3)
    assert Ruler(cohort).nearest(first, second) == pytest.approx(expected, abs=1e-6)


def test_near_copies_are_told_from_strangers(cohort):
    strangers, source, held_out = np.split(cohort.matrix, 3)
    copied, fresh = (
        measure_disclosure(Ruler(cohort), [(each, source, held_out)]) for each in (source * 1.001, strangers)
    )
    assert copied.nearer_to_source == 1
    assert copied.simulated[1] < copied.held_out[1] / 20
    assert fresh.nearer_to_source == pytest.approx(0.5, abs=0.08)


def test_a_row_singles_a_patient_out_whatever_outcome_it_is_given(cohort):
    rows = RealRows(cohort)
    assert rows.singled_out(cohort.matrix, 1 - cohort.outcome, 2).all()
    assert not rows.singled_out(cohort.matrix + 0.01, cohort.outcome, 5).any()
