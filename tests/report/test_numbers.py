import pytest

from riskglass.report.numbers import number, risk_text, with_interval
from riskglass.stats.estimate import Estimate


@pytest.mark.parametrize(
    ("value", "form", "text"),
    [
        (-0.0001, ".2f", "0.00"),
        (-1.234, "", "−1.23"),
        (123456.7, "", "123,457"),
        (2e-7, "", "2.00e−07"),
        (None, "", "–"),
    ],
)
def test_numbers(value, form, text):
    assert number(value, form) == text


def test_a_risk_is_never_a_certainty():
    assert [risk_text(risk) for risk in (0, 0.25, 1)] == ["under 0.1%", "25.0%", "over 99.9%"]


def test_what_cannot_be_estimated_prints_no_number():
    assert with_interval(None) == with_interval(Estimate(None)) == "cannot be estimated"
    assert with_interval(Estimate(1.0), ".2f") == "1.00"
