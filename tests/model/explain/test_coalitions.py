import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskglass.model.explain.coalitions import coalitions, product_shapley


@given(st.integers(1, 10), st.integers(0, 99))
def test_the_integral_equals_shapleys_formula(n_players, seed):
    present, absent = np.random.default_rng(seed).uniform(1e-6, 1, (2, n_players, 3))
    members, weights = coalitions(n_players)
    worths = np.where(members[..., None], present, absent).prod(axis=1)
    assert product_shapley(present, absent) == pytest.approx(weights @ worths, abs=1e-12)


def test_many_players_who_are_alike_share_a_steep_product_equally():
    values = product_shapley(np.ones((200, 1)), np.full((200, 1), 0.01))
    assert values == pytest.approx(np.full((200, 1), 1 / 200), abs=1e-11)


def test_sampled_values_are_as_near_the_exact_ones_as_shaps_from_as_many_coalitions():
    import shap

    (members, weights), ours, theirs = coalitions(14), [], []
    np.random.seed(0)  # noqa: NPY002
    for present, absent in np.exp(np.random.default_rng(0).normal(0, 0.3, (20, 2, 14))):

        def worth(members, present=present, absent=absent):
            return np.where(members, present, absent).prod(axis=1)

        exact, explainer = (
            product_shapley(present[:, None], absent[:, None])[:, 0],
            shap.KernelExplainer(worth, np.zeros((1, 14))),
        )
        ours.append(weights @ worth(members) - exact)
        theirs.append(explainer.shap_values(np.ones(14), nsamples=len(members), l1_reg=False, silent=True) - exact)
    assert np.sum(ours, axis=1) == pytest.approx(0, abs=1e-10)  # the integral's own limit
    assert np.abs(ours).mean() < 1.3 * np.abs(theirs).mean()  # both are random
