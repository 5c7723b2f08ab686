"""A new cohort whose predictors have other levels or units. Every patient here is simulated."""

import numpy as np
import pyreadstat
import pytest

from riskglass.cli.studies import with_matches
from riskglass.data.schema import Outcome, Schema, Variable
from riskglass.errors import DataError, RiskglassError
from riskglass.messages import Remedy
from riskglass.study.external.validation import validate_model
from riskglass.study.planning.plan import Plan
from tests.study.simulated import codes, simulated_table, study_of

WORDS = {1: "male", 0: "female"}


def table_of(seed, n_patients=300):
    table, rng = simulated_table(n_patients, seed=seed), np.random.default_rng(seed + 100)
    return table.assign(
        sex=(table["sex"] == "M").astype(int),
        stroke=(np.arange(n_patients) % 30 == 0).astype(int),
        glucose=np.round(110 * np.exp(0.25 * table["other"]), 1),
        weight=rng.normal(78, 15, n_patients).round(),
    ).drop(columns="other")


@pytest.fixture(scope="module")
def model():
    return study_of(table_of(0), data={"recode": {"site": {"N": "North"}}}).model


@pytest.fixture
def new():
    return table_of(5)


def questions(model, table, **data):
    with pytest.raises(DataError) as raised:
        validate_model(model, table, Plan(data=data))
    return raised.value.by_column


def assert_reads_as(model, source, right, **data):
    predictions = validate_model(model, source, Plan(data=data)).analyses[0].primary.held_out.predictions
    assert predictions[0] == pytest.approx(model.risk(right))


def test_every_predictor_with_other_levels_is_asked_about_at_once(model, new):
    other = new.assign(sex=new["sex"].map(WORDS), site=new["site"].replace({"South": "Süd", "North": "N"}))
    asked = questions(model, other)
    assert list(asked) == ["sex", "site"]
    assert "'sex' has 'female' and 'male', but the model's levels are '0' and '1'" in asked["sex"]
    assert asked["site"].remedies == (Remedy("data.recode", {"Süd": ...}, "site"),)
    assert_reads_as(model, other, new, recode={"sex": {"male": 1, "female": 0}, "site": {"Süd": "South"}})


@pytest.mark.parametrize("column", ["sex", "stroke"])
def test_codes_that_match_by_accident_are_asked_about_until_all_are_stated(model, new, column):
    new["stroke"] = (new.index < 2).astype(int)
    other = new.assign(**{column: new[column] + 1})
    assert questions(model, other)[column].remedies == (Remedy("data.recode", {"1": ..., "2": ...}, column),)
    assert list(questions(model, other, recode={column: {"2": "1"}})) == [column]
    assert_reads_as(model, other, new, recode={column: {"1": "0", "2": "1"}})


def test_a_rare_level_under_another_name_is_asked_about(model, new):
    new["site"] = np.where(new.index < 8, "W", new["site"].replace("West", "South"))
    assert list(questions(model, new)) == ["site"]


def test_a_match_to_no_level_of_the_model_is_asked_about_again(model, new):
    other = new.assign(sex=new["sex"].map(WORDS))
    assert list(questions(model, other, recode={"sex": {"male": "M", "female": "0"}})) == ["sex"]


def test_a_few_patients_with_a_new_level_do_not_stop_it(model, new):
    new.loc[:7, "site"] = "East"
    study = validate_model(model, new)
    assert "unseen-level" in codes(study)
    assert study.recalibrated is not None


def test_many_patients_with_a_new_level_can_be_declared_so(model, new):
    other = new.assign(site=new["site"].mask(new.index < 60, "East"))
    assert list(questions(model, other)) == ["site"]
    assert_reads_as(model, other, new.assign(site=new["site"].mask(new.index < 60)), recode={"site": {"East": ""}})


def test_a_cohort_of_one_sex_is_no_mismatch(model, new):
    women = new[new["sex"] == 0]
    assert_reads_as(model, women, women)


def test_value_labels_are_matched_by_their_words(model, new, tmp_path):
    labels = {"sex": {1: "Mann", 2: "Frau"}}
    pyreadstat.write_sav(new.assign(sex=2 - new["sex"]), str(tmp_path / "new.sav"), variable_value_labels=labels)
    assert "'Mann'" in questions(model, tmp_path / "new.sav")["sex"]
    assert_reads_as(model, tmp_path / "new.sav", new, recode={"sex": {"Mann": "1", "Frau": "0"}})


@pytest.mark.parametrize(("column", "factor"), [("glucose", 18), ("weight", 1 / 2.2), ("age", 1 / 12)])
def test_a_column_in_another_unit_is_asked_about(model, new, column, factor):
    other = new.assign(**{column: new[column] / factor})
    assert list(questions(model, other)) == [column]
    assert list(questions(model, other.assign(**{column: other[column].mask(new.index < 60, new[column])}))) == [column]
    assert list(questions(model, other, units={column: {"": 1 / factor}})) == [column]
    assert_reads_as(model, other, new, units={column: {"": factor}})


def test_a_population_that_really_differs_is_validated(model, new):
    assert validate_model(model, new.assign(age=new["age"] + 15, weight=new["weight"] * 1.3)).recalibrated
    heavy = new.assign(weight=new["weight"] * 2.2)
    assert validate_model(model, heavy, Plan(data={"units": {"weight": {"": 1}}})).counts.rows == len(new)


def test_a_match_on_the_command_line_may_hold_its_own_separators():
    band = Variable(name="age: band", kind="ordinal", levels=("<65", ">=65"))
    schema = Schema(variables=(band,), outcome=Outcome(name="ill", task="binary", levels=("no", "yes")))
    matches = ["age: band:65+=>=65", "age: band:<=64=<65", "age: band:?=", "ILL:2=yes"]
    recode = with_matches(Plan(), matches, schema).data.recode
    assert recode == {"age: band": {"65+": ">=65", "<=64": "<65", "?": ""}, "ill": {"2": "yes"}}
    for wrong, words in (("ill", "COL:VALUE=LEVEL"), ("sex:male=1", "no categorical column 'sex'")):
        with pytest.raises(RiskglassError, match=words):
            with_matches(Plan(), [wrong], schema)
