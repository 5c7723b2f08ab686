import numpy as np
import pytest

from riskglass.model.summarising import describe_reference
from riskglass.study.fitting.procedure import ModelSpec, fit_model
from tests.study.simulated import cohort_of, simulated_table


def test_boxes_are_each_classs_percentiles_rounded():
    table = simulated_table(1000)
    reference = describe_reference(cohort_of(table))
    for code, box in enumerate(reference.boxes["marker"]):
        expected = np.percentile(table.marker[table.disease == code], [2.5, 25, 50, 75, 97.5])
        assert list(box.model_dump().values()) == expected.round(1).tolist()
    assert reference.shares["sex"][1][0] == pytest.approx((table.sex[table.disease == 1] == "F").mean(), abs=0.025)


def test_an_extreme_patient_shows_only_when_extremes_are_asked_for():
    table = simulated_table(30, rows_each=6)
    table.loc[:5, "marker"] = 77.123
    cohort, code = cohort_of(table), table.disease[0]
    assert describe_reference(cohort).boxes["marker"][code].high < 5
    assert describe_reference(cohort, extremes=True).boxes["marker"][code].high == 77.2


def test_a_class_of_few_patients_is_not_described_however_many_rows_it_has():
    table = simulated_table(80, rows_each=5).assign(disease=np.arange(400) < 35)
    reference = describe_reference(cohort_of(table))
    assert reference.boxes["marker"][1] is reference.shares["sex"][1] is None
    assert reference.boxes["marker"][0] is not None


@pytest.mark.parametrize("outcome", ["disease", "stage", "volume"])
def test_the_background_holds_no_patients_value(outcome):
    cohort = cohort_of(simulated_table(90, outcome=outcome))
    reference = describe_reference(cohort, fit_model(ModelSpec("svm", {}), cohort, 0).scorer)
    assert reference.fits(cohort.schema)
    assert len(reference.background) == 8
    assert not np.isin(np.array(reference.background)[:, :2], cohort.matrix[:, :2]).any()
