from dataclasses import replace

import pytest

from riskglass.findings import Finding
from riskglass.messages import Advice, Message, Remedy
from riskglass.report.numbers import MEASURES
from riskglass.report.scope import Scope
from riskglass.report.sections.summary import comparison_verdicts, headline, other_warnings
from riskglass.stats.estimate import Estimate


def scope_of(study, **metrics):
    analysis = study.analyses[0]
    validated = replace(analysis.primary.validated, metrics=analysis.primary.validated.metrics | metrics)
    analysis = replace(analysis, models=analysis.models | {"ebm": replace(analysis.primary, validated=validated)})
    return Scope(replace(study, analyses=(analysis,)), analysis)


def test_the_verdict_names_the_event_and_gives_the_validated_figure(study):
    scope = scope_of(study("binary"))
    assert "result = disease from healthy" in headline(scope)
    assert f"{scope.primary.validated.metrics['auc']:.3f}" in headline(scope)


def test_noise_earns_no_praise(study):
    assert "was not shown to separate" in headline(scope_of(study("noise")))


def test_a_wide_interval_tempers_the_words(study):
    assert "very well, but perhaps only weakly" in headline(scope_of(study("binary"), auc=Estimate(0.93, 0.62, 0.99)))


@pytest.mark.parametrize(
    ("slope", "intercept", "expected"),
    [
        ((0.6, 0.5, 0.7), (0, -0.1, 0.1), "too extreme"),
        ((1.4, 1.2, 1.6), (0, -0.1, 0.1), "too cautious"),
        ((1, 0.9, 1.1), (-0.5, -0.7, -0.3), "too high on average"),
        ((1, 0.9, 1.1), (0.5, 0.3, 0.7), "too low on average"),
        ((1, 0.9, 1.1), (0, -0.1, 0.1), "Neither"),
        ((1, -1, 3), (0, -0.1, 0.1), "too little information"),
    ],
)
def test_calibration_is_put_in_words(study, slope, intercept, expected):
    scope = scope_of(study("binary"), calibration_slope=Estimate(*slope), calibration_intercept=Estimate(*intercept))
    assert expected in scope.presentation.calibration_verdict(scope.primary.validated)


@pytest.mark.parametrize(
    ("verdicts", "expected"),
    [
        (("unclear", "unclear"), "It was not clearly better or worse."),
        (("better", "worse"), "It was better by AUC and worse by Brier score."),
    ],
)
def test_the_comparison_with_regression_hides_no_measure(study, verdicts, expected):
    analysis = study("binary").analyses[0]
    comparisons = [
        replace(analysis.comparisons[0], measure=measure, verdict=verdict)
        for measure, verdict in zip(("auc", "brier"), verdicts, strict=True)
    ]
    scope = Scope(study("binary"), replace(analysis, comparisons=tuple(comparisons)))
    assert comparison_verdicts(scope)["Against regression."].startswith(expected)


@pytest.mark.parametrize("name", ["fellow eyes", "by row"])
def test_a_doubt_stands_beside_every_validated_figure(report, name):
    document = report(name)
    verdict, _, caveat, *_ = document.sections[0].blocks
    assert verdict.text.startswith("On rows")
    assert caveat.tone == "caveat"
    blocks = [document.figures[key] for key in ("at-a-glance", "discrimination", "calibration", "decision-curve")]
    blocks += [document.tables[key] for key in ("performance", "thresholds", "comparisons")]
    assert all("optimistic" in block.note for block in blocks)
    assert "optimistic" not in report("binary").tables["performance"].note


def test_neighbouring_grades_are_not_set_against_each_other(study):
    assert "well or very well:" in headline(scope_of(study("binary"), auc=Estimate(0.91, 0.87, 0.94)))


def test_the_summary_gives_a_warning_without_the_setting_that_mends_it(study):
    message = Message("Left out as a copy of the outcome: 'stage'.", Advice("Give ", Remedy("data.include"), "."))
    warned = replace(study("binary"), findings=(Finding("outcome-copy", "warning", message),))
    assert other_warnings(warned) == ["Left out as a copy of the outcome: 'stage'."]


def test_only_names_and_abbreviations_keep_a_capital_within_a_sentence():
    titles = [MEASURES[name].in_sentence for name in ("auc", "brier", "log_loss", "r2", "scaled_brier")]
    assert titles == ["AUC", "Brier score", "log loss", "R²", "scaled Brier score"]
