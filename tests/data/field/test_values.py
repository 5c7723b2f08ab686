"""What cells mean, on the made-up field files and on simulated tables of the same kinds."""

import numpy as np
import pandas as pd
import pytest

from riskglass.data.conform.new_patients import conform
from riskglass.data.reading import read_cohort
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError
from tests.data.tables import INPUTS, cycled, said, variable

FIELD = INPUTS / "field"
N = 200


def made(**columns):
    rng = np.random.default_rng(0)
    n = len(next(iter(columns.values())))
    return pd.DataFrame(columns).assign(z=rng.normal(size=n), y=rng.integers(0, 2, n))


def between(low, high, *first):
    return [*first, *np.random.default_rng(low).integers(low, high + 1, N - len(first)).tolist()]


def asked(source, outcome="y", **settings):
    """The only question, and the cohort under each of its answers: so each must end it."""
    with pytest.raises(DataError) as error:
        read_cohort(source, outcome, **settings)
    (question,) = error.value.questions
    answered = [ReadSettings(**settings).answered([answer]) for answer in question.answers]
    cohorts = [read_cohort(source, outcome, settings=each) for each in answered]
    for cohort in cohorts:
        np.testing.assert_array_equal(read_cohort(source, settings=cohort.settings).matrix, cohort.matrix)
    return question, cohorts


def n_missing(cohort, name):
    return int(cohort.predictors[name].isna().sum())


def test_ordinary_high_values_and_doses_of_zero_stay():
    cohort = read_cohort(FIELD / "ordinary_high_values.csv", "died")
    expected = pd.read_csv(FIELD / "ordinary_high_values.csv").drop(columns="died")
    np.testing.assert_array_equal(cohort.matrix, expected)


def test_a_number_labelled_none_is_that_number():
    cohort = read_cohort(FIELD / "zero_labelled_none.sav", "y")
    assert (cohort.predictors["cigs"] == 0).sum() == 166
    assert not np.isnan(cohort.matrix).any()


def test_a_missing_word_that_could_be_a_level_is_a_question():
    question, (level, missing) = asked(FIELD / "na_level.csv", "died")
    assert (question.code, question.column) == ("missing-word-or-level", "region")
    assert variable(level, "region").levels == ("APAC", "EU", "NA")
    assert n_missing(missing, "region") == 51
    np.testing.assert_array_equal(conform(FIELD / "na_level.csv", level.schema).matrix, level.matrix)


@pytest.mark.parametrize("levels", [["white", "black", "asian"], ["M", "F"], ["I", "II", "III"]])
def test_na_beside_words_sexes_or_grades_is_missing(levels):
    cells = cycled([*levels, "NA"])
    assert n_missing(read_cohort(made(x=cells), "y"), "x") == (cells == "NA").sum()


def test_a_missing_word_in_brackets_is_missing():
    cohort = read_cohort(FIELD / "bracket_missing.csv", "died")
    assert (variable(cohort, "pack_years").kind, n_missing(cohort, "pack_years")) == ("numeric", 97)


def test_an_unknown_remark_in_most_cells_does_not_turn_numbers_into_levels():
    question, (cohort, *_) = asked(made(x=between(1, 30, *["nicht erhoben"] * 120)), include="x")
    assert question.code == "text-among-numbers"
    assert (variable(cohort, "x").kind, n_missing(cohort, "x")) == ("numeric", 120)


def test_a_code_in_a_short_float_is_found_and_can_be_declared():
    question, (missing, real) = asked(FIELD / "float_code.dta")
    assert "99.9 in 19 rows" in question.evidence
    assert (n_missing(missing, "bmi"), n_missing(real, "bmi")) == (19, 0)


@pytest.mark.parametrize("kinds", [{}, {"score": "ordinal"}])
def test_a_recode_leaves_a_declared_range_in_force(kinds):
    cohort = read_cohort(FIELD / "missing_range.sav", "y", recode={"score": {"-1": "0"}}, kinds=kinds)
    assert n_missing(cohort, "score") == 30


@pytest.mark.parametrize("kinds", [{}, {"icd9_code": "nominal"}])
def test_codes_keep_their_leading_zeros(kinds):
    path = FIELD / "icd9_leading_zero.csv"
    cohort = read_cohort(path, "died", kinds=kinds)
    assert cohort.predictors["icd9_code"].tolist() == pd.read_csv(path, dtype=str)["icd9_code"].tolist()
    np.testing.assert_array_equal(conform(path, cohort.schema).matrix, cohort.matrix)


def test_numbers_beside_lettered_codes_are_codes():
    levels = variable(read_cohort(FIELD / "icd9_v_codes.csv", "died"), "diag_1").levels
    assert {"934.0", "206.8"} <= set(levels)
    question, (cohort, *_) = asked(made(x=cycled([*map(str, range(401, 415)), "V57"])))
    assert question.likeliest.remedies[0].value == "nominal"
    assert "V57" in variable(cohort, "x").levels


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("hospital", between(1, 14)),
        ("marital_status", between(1, 5)),
        ("诊断", cycled([486, 4280, 5849, 41401, 431])),
        ("x", cycled(["01", "02", "07", "11"])),
    ],
)
def test_whole_numbers_that_may_be_codes_are_a_question(saved, name, cells):
    question, cohorts = asked(saved(made(**{name: cells})))
    assert (question.code, question.column) == ("numbers-or-codes", name)
    assert [variable(cohort, name).kind for cohort in cohorts] == ["nominal", "numeric", "ordinal"]


@pytest.mark.parametrize(("name", "cells"), [("hospital_days", between(1, 14)), ("dose", cycled([250, 500, 1000]))])
def test_counts_and_doses_are_no_codes(name, cells):
    assert variable(read_cohort(made(**{name: cells}), "y"), name).kind == "numeric"


def test_too_many_levels_are_not_dropped_in_silence():
    drugs = np.random.default_rng(0).permutation(np.repeat([f"drug {chr(0x4E00 + n)}" for n in range(1001)], 6))
    question, (cohort,) = asked(made(drug=drugs))
    assert (question.code, cohort.names) == ("too-many-levels", ["z"])


def test_a_negation_does_not_say_which_class_is_the_event():
    question, cohorts = asked(FIELD / "negated_event.csv", "healing")
    assert question.code == "event"
    assert {cohort.schema.outcome.event for cohort in cohorts} == {"healed", "non-union"}
    assert asked(made(x=cycled(["responder", "non-responder"])), "x")[0].code == "event"


@pytest.mark.parametrize(("event", "other"), [("non-survivor", "survivor"), ("Demented", "Nondemented")])
def test_a_negation_reverses_a_word_that_is_known(event, other):
    assert read_cohort(made(x=cycled([event, other])), "x").schema.outcome.event == event


def test_warnings_about_a_class_follow_the_event():
    table = made(dx=["rare"] * 2 + ["few"] * 10 + ["a", "b"] * 60)
    assert not said(read_cohort(table, "dx", event="a"), "rare-class")
    assert "'few' (10)" in said(read_cohort(table, "dx", event="few"), "rare-class")
    with pytest.raises(DataError, match="'glaucma'"):
        read_cohort(made(dx=["glaucma", *["glaucoma", "cataract"] * 60]), "dx", event="glaucoma")


def test_ages_of_300_are_impossible_and_no_second_unit():
    cohort = read_cohort(FIELD / "age_300.csv", "died")
    assert n_missing(cohort, "age") == 12
    assert "12 cells" in said(cohort, "impossible-value")


def test_slips_in_blood_pressure_are_one_question_with_their_rows():
    question, (missing, real) = asked(FIELD / "bp_slip.csv", "died")
    assert "row 42" in question.evidence
    assert "row 79" in question.evidence
    assert (np.isnan(missing.matrix).sum(), np.isnan(real.matrix).sum()) == (2, 0)


def test_zeros_that_may_stand_for_missing_are_one_question():
    table = made(glucose=between(70, 180, *[0] * 6), pulse=between(50, 120, 0), births=between(0, 6))
    question, (missing, real) = asked(table)
    assert question.code == "zero-for-missing"
    assert np.isnan(missing.matrix).sum(axis=0).tolist() == [6, 1, 0, 0]
    assert not np.isnan(real.matrix).any()


@pytest.mark.parametrize(
    ("cells", "n_codes"),
    [(between(10, 200, 999), 1), (between(1, 2, 7, 9, 9, 9), 4), (between(20, 80, *[99] * 9), 9)],
)
def test_a_code_that_is_not_beyond_doubt_is_a_question(cells, n_codes):
    question, (missing, real) = asked(made(x=cells))
    assert question.code == "possible-missing-code"
    assert (n_missing(missing, "x"), n_missing(real, "x")) == (n_codes, 0)


def test_bare_numbers_that_share_the_range_share_the_unit():
    assert variable(read_cohort(FIELD / "unit_on_some_cells.csv", "died"), "cornea").unit in ("µm", "μm")
    question, (cohort, *_) = asked(made(weight=between(55, 95, *["154 lbs"] * 6)))
    assert question.code == "unit-in-few-cells"
    assert cohort.matrix[0, 0] == pytest.approx(69.85, abs=0.01)


@pytest.mark.parametrize(
    ("name", "cells", "first"),
    [
        ("height", between(150, 195, 1.72, 1.6, 1.81), 172),
        ("creatinine", [88.42, 70, *np.linspace(0.6, 1.6, 60).round(2)], 1),
        ("glucose", ["5 mmol/L", *(f"{n} mg/dL" for n in range(80, 140))], 90.08),
        ("crp", ["0.5 mg/dL", *(f"{n} mg/L" for n in range(1, 60))], 5),
    ],
)
def test_a_known_conversion_is_the_likeliest_answer(name, cells, first):
    question, (cohort, _) = asked(made(**{name: np.random.default_rng(0).permutation(np.array(cells, object))}))
    assert question.code == "two-units"
    assert np.isclose(cohort.matrix[:, 0], first, rtol=1e-4).any()
    assert cohort.matrix[:, 0].max() < 100 * cohort.matrix[:, 0].min()


def test_a_capital_makes_another_unit():
    with pytest.raises(DataError, match="mixes the units"):
        read_cohort(made(x=cycled(["5 G/L", "6 g/L", "7 g/L"])), "y")
    assert read_cohort(made(x=cycled(["5 MG/DL", "6 mg/dl", "7 mg/dL"])), "y").matrix[:3, 0].tolist() == [5, 6, 7]


def test_bands_stages_and_grades_are_ordered():
    cohort = read_cohort(FIELD / "unordered_bands.csv", "died")
    for name in ("age", "stage", "ajcc", "grade", "valve"):
        assert variable(cohort, name).kind == "ordinal"
    bands = ("(5,10]", "(10,50]", "(50,100]")
    assert variable(read_cohort(made(x=cycled(bands)), "y"), "x").levels == bands


def test_left_beside_right_is_no_unit():
    cohort = read_cohort(FIELD / "left_as_litres.csv", "died")
    assert variable(cohort, "Follicle No. (L)").unit == ""
    patient = pd.read_csv(FIELD / "left_as_litres.csv").head(1).assign(**{"Follicle No. (L)": "4,0"})
    assert not conform(patient, cohort.schema).withheld.any()
    assert variable(read_cohort(made(**{"FEV1 (L)": between(1, 5)}), "y"), "FEV1 (L)").unit == "L"
