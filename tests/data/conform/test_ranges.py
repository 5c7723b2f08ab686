"""Which numbers are withheld. The cohorts are simulated."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskglass.data.conform.new_cohort import read_new_cohort
from riskglass.data.conform.new_patients import conform
from riskglass.data.conform.ranges import ranges_of
from riskglass.data.reading import read_cohort
from riskglass.data.schema import Outcome, Schema, Variable
from riskglass.errors import DataError

N = 300
RNG = np.random.default_rng(0)
TABLE = pd.DataFrame(
    {
        "age": RNG.integers(30, 90, N),
        "ocular_pressure": RNG.normal(18, 4, N).round(),
        "cornea": RNG.normal(540, 35, N).round(),
        "glucose": RNG.lognormal(np.log(115), 0.25, N).round(),
        "sugar": RNG.lognormal(np.log(6), 0.25, N).round(1),
        "y": RNG.integers(0, 2, N),
    }
)
PATIENT = {"age": 60, "ocular_pressure": 17, "cornea": 540, "glucose": 110, "sugar": 6}


def as_format_1(schema):
    stored = json.loads(schema.model_dump_json())
    stored["variables"] = [{key: own[key] for key in ("name", "kind", "low", "high")} for own in stored["variables"]]
    return Schema.model_validate_json(json.dumps(stored))


@pytest.fixture(scope="module", params=["new", "format 1"])
def schema(request):
    schema = read_cohort(TABLE, "y").schema
    return schema if request.param == "new" else as_format_1(schema)


def verdict(conformed):
    return [(warning.code, warning.variable) for warning in conformed.warnings[0]], bool(conformed.withheld[0])


@pytest.mark.parametrize(("name", "value"), [("age", -5), ("age", 620), ("ocular_pressure", 999), ("glucose", 0)])
@pytest.mark.parametrize("confirmed", [(), True])
def test_an_impossible_value_is_withheld_and_cannot_be_confirmed(schema, name, value, confirmed):
    conformed = conform(PATIENT | {name: value}, schema, confirmed=confirmed)
    assert verdict(conformed) == ([("impossible-value", name)], True)


@pytest.mark.parametrize(
    ("name", "value"), [("cornea", 0.53), ("cornea", 0), ("cornea", 5400), ("glucose", 6.1), ("sugar", 110)]
)
def test_a_far_value_is_withheld_until_it_is_confirmed(schema, name, value):
    patient = PATIENT | {name: value}
    assert verdict(conform(patient, schema, confirmed=["age"])) == ([("extreme-value", name)], True)
    for confirmed in ([name], True):
        assert verdict(conform(patient, schema, confirmed=confirmed)) == ([("confirmed-extreme", name)], False)


@pytest.mark.parametrize(("name", "value"), [("age", 108), ("age", 15), ("cornea", 720), ("ocular_pressure", 48)])
def test_a_value_a_little_outside_keeps_its_prediction(schema, name, value):
    assert verdict(conform(PATIENT | {name: value}, schema)) == ([("out-of-range", name)], False)


def test_confirming_what_is_no_variable_is_refused(schema):
    with pytest.raises(DataError, match="Cannot confirm 'weight'"):
        conform(PATIENT, schema, confirmed=["weight"])


@pytest.mark.parametrize("n_variables", [1, 5])
def test_a_row_with_no_value_is_withheld(schema, n_variables):
    fewer = schema.model_copy(update={"variables": schema.variables[:n_variables]})
    assert verdict(conform(dict.fromkeys(PATIENT), fewer, confirmed=True)) == ([("no-value", None)], True)


def test_validation_keeps_the_values_of_withheld_rows(schema):
    conformed = read_new_cohort(TABLE.assign(age=[620, *TABLE["age"][1:]]), schema).conformed
    assert (len(conformed.matrix), conformed.matrix[0, 0], conformed.withheld.sum()) == (N, 620, 1)


@pytest.mark.parametrize(("name", "low", "high", "value"), [("age", -3, 3, -1), ("age", 1, 400, 300)])
def test_a_name_counts_only_where_the_range_bears_it_out(name, low, high, value):
    assert not ranges_of(Variable(name=name, kind="numeric", low=low, high=high)).is_impossible(np.array(value))


@pytest.mark.parametrize("stored", [lambda schema: schema, as_format_1])
def test_ordinary_patients_of_a_wide_skewed_table_are_seldom_withheld_or_warned(stored):
    rng = np.random.default_rng(0)
    values = pd.DataFrame(np.hstack([rng.lognormal(size=(1150, 200)), rng.standard_t(3, (1150, 200))])).add_prefix("x")
    schema = read_cohort(values[:150].assign(y=rng.integers(0, 2, 150)), "y").schema
    conformed = conform(values[150:], stored(schema))
    assert conformed.withheld.mean() < 1 / 200
    assert np.mean(list(map(bool, conformed.warnings))) < 0.05


@pytest.mark.parametrize("rows_each", [1, 10])
def test_the_limits_do_not_move_with_the_most_extreme_patient(rows_each):
    rng = np.random.default_rng(0)
    ids = np.repeat(np.arange(100), rows_each)
    table = pd.DataFrame({"id": ids, "x": rng.normal(100, 10, len(ids)), "y": ids % 2})

    def limits(value):
        changed = table.assign(x=table["x"].where(ids > 0, value + rng.random(len(ids))))
        return ranges_of(read_cohort(changed, "y", patient="id").schema.variables[0])

    assert limits(150) == limits(190)


ENDS = st.floats(-1e100, 1e100) | st.integers(-5, 700).map(float)


@settings(max_examples=300, deadline=None, derandomize=True)
@given(st.sampled_from(["x", "age", "sbp", "weight"]), ENDS, ENDS, st.floats(1, 1e4), ENDS)
def test_the_limits_are_plain_numbers_and_nest(name, one, other, leeway, value):
    variable = Variable(name=name, kind="numeric", low=min(one, other), high=max(one, other), leeway=leeway)
    ranges, values = ranges_of(variable), np.array([value, one / 3, other * 3, 0])
    json.dumps(asdict(ranges), allow_nan=False)
    withheld = ranges.is_far(values) | ranges.is_impossible(values)
    assert ranges.is_unexpected(values)[withheld].all()
    schema = Schema(variables=(variable,), outcome=Outcome(name="y", task="continuous"))
    assert conform(pd.DataFrame({name: values}), schema).withheld.tolist() == withheld.tolist()
