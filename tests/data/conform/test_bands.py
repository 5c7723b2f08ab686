import numpy as np
import pandas as pd
import pytest

from riskglass import read_cohort
from riskglass.data.conform.bands import band_positions
from riskglass.data.conform.new_cohort import read_new_cohort

BANDS = ["<=20", "20-50", ">50"]
SIZES = np.arange(5.0, 95)


def new_cohort(sizes):
    table = pd.DataFrame({"size": np.resize(BANDS, len(SIZES)), "ill": np.arange(len(SIZES)) // 3 % 2})
    shuffled = np.random.default_rng(0).permutation(sizes)
    return read_new_cohort(
        table.assign(size=shuffled), read_cohort(table, "ill", independent_rows=True).schema
    ), shuffled


def test_an_edge_goes_by_the_sign_and_is_otherwise_in_no_band():
    values = np.array([20, 20.5, 50, 70, 70.5, np.nan])
    assert band_positions(values, [*BANDS[:2], "50-70", ">70"]).tolist() == [0, 1, -1, 2, 3, -1]


def test_measurements_are_put_into_the_models_bands():
    found, sizes = new_cohort(SIZES)

    assert found.cohort.predictors["size"].tolist() == pd.cut(sizes, [0, 20, 50, 99], labels=BANDS).tolist()
    assert "put-into-bands" in [finding.code for finding in found.cohort.findings]


@pytest.mark.parametrize("sizes", [SIZES / 10, SIZES % 3 + 1], ids=["centimetres", "codes"])
def test_another_unit_and_codes_are_left_to_be_matched(sizes):
    assert {level.meaning for level in new_cohort(sizes)[0].levels["size"]} == {None}
