import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from riskglass.stats.splitting import resample_patients, split_by_patient

patient_codes = st.lists(st.integers(0, 40), min_size=1, max_size=120).map(np.array)


@given(patient_codes, st.integers(2, 10), st.integers(0, 100))
def test_a_patient_is_in_one_fold_and_folds_differ_by_one_patient_at_most(patients, n_folds, seed):
    folds = pd.Series(split_by_patient(patients, n_folds, np.random.default_rng(seed), patients % 3)).groupby(patients)
    assert folds.nunique().max() == 1
    assert np.ptp(np.bincount(folds.first(), minlength=n_folds)) <= 1


@given(st.integers(5, 50), st.integers(0, 100))
def test_every_fold_gets_its_share_of_a_rare_class(n_events, seed):
    events = np.arange(203) < n_events
    folds = split_by_patient(np.arange(203), 5, np.random.default_rng(seed), events)
    assert np.ptp(np.bincount(folds[events], minlength=5)) <= 1


def test_a_continuous_outcome_is_split_differently_by_each_seed():
    first, second = (split_by_patient(np.arange(100), 5, np.random.default_rng(s), np.arange(100.0)) for s in (0, 1))
    assert len(set(zip(first, second, strict=True))) > 15


@given(patient_codes, st.integers(0, 100))
def test_a_resample_draws_as_many_whole_patients_as_there_are(patients, seed):
    copies = np.bincount(resample_patients(patients, np.random.default_rng(seed)), minlength=len(patients))
    by_patient = pd.Series(copies).groupby(patients)
    assert by_patient.nunique().max() == 1
    assert by_patient.first().sum() == len(set(patients))
