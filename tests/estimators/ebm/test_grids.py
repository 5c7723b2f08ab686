import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from riskglass.estimators.ebm.grids import make_grid
from riskglass.estimators.frames import Layout

values = st.floats(allow_infinity=False) | st.integers(-3, 3).map(float)


def grid_of(matrix, max_bins=None):
    return make_grid(np.asfortranarray(matrix), np.arange(len(matrix)), Layout.learn(matrix), max_bins, None)


@given(
    arrays(float, st.tuples(st.integers(1, 80), st.integers(1, 3)), elements=values, fill=st.nothing()),
    st.integers(2, 40),
)
def test_any_numbers_give_ordered_edges_no_empty_bin_and_a_finite_geometry(matrix, max_bins):
    grid = grid_of(matrix, max_bins)
    for variable, edges in enumerate(grid.edges):
        assert (edges[1:] > edges[:-1]).all()
        assert len(edges) < max_bins
        assert not len(edges) or grid.axes.counts[grid.axes.of(variable)][1:].all()
    assert np.isfinite(grid.axes.geometry).all()
    assert np.isfinite(grid.pair_axes.geometry).all()


def test_a_heavily_tied_value_gets_a_bin_of_its_own():
    doses = np.concatenate([np.linspace(-1, -0.01, 200), np.zeros(600), np.linspace(0.01, 1, 200)])[:, None]
    assert 600 in grid_of(doses, 16).axes.counts
