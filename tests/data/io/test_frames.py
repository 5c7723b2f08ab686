import numpy as np
import pandas as pd
import polars as pl
import pytest

from riskglass.data.reading import read_cohort
from riskglass.errors import DataError
from tests.data.tables import CLEAN, assert_same_model, said, variable

FRAMES = {
    "pandas": lambda: pd.read_csv(CLEAN),
    "text": lambda: pd.read_csv(CLEAN, dtype=str),
    "nullable": lambda: pd.read_csv(CLEAN).convert_dtypes(),
    "arrow": lambda: pd.read_csv(CLEAN, dtype_backend="pyarrow"),
    "indexed": lambda: pd.read_csv(CLEAN, index_col="patient_id"),
    "categories": lambda: pd.read_csv(CLEAN).astype({"site": "category", "tremor": "category"}),
    "booleans": lambda: pd.read_csv(CLEAN).astype({"diagnosis": bool, "family_history": bool}),
    "polars": lambda: pl.read_csv(CLEAN),
    "records": lambda: pd.read_csv(CLEAN).to_dict("records"),
}


@pytest.mark.parametrize("kind", FRAMES)
def test_a_frame_gives_the_same_model_as_its_file(kind, clean):
    assert_same_model(read_cohort(FRAMES[kind](), "diagnosis", patient="patient_id"), clean)


def test_parquet_gives_the_same_model(clean, tmp_path):
    pd.read_csv(CLEAN).set_axis(np.arange(140)[::-1] ** 2).to_parquet(tmp_path / "cohort.parquet")
    assert_same_model(read_cohort(tmp_path / "cohort.parquet", "diagnosis"), clean)


def test_an_ordered_categorical_keeps_its_order(table):
    table["site"] = pd.Categorical(table["site"], ["Porto", "Unused", "Leeds", "Malmö"], ordered=True)
    site = variable(read_cohort(table, "diagnosis"), "site")
    assert (site.kind, site.levels) == ("ordinal", ("Porto", "Leeds", "Malmö"))


def test_the_frame_is_neither_changed_nor_shared():
    frame = pd.read_csv(CLEAN).astype({"age": float})
    frame.loc[:3, "age"] = 999
    before, cohort = frame.copy(), read_cohort(frame, "diagnosis")
    pd.testing.assert_frame_equal(frame, before)
    assert not np.shares_memory(cohort.matrix, frame["crp"].to_numpy())


def test_what_is_no_table_is_refused(tmp_path):
    for source, message in [
        (np.ones((3, 3)), "not ndarray"),
        (tmp_path / "a.csv", "no such file"),
    ]:
        with pytest.raises(DataError, match=message):
            read_cohort(source, "diagnosis")


def test_nested_parquet_columns_are_named(clean, tmp_path):
    pd.read_csv(CLEAN).assign(drugs=[["a", "b"]] * 140, labs=[{"na": 140}] * 140).to_parquet(tmp_path / "t.parquet")
    cohort = read_cohort(tmp_path / "t.parquet", "diagnosis")
    assert_same_model(cohort, clean)
    assert "'drugs' and 'labs'" in said(cohort, "nested-columns")
