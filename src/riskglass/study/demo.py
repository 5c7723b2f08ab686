"""The demonstration: the breast cancer table that comes with scikit-learn."""

from dataclasses import replace

from riskglass.data.cohort import Cohort
from riskglass.data.reading import read_cohort
from riskglass.study.planning.plan import Context, Plan

CREDIT = (
    "Breast Cancer Wisconsin (Diagnostic), by W. H. Wolberg, W. N. Street and O. L. Mangasarian (1993), "
    "UCI Machine Learning Repository, doi:10.24432/C5DW2B, CC BY 4.0, as distributed with scikit-learn."
)


def demo_cohort() -> Cohort:
    from sklearn.datasets import load_breast_cancer

    published = load_breast_cancer(as_frame=True)
    table = published.data.assign(diagnosis=published.target_names[published.target])
    return replace(read_cohort(table, "diagnosis", event="malignant"), source="Breast Cancer Wisconsin (Diagnostic)")


def demo_plan() -> Plan:
    return Plan(
        context=Context(
            title="Malignancy of a breast mass from a fine-needle aspirate",
            intended_use="A demonstration of riskglass. The model is not meant for the care of patients.",
            population="Breast masses that were sampled by fine-needle aspiration.",
            data_source=CREDIT,
            outcome_definition="Whether the mass was malignant or benign.",
            predictor_timing="Features of the cell nuclei, computed from a digitised image of the aspirate.",
            data_availability="The table is public, and comes with scikit-learn.",
        )
    )
