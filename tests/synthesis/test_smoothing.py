import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

from riskglass.data.reading import read_cohort
from riskglass.errors import DataError
from riskglass.synthesis.generator import Generator
from riskglass.synthesis.smoothing import NO_SMOOTHING, SMOOTHINGS
from riskglass.synthesis.stand_in import synthesize


def simulated(n_patients, n_markers, seed):
    rng = np.random.default_rng(seed)
    ill = np.arange(n_patients) % 2
    markers = rng.normal(size=(n_patients, n_markers)) + 0.5 * rng.normal(size=(n_patients, 1))
    markers[:, 0] += 1.5 * ill
    return pd.DataFrame(markers).add_prefix("marker ").assign(ill=ill)


def nearer_to_source(make, n_patients, n_markers):
    """Against as many strangers, who are the source in turn, so that neither sample's luck counts."""
    first, second = (simulated(n_patients, n_markers, seed) for seed in (1, 2))
    shares = []
    for source, strangers in ((first, second), (second, first)):
        rows = make(read_cohort(source, "ill"))
        own, other = (cdist(rows, each.drop(columns="ill")).min(axis=1) for each in (source, strangers))
        shares.append(np.mean(own < other))
    return np.mean(shares)


@pytest.mark.parametrize("trials", [False, True])
def test_a_table_whose_stand_in_would_lean_towards_it_is_refused(trials):
    def unchecked(cohort):
        return Generator(cohort).draw(500, np.random.default_rng(0)).matrix

    assert nearer_to_source(unchecked, 40, 100) > 0.65
    with pytest.raises(DataError, match="40 patients are too few"):
        synthesize(simulated(40, 100, 1), "ill", trials=trials)


def test_a_small_table_is_smoothed_until_strangers_are_about_as_near():
    def written(cohort):
        synthesis = synthesize(cohort, size=1000, trials=False)
        assert synthesis.smoothing != NO_SMOOTHING
        assert "smoothed" in [finding.code for finding in synthesis.findings]
        return synthesis.table[cohort.names]

    assert nearer_to_source(written, 200, 50) < 0.58


@pytest.mark.parametrize("smoothing", SMOOTHINGS)
def test_smoothing_keeps_a_clear_difference_between_the_classes(smoothing):
    real = simulated(200, 5, 0)
    drawn = Generator(read_cohort(real, "ill"), smoothing).draw(2000, np.random.default_rng(0))
    means = pd.Series(drawn.matrix[:, 0]).groupby(drawn.outcome).mean()
    assert means.to_numpy() == pytest.approx(real.groupby("ill")["marker 0"].mean().to_numpy(), abs=0.15)
