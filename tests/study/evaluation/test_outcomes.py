from dataclasses import astuple

import pytest

from riskglass.errors import PlanError
from riskglass.study.evaluation.outcomes.registry import evaluation_of
from tests.study.simulated import OUTCOMES, simulated_table, study_of


@pytest.mark.parametrize("outcome", OUTCOMES)
def test_every_measure_that_an_evaluation_names_is_estimated(outcome):
    study = study_of(simulated_table(outcome=outcome))
    evaluation = evaluation_of(study.cohort)
    named = {evaluation.loss, *evaluation.compared}.union(*astuple(evaluation.leading))
    assert named <= study.analyses[0].primary.validated.metrics.keys()


@pytest.mark.parametrize(("outcome", "remedies"), [("stage", ["contrasts"]), ("volume", [])])
def test_a_threshold_is_refused_without_an_event(outcome, remedies):
    with pytest.raises(PlanError, match="`thresholds` needs a binary or time-to-event outcome") as refused:
        study_of(simulated_table(outcome=outcome), thresholds=[0.2])
    assert [remedy.setting for remedy in refused.value.remedies] == remedies
