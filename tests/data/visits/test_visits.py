"""Tables of visits. All are simulated."""

import numpy as np
import pandas as pd
import pytest

import riskglass as rg
from riskglass import DataError, read_cohort
from riskglass.data.conform.new_cohort import read_new_cohort
from riskglass.data.conform.new_patients import conform
from riskglass.data.settings import ReadSettings
from tests.data.tables import said

N = 80
VISITS = ["baseline", "month 6", "month 12"]
CHOSEN = {"visit": "visit", "predictor_visit": "month 6", "outcome_visit": "month 12"}


def long_table(visits=VISITS, seed=0):
    """Sex and age are recorded at the first visit, and the outcome and a scan at the last."""
    rng = np.random.default_rng(seed)
    first, middle, last = (
        pd.DataFrame(
            {
                "patient_id": [f"P{number:03}" for number in range(N)],
                "visit": visit,
                "sbp": rng.integers(100, 180, N),
                "weight": rng.normal(80, 10, N).round(1),
            }
        )
        for visit in visits
    )
    first = first.assign(sex=rng.choice(["F", "M"], N), age=rng.integers(40, 80, N))
    last = last.assign(scan=rng.normal(5, 1, N).round(2), died=rng.integers(0, 2, N))
    return pd.concat([first, middle, last]).sort_values("patient_id", kind="stable").reset_index(drop=True)


def at(table, visit):
    return table[table["visit"] == visit].set_index("patient_id")


def asked(table, code, outcome="died", **settings):
    with pytest.raises(DataError) as error:
        read_cohort(table, outcome, **settings)
    return next(question for question in error.value.questions if question.code == code)


def read_answered(table, answer, **settings):
    return read_cohort(table, settings=ReadSettings(outcome="died", **settings).answered([answer]))


@pytest.mark.parametrize("seed", range(4))
def test_the_join_is_that_of_a_plain_merge_in_any_order_of_rows(seed):
    table = long_table(seed=seed).sample(frac=0.9, random_state=seed)
    cohort = read_cohort(table, "died", **CHOSEN)
    merged = at(table, "month 6")[["sbp", "weight"]].join(at(table, "month 12")["died"], how="inner")
    merged = merged.join(at(table, "baseline")["age"]).loc[cohort.column("patient_id")]
    assert cohort.names == ["sbp", "weight", "sex", "age"]
    np.testing.assert_array_equal(cohort.predictors[["sbp", "weight", "age"]], merged[["sbp", "weight", "age"]])
    np.testing.assert_array_equal(cohort.outcome, merged["died"])
    assert cohort.n_patients == len(at(table, "month 6").index.intersection(at(table, "month 12").index))
    assert cohort.rows_in_file == len(table)
    assert "'scan'" in said(cohort, "recorded-later")


def test_an_outcome_at_one_visit_is_a_question_with_the_sensible_pairs():
    question = asked(long_table(), "which-visits")
    pairs = [tuple(remedy.value for remedy in answer.remedies[1:]) for answer in question.answers[:-1]]
    assert pairs == [("baseline", "month 12"), ("month 6", "month 12"), ("month 12", "month 12")]
    assert read_answered(long_table(), question.answers[-1]).names == ["sbp", "weight", "scan"]


def test_an_outcome_at_every_visit_is_no_question():
    assert read_cohort(long_table(), "weight", exclude=["sex", "age", "scan", "died"]).n_rows == 3 * N


def test_a_blank_is_filled_neither_from_a_later_visit_nor_with_a_stale_measurement():
    table = long_table()
    table.loc[2, ["sex", "age"]] = table.loc[0, ["sex", "age"]]
    table.loc[0, ["sex", "age"]] = table.loc[1, "sbp"] = np.nan
    assert read_cohort(table, "died", **CHOSEN).predictors.loc[0, ["sbp", "sex", "age"]].isna().all()
    assert read_cohort(table, "died", carry_forward="sbp", **CHOSEN).predictors.loc[0, "sbp"] == table.loc[0, "sbp"]


def test_visits_sorted_by_name_are_not_taken_to_be_in_order():
    table = long_table().sort_values(["patient_id", "visit"])  # month 12 stands before month 6
    cohort = read_cohort(table, "weight", **CHOSEN | {"outcome_visit": "month 6"})
    assert cohort.names == ["sbp", "sex", "age"]


def test_an_order_that_nothing_proves_is_asked_about():
    table = long_table(["clinic", "ward", "home"])
    chosen = {"visit": "visit", "predictor_visit": "ward", "outcome_visit": "home"}
    question = asked(table, "visit-order", **chosen)
    names = [read_answered(table, answer, **chosen).names for answer in question.answers]
    assert names == [["sbp", "weight", "sex", "age"], ["sbp", "weight"]]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"predictor_visit": "month 12", "outcome_visit": "month 6"}, "comes before"),
        ({"earlier_visits": ["month 12"]}, "cannot be earlier"),
        ({"predictor_visit": "month 7"}, "The visits are 'baseline', 'month 6' and 'month 12'"),
        ({"visit": "vist"}, "Did you mean 'visit'"),
    ],
)
def test_visits_that_cannot_be_are_refused(changes, words):
    with pytest.raises(DataError, match=words):
        read_cohort(long_table(), "weight", **CHOSEN | changes)


def test_a_visit_twice_is_a_question_unless_the_rows_agree():
    table = long_table()
    assert read_cohort(pd.concat([table, table.loc[[1]]]), "died", **CHOSEN).n_rows == N
    table = pd.concat([table, table.loc[[1]].assign(sbp=181)])
    question = asked(table, "repeated-visit", **CHOSEN)
    first, last, without = (read_answered(table, answer, **CHOSEN) for answer in question.answers)
    assert (first.matrix[0, 0], last.matrix[-1, 0]) == (table.iloc[1]["sbp"], 181)
    assert without.flow[0] == ("of 1 patient with two different rows for one visit", 4)


def test_the_outcomes_earlier_value_is_a_predictor():
    table = long_table()
    cohort = read_cohort(table, "weight", **CHOSEN)
    np.testing.assert_array_equal(cohort.predictors["weight at month 6"], at(table, "month 6")["weight"])
    np.testing.assert_array_equal(cohort.outcome, at(table, "month 12")["weight"])
    saved = cohort.settings.for_prediction()
    so_far = table[table["visit"] != "month 12"]
    np.testing.assert_array_equal(conform(so_far, cohort.schema, saved).matrix, cohort.matrix)
    with pytest.raises(DataError, match="needs 'weight at month 6'"):
        read_new_cohort(table[table["visit"] == "month 6"], cohort.schema, saved)


def as_redcap(table, **columns):
    own = pd.DataFrame({f"redcap_{name}": values for name, values in columns.items()}, table.index)
    return pd.concat([table["patient_id"], own, table.drop(columns=["patient_id", "visit"])], axis=1)


def test_the_arms_of_a_trial_share_their_events():
    table = long_table(["intake", "dosing", "close_out"])
    table = as_redcap(table, event_name=table["visit"] + np.where(table.index < 120, "_arm_1", "_arm_2"))
    assert read_answered(table, asked(table, "which-visits").likeliest).n_rows == N
    one_arm = read_cohort(table, "died", predictor_visit="dosing_arm_2", outcome_visit="close_out_arm_2")
    assert (one_arm.n_rows, one_arm.names) == (40, ["sbp", "weight", "sex", "age"])


def test_a_repeating_form_gives_predictors_only_if_the_user_says_so():
    table = long_table(["", "labs", "labs"]).drop(columns=["sbp", "scan"])
    table["died"] = table["died"].shift(-2)
    table.loc[table["visit"] == "", "weight"] = np.nan
    table = as_redcap(table, repeat_instrument=table["visit"], repeat_instance=np.resize([np.nan, 1, 2], 3 * N))
    question = asked(table, "which-visits")
    plain, with_labs = (read_answered(table, answer) for answer in question.answers[:2])
    assert (plain.names, plain.rows_in_file) == (["sex", "age"], 3 * N)
    np.testing.assert_array_equal(with_labs.predictors["weight"], table["weight"][1::3])


@pytest.fixture(scope="module")
def study():
    plan = rg.Plan(data={"outcome": "died", **CHOSEN}, models=["regression"]).quick()
    return rg.run_study(read_cohort(long_table(), settings=plan.read_settings), plan, n_jobs=1)


def test_a_saved_model_predicts_and_validates_on_visits_as_on_one_row_each(study, tmp_path):
    study.model.save(tmp_path / "model.riskglass")
    model, table = rg.load_model(tmp_path / "model.riskglass"), long_table(seed=1)
    wide = at(table, "month 6")[["sbp", "weight"]].join(at(table, "baseline")[["sex", "age"]])
    wide = wide.join(at(table, "month 12")["died"]).reset_index()
    table.to_csv(tmp_path / "long.csv", index=False)
    for source in (table, tmp_path / "long.csv"):
        pd.testing.assert_frame_equal(model.predict(source), model.predict(wide), check_dtype=False)
    by_visit, by_patient = (rg.validate_model(model, source) for source in (table, wide))
    pd.testing.assert_frame_equal(by_visit.comparison_table(), by_patient.comparison_table())
    assert by_visit.cohort.rows_in_file == 3 * N


def test_a_new_patient_without_the_visit_or_with_it_twice_gets_no_risk(study):
    table = long_table(seed=1).head(9)
    predicted = study.model.predict(pd.concat([table.drop(index=1), table.loc[[4]].assign(sbp=99)]))
    assert predicted["patient_id"].tolist() == ["P000", "P001", "P002"]
    assert predicted["risk"].isna().tolist() == [True, True, False]
    with pytest.raises(DataError, match="no visit 'month 6'"):
        study.model.predict(table[table["visit"] == "month 12"])


def test_visits_under_another_name_are_not_taken_for_patients(study):
    table = long_table(seed=1).rename(columns={"visit": "occasion"})
    with pytest.raises(DataError, match="no column that says which visit"):
        rg.validate_model(study.model, table)
    assert rg.validate_model(study.model, table, rg.Plan(data={"visit": "occasion"})).cohort.n_rows == N


def test_a_patient_may_be_given_by_centre_and_number():
    table = long_table()
    table = table.assign(centre=np.where(table.index < 120, "A", "B"), patient_id=table.index // 3 % 40)
    cohort = read_cohort(table, "died", patient=["centre", "patient_id"], **CHOSEN)
    np.testing.assert_array_equal(cohort.predictors["age"], table["age"].dropna())
    np.testing.assert_array_equal(conform(table, cohort.schema, cohort.settings.for_prediction()).matrix, cohort.matrix)


def test_the_saved_plan_repeats_the_read(study, tmp_path):
    (tmp_path / "plan.toml").write_text(study.plan.to_toml())
    again = read_cohort(long_table(), settings=rg.Plan.load(tmp_path / "plan.toml").read_settings)
    np.testing.assert_array_equal(again.matrix, study.cohort.matrix)
