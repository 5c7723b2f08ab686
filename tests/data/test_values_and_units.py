"""Slips in single cells, on simulated tables: each is asked about, flagged or named, and spoils nothing else."""

import numpy as np
import pandas as pd
import pytest

from riskglass.data.conform.new_patients import NO_PATIENT, conform
from riskglass.data.conform.row_warnings import join_warnings
from riskglass.data.reading import read_cohort
from riskglass.data.schema import POOLED
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError
from riskglass.estimators.linear.regression import PenalisedClassifier
from riskglass.model.model import Model
from tests.data.tables import cycled, said, variable

N = 200


def between(low, high, n=N):
    return np.random.default_rng(low).integers(low, high + 1, n)


def made(cells, *slips, name="x"):
    """A table whose column starts with the `slips`."""
    rng = np.random.default_rng(0)
    column = np.array([*slips, *cells[len(slips) :]], dtype=object)
    return pd.DataFrame({name: column, "z": rng.normal(size=len(cells)), "y": rng.integers(0, 2, len(cells))})


def advice(source):
    """The first remedy of an error or a finding, as keywords."""
    remedy = source.remedies[0]
    return {remedy.key: {remedy.column: remedy.value}}


def warnings_for(cohort, values, name="x"):
    conformed = conform([{name: value, "z": 0} for value in values], cohort.schema, cohort.settings)
    return list(map(join_warnings, conformed.warnings))


@pytest.mark.parametrize(
    ("slips", "rows"), [(["18 months"] * 3, "rows 1, 2 and 3"), (["154 lbs"], "row 1"), (["13l"], "row 1")]
)
def test_a_unit_in_a_few_cells_is_a_question(slips, rows):
    table = made(between(50, 110), *slips)
    with pytest.raises(DataError, match=f"only in {rows}, as in '{slips[0]}'.*\n.*too.*\n.*another unit") as asked:
        read_cohort(table, "y")
    assert variable(read_cohort(table, "y", **advice(asked.value)), "x").unit in slips[0]


def test_a_factor_converts_the_few_cells_in_training_and_at_prediction():
    cohort = read_cohort(made(between(1, 20), "18 months"), "y", units={"x": {"": 1, "months": 1 / 12}})
    np.testing.assert_allclose(cohort.matrix[:, 0], [1.5, *between(1, 20)[1:]])
    assert warnings_for(cohort, ["60 months", 5]) == ["", ""]


@pytest.mark.parametrize("name", ["weight (kg)", "weight_kg"])
def test_a_unit_that_the_name_gives_is_no_question(name):
    cohort = read_cohort(made(between(50, 110), "70 kg", name=name), "y")
    assert warnings_for(cohort, ["70 kg", 71, 72], name) == ["", "", ""]


def test_a_unit_that_training_lacked_is_flagged_on_its_rows():
    cohort = read_cohort(made(between(50, 110)), "y")
    assert ["'months'" in text for text in warnings_for(cohort, [71, "71 months", None])] == [False, True, False]
    assert all("'lb'" in text for text in warnings_for(cohort, [70, 80], "x (lb)"))
    settings = ReadSettings(units={"x": {"": 1, "lb": 0.5}})
    assert conform({"x (lb)": 140, "z": 0}, cohort.schema, settings).warnings == [()]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("blank", [[1], [0, 2, 3]])
def test_predictions_stay_beside_their_rows(tmp_path, suffix, blank):
    table = made(between(50, 110))
    cohort = read_cohort(table, "y")
    scorer = PenalisedClassifier().fit(cohort.predictors, cohort.outcome).scorer_
    model = Model("regression", cohort.schema, scorer, threshold=0.5)
    new, path = table.head(6).astype(float), tmp_path / f"new.{suffix}"
    expected = model.predict(new)["risk"].to_numpy(copy=True)
    new.iloc[blank] = expected[blank] = np.nan
    (new.to_csv if suffix == "csv" else new.to_excel)(path, index=False)
    predicted = model.predict(path)
    np.testing.assert_allclose(predicted["risk"], expected)
    np.testing.assert_allclose(model.risk(path), expected)
    assert np.flatnonzero(predicted["warnings"] == NO_PATIENT).tolist() == blank
    assert np.flatnonzero(predicted["prediction"].isna()).tolist() == blank


def test_an_empty_row_of_a_frame_is_flagged_even_where_training_had_gaps():
    table = made(between(50, 110), None)
    table.loc[0, "z"] = np.nan
    assert conform(table, read_cohort(table, "y").schema).warnings[0][0].code == "no-value"


@pytest.mark.parametrize(
    ("usual", "slip", "levels", "code"),
    [
        (["F", "M", "F", "M", "female", "male"], "femal", ("F", "M", POOLED), "stray-level"),
        (["no", "yes", "no", "yes", "Y", "N", "1", "0", "unknown"], "yse", ("no", "yes", POOLED), "stray-level"),
    ],
)
def test_one_typo_spoils_its_own_row_alone(usual, slip, levels, code):
    table = made(cycled(usual), slip)
    cohort, clean = read_cohort(table, "y"), read_cohort(made(cycled(usual)), "y")
    assert (variable(cohort, "x").levels, variable(cohort, "x").kind) == (levels, variable(clean, "x").kind)
    np.testing.assert_array_equal(cohort.matrix[1:], clean.matrix[1:])
    np.testing.assert_array_equal(conform(table, cohort.schema).matrix, cohort.matrix)
    assert "'x' (row 1)" in said(cohort, code)
    assert repr(slip) not in said(cohort, code)


@pytest.mark.parametrize(("slip", "first_row"), [("sever", 3), ("awaited", np.nan)])
def test_a_stray_among_grades_is_a_question(slip, first_row):
    table = made(cycled(["none", "mild", "moderate", "severe"]), slip)
    with pytest.raises(DataError) as stopped:
        read_cohort(table, "y")
    (question,) = stopped.value.questions

    cohort = read_cohort(table, "y", settings=ReadSettings().answered([question.likeliest]))

    assert variable(cohort, "x").levels == ("none", "mild", "moderate", "severe")
    np.testing.assert_equal(cohort.matrix[0, cohort.names.index("x")], first_row)


def test_a_level_that_several_rows_hold_is_no_typo():
    cohort = read_cohort(made(cycled(["low", "medium", "high"]), *["other"] * 5), "y")
    assert variable(cohort, "x").levels == ("high", "low", "medium", "other")


def test_the_range_stays_close_to_a_studys_limits():
    cohort = read_cohort(made(between(20, 80, 3000)), "y")
    assert list(map(bool, warnings_for(cohort, [8, 20, 80, 108]))) == [True, False, False, True]


@pytest.mark.parametrize("n_slips", [3, 8])
def test_values_in_another_unit_do_not_widen_the_range(n_slips):
    height = variable(read_cohort(made(between(150, 195), *np.linspace(1.6, 1.8, n_slips)), "y"), "x")
    assert 130 < height.low < 150 < 195 < height.high < 215


def test_the_range_does_not_follow_the_most_extreme_patients():
    first, second = (read_cohort(made(between(50, 110), *ends), "y") for ends in ([48, 112, 113], [31, 140, 170]))
    assert variable(first, "x") == variable(second, "x")


def test_no_bell_shaped_variable_of_a_wide_table_gets_a_vast_range():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(50, 10, (150, 300))).add_prefix("x").assign(y=rng.integers(0, 2, 150))
    assert max(variable.high for variable in read_cohort(table, "y").schema.variables) < 300


@pytest.mark.parametrize(("mean", "sd"), [(0, 1), (50, 10)])
def test_gross_errors_are_flagged_in_a_wide_table_of_few_patients(mean, sd):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.normal(mean, sd, (60, 1000))).add_prefix("x")
    variables = read_cohort(values.assign(y=rng.integers(0, 2, 60)), "y").schema.variables
    reaches = np.array([max(mean - own.low, own.high - mean) / sd for own in variables])
    assert reaches.max() < 15
    assert np.mean(reaches < 10) > 0.98


@pytest.mark.parametrize("law", ["normal", "lognormal"])
def test_few_ordinary_patients_are_flagged_in_a_wide_table(law):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(getattr(rng, law)(size=(700, 400))).add_prefix("x")
    schema = read_cohort(values[:200].assign(y=rng.integers(0, 2, 200)), "y").schema
    assert np.mean(list(map(bool, conform(values[200:], schema).warnings))) < 0.1


@pytest.mark.parametrize(
    ("cells", "slips", "rows"),
    [(between(110, 170), [13], "row 1"), (between(150, 195, 60), [1.72, 1.65, 1.8], "rows 1, 2 and 3")],
)
def test_a_slipped_digit_or_unit_is_named(cells, slips, rows):
    assert f"'x' ({rows})" in said(read_cohort(made(cells, *slips), "y"), "extreme-value")
    assert not said(read_cohort(made(cells), "y"), "extreme-value")


@pytest.mark.parametrize("cells", [between(10, 50), between(0, 60) - 10])
def test_a_slip_in_a_continuous_outcome_is_named(cells):
    assert "in row 1," in said(read_cohort(made(cells, 3000), "x"), "extreme-outcome")
    assert not said(read_cohort(made(cells), "x"), "extreme-outcome")


def test_a_number_that_few_patients_have_is_left_out():
    table = made([None] * N, 3.1, 4.7, 5.2, 6.6, 8.3, 9.4)
    assert "x" in read_cohort(table, "y").names
    cohort = read_cohort(table.assign(id=np.arange(N) // 2), "y", patient="id", include="x")
    assert cohort.names == ["z"]
    assert "'x'" in said(cohort, "rare-column")


def test_an_impossible_zero_is_missing_in_training_and_for_new_patients():
    table = made(between(70, 180), 0, name="glucose")
    cohort = read_cohort(table, "y", accept_likeliest=True)
    assert np.isnan(cohort.matrix[:, 0]).tolist() == [True] + [False] * (N - 1)
    assert "'glucose' ('0' in 1 cell)" in said(cohort, "missing-code")
    assert np.isnan(conform({"glucose": 0, "z": 0}, cohort.schema, cohort.settings.for_prediction()).matrix[0, 0])
    assert read_cohort(table, "y", not_missing={"glucose": ["0"]}).matrix[0, 0] == 0


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("pulse", [0, *between(50, 130)]),
        ("urine glucose", [0, *between(70, 180)]),
        ("weight", between(0, 60)),
        ("age", [*between(6, 110), 123, 126]),
    ],
)
def test_a_value_that_may_be_real_is_kept(name, cells):
    np.testing.assert_array_equal(read_cohort(made(cells, name=name), "y").matrix[:, 0], cells)


def test_advice_on_none_among_numbers_leads_to_zero(saved):
    path = saved(made(between(1, 60), *["none"] * 80, name="pack years"))
    with pytest.raises(DataError) as asked:
        read_cohort(path, "y")
    assert (read_cohort(path, "y", **advice(asked.value)).matrix[:80, 0] == 0).all()


def test_a_score_over_one_denominator_is_a_number():
    scores = between(20, 30)
    cohort = read_cohort(made([f"{score}/30" for score in scores], "refused", 24), "y")
    np.testing.assert_array_equal(cohort.matrix[:, 0], [np.nan, 24, *scores[2:]])
    assert warnings_for(cohort, ["24/30", 24]) == ["", ""]
    with pytest.raises(DataError, match="Give it out of 30"):
        warnings_for(cohort, ["24/28"])


@pytest.mark.parametrize("cells", [["6/6", "6/9", "6/12"], ["120/80", "130/80"]])
def test_other_pairs_of_numbers_are_no_scores(cells):
    assert variable(read_cohort(made(cycled(cells)), "y"), "x").levels


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_values_that_span_the_whole_range_of_floats_do_not_overflow():
    marker = np.where(np.arange(200) % 2, 1e-320, 1.0) * (1 + np.arange(200) % 50)
    cohort = read_cohort(pd.DataFrame({"marker": marker, "ill": np.arange(200) // 2 % 2}), "ill")
    np.testing.assert_array_equal(cohort.matrix[:, 0], marker)


def test_a_long_scale_keeps_its_full_marks_as_its_ceiling():
    rng = np.random.default_rng(0)
    marks = np.minimum(rng.normal(25, 5, 200).round(), 30)
    frame = pd.DataFrame(
        {"memory": marks, "pressure": rng.normal(130, 15, 200).round(), "ill": rng.integers(2, size=200)}
    )
    memory, pressure = read_cohort(frame, "ill").schema.variables
    assert memory.high == 30
    assert pressure.high > frame.pressure.quantile(0.99)
