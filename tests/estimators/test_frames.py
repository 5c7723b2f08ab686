import numpy as np
import pandas as pd
import polars as pl
import pytest

from riskglass import DataError
from riskglass.estimators.frames import Layout, as_table

TRAINING = pd.DataFrame({"age": [70, 55, 61], "sex": ["M", "F", None], "treated": pd.Categorical([0, 1, 1])})
LAYOUT = Layout.learn(TRAINING)


@pytest.mark.parametrize("n_copies", [1, 1000])
@pytest.mark.parametrize(("sex", "treated"), [("M", 1), ("m", 1.0), ("M ", "1")])
def test_spellings_of_a_level_give_one_code(sex, treated, n_copies):
    rows = pd.DataFrame({"age": [70] * n_copies, "sex": sex, "treated": treated})
    np.testing.assert_array_equal(LAYOUT.matrix(rows)[-1], [70, 1, 1])


@pytest.mark.parametrize("n_copies", [1, 1000])
def test_every_kind_of_missing_and_an_unseen_level_become_nan(n_copies):
    rows = pd.DataFrame({"age": pd.array([None, None], "Int64"), "sex": [None, "X"], "treated": [pd.NA, np.nan]})
    assert np.isnan(LAYOUT.matrix(pd.concat([rows] * n_copies))).all()


def test_columns_match_by_name_and_never_by_position():
    moved = TRAINING[["treated", "age", "sex"]].assign(ward=3)
    np.testing.assert_array_equal(LAYOUT.matrix(moved), LAYOUT.matrix(TRAINING))
    with pytest.raises(DataError, match="lacks 'age'"):
        LAYOUT.matrix(moved.drop(columns="age"))


def test_text_in_a_numeric_column_is_refused():
    with pytest.raises(DataError, match="'age' should hold numbers"):
        LAYOUT.matrix(TRAINING.assign(age=["abc", "1", "2"]))


def test_one_detection_limit_does_not_turn_a_measurement_into_levels():
    with pytest.raises(DataError, match="numbers mixed with text"):
        Layout.learn(pd.DataFrame({"crp": [*map(str, range(30)), "<5"]}))


def test_given_levels_set_the_order_and_must_cover_the_column():
    assert Layout.learn(TRAINING, {"sex": ["M", "F"]}).matrix(TRAINING)[0, 1] == 0
    with pytest.raises(DataError, match="not among the levels"):
        Layout.learn(TRAINING, {"sex": ["M"]})


@pytest.mark.parametrize("table", [[[70, "M"], [55, "F"]], pl.DataFrame({"age": [70, 55], "sex": ["M", "F"]})])
def test_lists_and_polars_frames_keep_their_numbers_apart_from_their_text(table):
    table = as_table(table)
    np.testing.assert_array_equal(Layout.learn(table).matrix(table), [[70, 1], [55, 0]])
