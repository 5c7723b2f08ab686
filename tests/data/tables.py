from pathlib import Path

import numpy as np

INPUTS = Path(__file__).with_name("inputs")
CLEAN = INPUTS / "clean.csv"
TEXT = CLEAN.read_text(encoding="utf-8")
LINES = TEXT.splitlines()


def assert_same_model(cohort, clean):
    np.testing.assert_array_equal(cohort.matrix, clean.matrix)
    np.testing.assert_array_equal(cohort.outcome, clean.outcome)
    np.testing.assert_array_equal(cohort.patients, clean.patients)
    assert [v.kind for v in cohort.schema.variables] == [v.kind for v in clean.schema.variables]


def said(result, code):
    """The findings of one code, as one text."""
    return " ".join(finding.message for finding in result.findings if finding.code == code)


def variable(cohort, name):
    return cohort.schema.variables[cohort.names.index(name)]


def cycled(values, n=140):
    return np.resize(np.array(values, dtype=object), n)
