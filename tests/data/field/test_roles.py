"""Each column's role, and who the patients are. Every table is simulated."""

import numpy as np
import pandas as pd
import pytest

from riskglass.cli.choices import choose_plan
from riskglass.data.conform.new_cohort import read_new_cohort
from riskglass.data.reading import read_cohort
from riskglass.data.schema import Schema
from riskglass.errors import DataError
from riskglass.study.planning.plan import Plan
from tests.data.tables import INPUTS, said, variable

FIELD = INPUTS / "field"


def asked(source, outcome, **settings):
    with pytest.raises(DataError) as error:
        read_cohort(source, outcome, **settings)
    (question,) = error.value.questions
    return question


def answered(source, outcome, answer, **settings):
    return read_cohort(source, settings=Plan().data.updated(outcome=outcome, **settings).answered([answer]))


def is_kept_or_asked_about(table, name):
    try:
        cohort = read_cohort(table, "y")
    except DataError as error:
        return name in [question.column for question in error.questions if question.answers]
    return name in cohort.names and cohort.n_patients == len(table)


def people(n=200, seed=0):
    rng = np.random.default_rng(seed)
    columns = {"age": rng.integers(40, 88, n), "sex": rng.choice(["M", "F"], n), "crp": rng.lognormal(1, 0.5, n)}
    return pd.DataFrame(columns | {"y": rng.integers(0, 2, n)}).round(2)


def fellow_eyes(seed=0):
    table = people(100, seed).loc[np.arange(200) // 2].reset_index(drop=True)
    return table.assign(eye=["OD", "OS"] * 100, crp=people(seed=seed + 1)["crp"])


def matched_pairs():
    return fellow_eyes().drop(columns="eye").assign(paar=np.arange(200) // 2 + 1, y=[1, 0] * 100)


def followed(seed, n=300):
    rng = np.random.default_rng(seed)
    event, end = rng.exponential(1500, n), rng.uniform(400, 2500, n)
    return people(n, seed).assign(y=(event < end).astype(int), dauer=np.minimum(event, end))


def test_names_with_two_meanings_are_predictors():
    table = pd.read_csv(FIELD / "names_with_two_meanings.csv")
    cohort = read_cohort(table, "died")
    assert (cohort.n_patients, cohort.names[2:]) == (200, ["PT", "Child", "OS", "platelets"])
    cohort = read_cohort(table.drop(columns=["patient_id", "platelets"]), "died")
    assert (cohort.n_patients, cohort.names[2:]) == (200, ["PT", "Child", "OS"])


def test_a_code_that_many_patients_share_is_nominal():
    assert variable(read_cohort(FIELD / "code_id_dropped.csv", "died"), "discharge_disposition_id").kind == "nominal"


def test_the_baseline_of_the_outcome_is_kept():
    assert "weight" in read_cohort(FIELD / "baseline_of_the_outcome.csv", "weight_12m").names


@pytest.mark.parametrize("n_wrong", [1, 6, 14])
def test_a_very_good_test_is_kept_or_asked_about(n_wrong):
    table = people().assign(assay=lambda table: table["y"] ^ (table.index < n_wrong))
    assert is_kept_or_asked_about(table, "assay")


@pytest.mark.parametrize(
    ("file", "outcome", "column", "n_patients"),
    [("randid.csv", "CVD", "RANDID", 65), ("chinese_patient.csv", "死亡", "患者编号", 50)],
)
@pytest.mark.parametrize("is_shuffled", [False, True])
def test_the_patient_is_found_by_the_values(file, outcome, column, n_patients, is_shuffled):
    table = pd.read_csv(FIELD / file)
    cohort = read_cohort(table.sample(frac=1, random_state=0) if is_shuffled else table, outcome)
    assert (cohort.schema.patient, cohort.n_patients) == (column, n_patients)
    assert column not in cohort.names


@pytest.mark.parametrize("settings", [{}, {"patient": "id"}])
def test_codes_that_start_again_in_each_centre_are_asked_about(settings):
    path = FIELD / "ids_restart_by_centre.csv"
    question = asked(path, "improved", **settings)
    together, matched, same = (answered(path, "improved", answer, **settings) for answer in question.answers[:3])
    assert (together.schema.patient, together.n_patients) == (("centre", "id"), 60)
    assert (len(set(matched.patients)), matched.n_patients, matched.schema.patient) == (30, 180, None)
    assert same.n_patients == 30


def test_several_patient_columns_serve_the_command_line_the_model_and_a_new_cohort():
    path = FIELD / "ids_restart_by_centre.csv"
    cohort = read_cohort(path, settings=choose_plan(None, "improved", patient=["centre", "ID"]).read_settings)
    schema = Schema.model_validate_json(cohort.schema.model_dump_json())
    assert (schema, cohort.names) == (cohort.schema, ["age", "sex", "visit"])
    assert list(cohort.patient_labels()[[0, 179]]) == ["1/1", "2/30"]
    np.testing.assert_array_equal(read_new_cohort(path, schema).cohort.patients, np.arange(180) // 3)


def test_a_stem_that_several_people_share_is_no_patient():
    table = people().assign(patient_id=[f"C{row // 4}-{row % 4}" for row in range(200)])
    assert read_cohort(table, "y").n_patients == read_cohort(table, "y", patient="patient_id").n_patients == 200


def test_follow_up_time_is_asked_about_under_any_name():
    question = asked(FIELD / "unnamed_follow_up.csv", "died")
    assert (question.code, question.column) == ("possible-follow-up", "lenfol")
    timed, left_out, kept = (answered(FIELD / "unnamed_follow_up.csv", "died", answer) for answer in question.answers)
    assert timed.schema.outcome.time == "lenfol"
    assert ("lenfol" in left_out.names, "lenfol" in kept.names) == (False, True)
    assert "'lenfol'" in said(left_out, "follow-up-time")


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(("days", "decimals"), [(1, 0), (30.4, 0), (365.25, 2)])
def test_follow_up_time_is_found_in_any_unit(seed, days, decimals):
    table = followed(seed).assign(dauer=lambda table: (table["dauer"] / days).round(decimals))
    assert asked(table, "y").code == "possible-follow-up"


def test_a_time_that_marks_the_survivors_is_no_predictor():
    assert "survival" not in read_cohort(FIELD / "censored_plus.csv", "died", accept_likeliest=True).names
    table = followed(0, 600)
    years = (table["dauer"] // 365).astype(int).astype(str)
    assert (
        "dauer"
        not in read_cohort(
            table.assign(dauer=years.where(table["y"] == 1, years + "+")), "y", accept_likeliest=True
        ).names
    )


def test_a_column_that_is_filled_in_for_one_class_only_is_asked_about():
    table = people().assign(cause=lambda table: table["sex"].where((table["y"] == 1) & (table.index % 2 == 0)))
    assert "one class only" in asked(table, "y").evidence


@pytest.mark.parametrize("names", [{}, {"age": "年龄", "sex": "性别", "eye": "眼别"}])
def test_fellow_eyes_are_grouped_by_the_likeliest_answer(names):
    table = fellow_eyes().rename(columns=names)
    cohort = answered(table, "y", asked(table, "y").likeliest)
    np.testing.assert_array_equal(cohort.patients[::2], cohort.patients[1::2])
    assert 90 < cohort.n_patients <= 100  # neighbours may share an age by chance


def test_visits_with_no_steady_column_are_grouped_by_their_cycle():
    table = people().assign(visit=[1, 2, 3, 1, 2] * 40)
    cohort = answered(table, "y", asked(table, "y").likeliest)
    np.testing.assert_array_equal(cohort.patients, np.cumsum(table["visit"] == 1) - 1)


@pytest.mark.parametrize("order", [["age"], ["y", "age"], ["sex", "age"], ["crp"]])
def test_a_sorted_table_raises_no_question(order):
    assert read_cohort(people(400).sort_values(order), "y").n_patients == 400


def test_matched_sets_stay_together_but_are_not_patients():
    question = asked(matched_pairs(), "y")
    cohort = answered(matched_pairs(), "y", question.likeliest)
    np.testing.assert_array_equal(cohort.patients, np.arange(200) // 2)
    assert (question.code, cohort.n_patients, cohort.names) == ("possible-matched-sets", 200, ["age", "sex", "crp"])


def test_a_new_cohort_is_warned_of_and_not_asked():
    schema = read_cohort(people(), "y").schema
    assert "same 'age'" in said(read_new_cohort(fellow_eyes(), schema).cohort, "rows-not-independent")


DOUBTFUL = {
    "possible-repeats": fellow_eyes,
    "possible-matched-sets": matched_pairs,
    "possible-follow-up": lambda: followed(0),
    "possible-leak": lambda: people().assign(a=lambda t: t["y"] ^ (t.index < 2), b=lambda t: t["y"] ^ (t.index > 197)),
    "possible-identifier": lambda: people().assign(akte=np.random.default_rng(0).choice(800_000, 200, False) + 100_000),
    "possible-patient": lambda: people()[["crp", "y"]].assign(kod=[f"K{row // 2}" for row in range(200)]).iloc[:, ::-1],
    "patient-conflict": lambda: people().assign(id=np.arange(200) % 50),
    "blank-patient": lambda: fellow_eyes().assign(mrn=[None if row % 2 else f"A{row}" for row in range(200)]),
    "two-pressures": lambda: people().assign(RR=[f"{120 + row % 3 * 10}/{70 + row % 2 * 10}" for row in range(200)]),
}


@pytest.mark.parametrize("code", DOUBTFUL)
def test_every_answer_ends_its_question_and_survives_the_saved_plan(code, tmp_path):
    table = DOUBTFUL[code]()
    question = asked(table, "y")
    assert question.code == code
    for answer in question.answers:
        cohort = answered(table, "y", answer)
        (tmp_path / "plan.toml").write_text(Plan(data=cohort.settings).to_toml(), encoding="utf-8")
        again = read_cohort(table, settings=Plan.load(tmp_path / "plan.toml").read_settings)
        findings = tuple(each for each in cohort.findings if each.code != "horizon-chosen")  # the plan now states it
        assert (again.schema, again.findings) == (cohort.schema, findings)
        np.testing.assert_array_equal(again.patients, cohort.patients)


@pytest.mark.parametrize(
    "name", ["PT", "Child", "OS", "id", "patient", "index", "time", "record_no", "Smell ID", "MRN"]
)
@pytest.mark.parametrize(("mean", "spread"), [(14, 2), (130, 18), (85, 25)])
@pytest.mark.parametrize("n_rows", [40, 300])
def test_a_measurement_is_kept_or_asked_about_whatever_it_is_called(name, mean, spread, n_rows):
    values = np.random.default_rng(mean).normal(mean, spread, n_rows).round()
    assert is_kept_or_asked_about(people(n_rows).assign(**{name: values}), name)


@pytest.mark.parametrize("seed", range(20))
def test_ordinary_measurements_raise_no_question_about_roles(seed):
    rng, n = np.random.default_rng(seed), 150 + 40 * seed
    table = people(n, seed)
    table = table.assign(
        birth_weight=rng.normal(3300, 500, n).round(-1),
        ferritin=rng.lognormal(5 - 0.4 * table["y"], 0.9).round(),
        score=rng.binomial(30, 0.6 + 0.15 * table["y"]),
        platelets=rng.normal(260, 60, n).round().clip(30) * 1000,
        site=rng.integers(1, 14, n),
        side=rng.choice(["left", "right"], n),
    )
    cohort = read_cohort(table, "y", kinds={"site": "nominal"})
    assert (cohort.n_patients, len(cohort.names)) == (n, 9)
