import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import ks_2samp

from benchmarks.synthesis import MARGIN, REQUIRED, catalog_cohort, compare
from riskglass.data.reading import read_cohort
from riskglass.errors import DataError, PlanError
from riskglass.synthesis.stand_in import synthesize


def made_up(n=800, seed=0):
    rng = np.random.default_rng(seed)
    ill, frailty = rng.random(n) < 0.35, rng.normal(size=n)
    ward = rng.choice(["east", "north", "south", "west"], n)
    untested = rng.random(n) < np.where(ill, 0.1, 0.4)
    return pd.DataFrame(
        {
            "patient_id": [f"MRN{7919 * row % 10007:05}" for row in range(n)],
            "admitted": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, n), "D"),
            "age": np.round(65 + 8 * frailty + 4 * ill),
            "marker": np.round(np.exp(0.6 * frailty + ill + rng.normal(0, 0.3, n)), 2),
            "pressure": 5 * np.round((130 + 20 * (ward == "north") + rng.normal(0, 10, n)) / 5),
            "pack_years": np.round(np.where(rng.random(n) < 0.6, 0, rng.gamma(3, 6, n)), 1),
            "grade": np.array([3, 6, 7])[np.digitize(frailty + rng.normal(0, 0.5, n), [0, 1])],
            "hdl": np.where(untested, np.nan, np.round(rng.normal(1.4, 0.2, n), 2)),
            "ldl": np.where(untested, np.nan, np.round(rng.normal(3, 0.5, n), 2)),
            "ward": ward,
            "state": np.where(ill, "ill", "well"),
        }
    )


def visits(n=80, seed=0):
    rng = np.random.default_rng(seed)
    who = np.repeat(np.arange(n), rng.integers(2, 7, n))
    level, ill = rng.normal(size=n)[who], (np.arange(n) % 2)[who]
    return pd.DataFrame(
        {
            "subject": [f"P{code:03}" for code in who],
            "sex": rng.choice(["F", "M"], n)[who],
            "height": np.round(rng.normal(170, 9, n), 1)[who],
            "tremor": np.round(level + ill + rng.normal(0, 0.5, len(who)), 3),
            "noise": np.round(rng.normal(size=len(who)), 3),
            "score": np.round(30 + 6 * level + rng.normal(0, 4, len(who)), 1),
            "ill": ill,
        }
    )


@pytest.fixture(scope="module")
def real():
    return made_up()


@pytest.fixture(scope="module")
def synthesis(real):
    return synthesize(real, "state", event="ill")


def test_identifiers_and_dates_are_dropped_and_every_row_is_marked(real, synthesis):
    table = synthesis.table
    assert list(table) == [*real.columns.drop(["patient_id", "admitted"]), "simulated_data"]
    assert set(table.simulated_data) == {"simulated"}


def test_types_ranges_and_precision_are_kept(real, synthesis):
    table = synthesis.table
    for name in real.select_dtypes("number"):
        assert real[name].min() <= table[name].min() <= table[name].max() <= real[name].max()
        for state in ("ill", "well"):
            pair = (each.loc[each.state == state, name].dropna().astype(float) for each in (real, table))
            assert ks_2samp(*pair, method="asymp").statistic < 0.04
    assert table.age.dtype.kind == "i"
    assert not (table.pressure % 5).any()
    assert set(table.grade) == {3, 6, 7}
    assert table.marker.equals(table.marker.round(2))
    assert (table.pack_years == 0).mean() == pytest.approx((real.pack_years == 0).mean(), abs=0.02)


def test_single_precision_is_not_taken_for_more_decimals(real):
    table = synthesize(real.astype({"marker": "float32"}), "state", event="ill", trials=False).table
    assert table.marker.equals(table.marker.round(2))


def test_gaps_keep_their_share_in_each_class_and_their_company(real, synthesis):
    table = synthesis.table
    assert table.hdl.isna().equals(table.ldl.isna())
    expected, found = (each.hdl.isna().groupby(each.state.astype(str)).mean() for each in (real, table))
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=0.01)


def test_correlations_are_kept_also_with_an_unordered_level(real, synthesis):
    expected, found = (
        each.assign(north=each.ward == "north")[["age", "marker", "grade", "pressure", "north"]].corr("spearman")
        for each in (real, synthesis.table)
    )
    assert found.to_numpy() == pytest.approx(expected.to_numpy(), abs=0.08)


def test_the_trials_find_it_alike_and_no_nearer_than_strangers(synthesis):
    trials = synthesis.trials
    assert trials.performance.simulated == pytest.approx(trials.performance.real, abs=0.02)
    assert trials.disclosure.nearer_to_source == pytest.approx(0.5, abs=0.08)
    assert synthesis.findings == ()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_the_file_reads_back_as_the_same_variables_and_as_simulated(real, synthesis, tmp_path, suffix):
    synthesis.save(tmp_path / f"copy{suffix}")
    first, again = (read_cohort(each, "state", event="ill") for each in (real, tmp_path / f"copy{suffix}"))
    expected, found = ([(v.name, v.kind, v.levels) for v in each.schema.variables] for each in (first, again))
    assert found == expected
    assert "simulated-data" in [finding.code for finding in again.findings]


def test_a_rare_level_among_number_codes_is_left_blank_so_that_the_file_reads_back(real):
    sites = [101, 102, 103] * 266 + [998, 999]
    reading = {"event": "ill", "kinds": {"site": "nominal"}}
    table = synthesize(real.assign(site=sites), "state", **reading, size=4000, trials=False).table
    assert set(table.site.dropna()) == {101, 102, 103}
    assert table.site.isna().any()
    assert "site" in read_cohort(table, "state", **reading).names


def test_a_seed_repeats_and_a_size_is_met(real):
    first, same, other = (synthesize(real, "state", event="ill", size=50, seed=s, trials=False) for s in (1, 1, 2))
    assert len(first.table) == 50
    assert first.table.equals(same.table)
    assert not first.table.equals(other.table)


def test_an_outlier_and_a_rare_level_never_appear(real):
    odd = real.copy()
    odd.loc[0, ["marker", "ward"]] = 987.65, "royal suite"
    table = synthesize(odd, "state", event="ill", size=5000, trials=False).table
    assert table.marker.max() < 500
    assert "royal suite" not in set(table.ward)


@settings(max_examples=12)
@given(st.integers(0, 1000), st.integers(1, 4), st.sampled_from([3, 12, 60]))
def test_no_patients_own_row_comes_out_however_coarse_the_table(seed, n_columns, n_values):
    rng = np.random.default_rng(seed)
    real = pd.DataFrame(rng.binomial(n_values, 0.5, (200, n_columns))).add_prefix("score_")
    real["ill"] = rng.integers(0, 2, 200)
    table = synthesize(real, "ill", seed=seed, trials=False).table
    for names in (list(real), list(real)[:-1]):
        assert table[names].merge(real[names].drop_duplicates(keep=False)).empty
    assert len(table) >= 180


@pytest.mark.parametrize("outcome", ["ill", "score"])
def test_repeated_patients_keep_their_traits_and_resemble_themselves(outcome):
    real = visits(300)  # enough patients to need no smoothing
    table = synthesize(real, outcome, patient="subject", trials=False).table
    assert table.subject.nunique() == 300
    assert not set(table.subject) & set(real.subject)
    assert len(table) == pytest.approx(len(real), rel=0.05)
    assert (table.groupby("subject")[["sex", "height", "ill"]].nunique() == 1).all(axis=None)
    for name in ("tremor", "noise", "score"):
        expected, found = (each.groupby("subject")[name].var().mean() / each[name].var() for each in (real, table))
        assert found == pytest.approx(expected, abs=0.12)
    assert table.tremor.corr(table.score) == pytest.approx(real.tremor.corr(real.score), abs=0.1)
    assert read_cohort(table, outcome).n_patients == 300


def test_a_class_that_changes_within_patients_still_does():
    real = visits(200).assign(ill=lambda table: (table.pop("score") > 33).astype(int))
    table = synthesize(real, "ill", patient="subject", trials=False).table
    expected, found = ((each.groupby("subject").ill.nunique() > 1).mean() for each in (real, table))
    assert found == pytest.approx(expected, abs=0.12)
    assert table.ill.mean() == pytest.approx(real.ill.mean(), abs=0.05)


def test_a_variable_of_a_few_patients_is_left_out_of_a_multiclass_stand_in(real):
    odd = real.assign(state=real.ward, assay=[1.5, 2.5, 4.1, 0.7] + [np.nan] * 796)
    synthesis = synthesize(odd.drop(columns="ward"), "state")
    assert set(synthesis.table.state) == set(real.ward)
    assert "assay" not in synthesis.table
    assert any("'assay'" in finding.message for finding in synthesis.findings)


def test_what_cannot_be_done_is_refused(real):
    with pytest.raises(DataError, match="20 or more patients"):
        synthesize(real[:18], "state", event="ill")
    cohort = read_cohort(real, "state", event="ill")
    with pytest.raises(DataError, match="A class has fewer than 5"):
        synthesize(cohort.subset(np.cumsum(cohort.outcome) * cohort.outcome < 4))
    with pytest.raises(PlanError, match="whole number"):
        synthesize(real, "state", event="ill", size=0)


@pytest.mark.parametrize("name", REQUIRED)
def test_a_model_learns_nearly_as_much_from_a_stand_in(shared, name):
    entry = next(each for each in json.loads((shared / "data/catalog.json").read_text()) if each["name"] == name)
    cohort = catalog_cohort(shared / "data", entry)
    simulated, real = compare(cohort, synthesize(cohort, trials=False).smoothing, "regression", repeats=1)
    assert simulated >= real - MARGIN
