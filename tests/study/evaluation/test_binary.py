import numpy as np
import pytest

from tests.study.simulated import simulated_table, study_of


@pytest.mark.parametrize(
    "validation",
    [
        {},
        {"design": "site", "column": "site"},
        {"design": "hold-out", "repeats": 4},
        {"design": "time", "column": "age"},
    ],
)
def test_a_figure_is_measured_at_the_threshold_that_it_is_labelled_with(validation):
    table = simulated_table(301)
    table.loc[(table["site"] == "West") & (table["age"] > 55), "disease"] = 1
    study = study_of(table, validation)
    result, y = study.analyses[0].primary, study.cohort.outcome
    cuts, risks = result.validated.thresholds, result.held_out.predictions[:, y[result.held_out.rows] == 0]
    for cut in cuts:
        assert cut.metrics["specificity"].estimate == pytest.approx(np.mean(risks < cut.threshold))
    assert result.validated.metrics["specificity"] == cuts[0].metrics["specificity"]
    assert study.model.threshold is None  # the plan stated none
    taught = np.delete(y, result.held_out.rows) if validation.get("design") == "time" else y
    assert cuts[0].threshold == taught.mean()
