from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskglass.model.scorers.tables import TableScorer


def random_scorer(rng, n_outputs=1):
    edges = [np.unique(rng.integers(-20, 20, size) / 10) for size in rng.integers(0, 30, 3)]
    pair_bins = [np.cumsum([0, 1, *rng.integers(0, 2, len(own))]) for own in edges]
    tables = {(v,): rng.normal(size=(len(edges[v]) + 2, n_outputs)) for v in (0, 2)}
    tables[1, 2] = rng.normal(size=(pair_bins[1][-1] + 1, pair_bins[2][-1] + 1, n_outputs))
    return TableScorer.from_tables(rng.normal(size=n_outputs), edges, pair_bins, tables), edges, pair_bins, tables


@given(st.integers(0, 10_000), st.sampled_from([1, 3]), st.sampled_from([1, 256, 300]), st.sampled_from("CF"))
def test_scores_equal_looking_each_value_up(seed, n_outputs, n_rows, order):
    rng = np.random.default_rng(seed)
    scorer, edges, pair_bins, tables = random_scorer(rng, n_outputs)
    matrix = np.asarray(rng.choice([*np.arange(-22, 22) / 10, np.nan, np.inf], (n_rows, 3)), order=order)
    a, b, c = (
        np.where(np.isnan(x), 0, 1 + (x[:, None] >= own).sum(axis=1)) for x, own in zip(matrix.T, edges, strict=True)
    )
    expected = scorer.intercept + tables[0,][a] + tables[2,][c] + tables[1, 2][pair_bins[1][b], pair_bins[2][c]]
    np.testing.assert_allclose(scorer.scores(matrix), expected, atol=1e-12)
    np.testing.assert_allclose(scorer.intercept + scorer.contributions(matrix).sum(axis=1), expected, atol=1e-12)


def test_the_printed_table_and_the_scorer_agree_on_an_edge():
    scorer = TableScorer.from_tables(np.zeros(1), [np.array([0.15, 3.0])], [np.arange(4)], {(0,): np.arange(4.0)})
    table = scorer.table(0, ["crp"], [()]).contribution
    assert list(table.index) == ["(missing)", "< 0.15", "0.15 to < 3", "≥ 3"]
    assert scorer.scores(np.array([[0.15], [3.0]]))[:, 0].tolist() == [table["0.15 to < 3"], table["≥ 3"]]


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("edges", lambda array: array[::-1]),
        ("edges", lambda array: array * np.nan),
        ("edge_starts", lambda array: array + 1),
        ("pair_bins", lambda array: array * 2),
        ("pair_bins", lambda array: array[:-1]),
        ("term_variables", lambda array: array + 1),
        ("term_variables", lambda array: array * 1.0),
        ("values", lambda array: array[1:]),
        ("intercept", lambda array: np.zeros(2)),
    ],
)
def test_arrays_that_do_not_fit_together_are_refused(name, damage):
    scorer = random_scorer(np.random.default_rng(0))[0]
    with pytest.raises(ValueError, match=r"edge|pair_bins|term"):
        replace(scorer, **{name: damage(getattr(scorer, name))})
