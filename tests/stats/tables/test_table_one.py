import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

import riskglass as rg
from riskglass.stats.tables import fisher_exact as exact
from riskglass.stats.tables import group_tests


def from_counts(counts):
    levels, groups = np.indices(np.shape(counts)).reshape(2, -1)
    return np.repeat(levels, np.ravel(counts)).astype(float), np.repeat(groups, np.ravel(counts))


def test_numeric_rows_equal_r(reference, reference_table):
    table = reference_table("data/pbc.csv")
    for case in reference("table_one")["continuous"]:
        row = rg.stats.numeric_row(table[case["variable"]], pd.factorize(table.group, sort=True)[0])
        for found, group in zip(row.groups, case["groups"], strict=True):
            expected = [group["n"], group["mean"], group["sd"], *group["quartiles"]]
            assert [found.n, found.mean, found.sd, *found.quartiles] == pytest.approx(expected)
        for test, expected in ((row.anova, case["anova"]), (row.welch, case["welch"])):
            assert [test.statistic, *test.df, test.p] == pytest.approx([expected["f"], *expected["df"], expected["p"]])
        assert [row.kruskal.statistic, row.kruskal.p] == pytest.approx([case["kruskal"]["h"], case["kruskal"]["p"]])
        for pair, expected in zip(row.pairs, case["pairs"], strict=True):
            found = [pair.tukey.estimate, pair.tukey.low, pair.tukey.high, pair.tukey.p, pair.smd]
            wanted = [expected["b_minus_a"], *expected["tukey_ci95"], expected["tukey_p"], expected["smd"]]
            assert found == pytest.approx(wanted, rel=1e-6, abs=1e-6)


def test_categorical_rows_equal_r(reference):
    for case in reference("table_one")["categorical"]:
        row = rg.stats.categorical_row(*from_counts(case["counts"]))
        assert row.counts.tolist() == case["counts"]
        assert row.test.name == "Fisher's exact"
        found = [row.chi_squared.statistic, row.chi_squared.p, row.test.p, *(pair.smd for pair in row.pairs)]
        expected = [case["chi2"], case["p"], case["fisher_p"], *(pair["smd"] for pair in case["pairs"])]
        assert found == pytest.approx(expected, rel=1e-6, abs=0)


def test_missing_values_are_shown_apart_and_not_tested():
    levels, groups = from_counts([[20, 10], [20, 10], [1, 30]])
    row = rg.stats.categorical_row(np.where(levels == 2, np.nan, levels), groups)
    assert (row.test.name, row.test.p, row.n_missing.tolist()) == ("Chi-squared", 1, [1, 30])
    assert row.shares.tolist() == [[0.5, 0.5], [0.5, 0.5]]


def test_a_sparse_table_keeps_its_zeros_in_place_and_gets_an_exact_test():
    counts = [[4, 0], [0, 3], [2, 1], [0, 0], [1, 5], [3, 1]]
    row = rg.stats.categorical_row(*from_counts(counts), n_levels=7, n_groups=3)
    assert row.counts.tolist() == np.pad(counts, (0, 1)).tolist()
    assert row.test.name == "Fisher's exact"


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)), min_size=2, max_size=4))
def test_fishers_test_equals_listing_every_table(rows):
    table = np.array(rows)
    assume(table.sum(axis=0).all() and table.sum(axis=1).all())
    totals, first = table.sum(axis=1), table[:, 0]
    chance = stats.multivariate_hypergeom(totals, first.sum()).pmf
    chances = chance([c for c in itertools.product(*map(range, totals + 1)) if sum(c) == first.sum()])
    assert exact.fisher_p(table) == pytest.approx(chances[chances <= chance(first) * (1 + 1e-7)].sum())


def test_a_table_too_large_to_count_is_simulated_and_says_so(monkeypatch):
    table = np.array([[8, 3, 1], [4, 6, 2], [1, 3, 4]])
    expected = exact.fisher_p(table)
    monkeypatch.setattr(exact, "MAX_FILLINGS", 10)
    test = group_tests.fisher(table)
    assert (test.name, test.p) == ("Fisher's, simulated", pytest.approx(expected, abs=0.01))


@pytest.mark.parametrize("sizes", [(2, 1, 1), (2, 2, 3), (5, 9), (4, 4, 4, 4, 4, 9), (3000, 50, 900)])
def test_tukeys_p_values_equal_scipys(sizes):
    groups = np.repeat(np.arange(len(sizes)), sizes)
    values = np.random.default_rng(0).normal(groups * 0.3)
    tukey = rg.stats.numeric_row(values, groups).pairs[0].tukey
    known = stats.studentized_range(len(sizes), sum(sizes) - len(sizes))
    assert tukey.p == pytest.approx(known.sf(abs(tukey.statistic) * 2**0.5), abs=1e-5)
    assert known.sf((tukey.high - tukey.estimate) / tukey.se * 2**0.5) == pytest.approx(0.05, abs=1e-5)


def test_more_visits_of_the_same_patients_do_not_shrink_a_p_value():
    rng = np.random.default_rng(0)
    values, groups, visits = rng.integers(0, 3, 40), np.arange(40) % 2, np.repeat(np.arange(40), 5)
    repeated = {"values": values[visits], "groups": groups[visits], "patients": visits}
    assert rg.stats.numeric_row(**repeated) == rg.stats.numeric_row(values, groups)
    assert rg.stats.categorical_row(**repeated).test == rg.stats.categorical_row(values, groups).test


@pytest.mark.parametrize("values", [[1, 1, 1, 1], [np.nan] * 4, [0, 1, np.nan, np.nan]])
def test_groups_that_cannot_be_compared_have_no_test(values):
    numeric, categorical = (row(values, [0, 0, 1, 1]) for row in (rg.stats.numeric_row, rg.stats.categorical_row))
    assert {numeric.anova, numeric.welch, numeric.kruskal, numeric.pairs[0].smd, categorical.test} == {None}
