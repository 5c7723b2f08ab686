"""A model at a glance: discrimination, calibration and its leading terms, side by side."""

from riskglass.charts import theme
from riskglass.charts.parts import THIRD, Chart, grid, panel
from riskglass.charts.performance import calibration_layers, calibration_span, roc_curves
from riskglass.charts.terms import Terms, importance_bars
from riskglass.study.results import Counts, Performance

HEIGHT = THIRD - 30


def at_a_glance(performance: Performance, counts: Counts, terms: Terms | None, quantity: str | None) -> Chart:
    panels = []
    if performance.roc is not None or performance.classes:
        panels.append(roc_curves(performance.classes or {"": performance}, counts, THIRD))
    if performance.calibration is not None:
        layers = calibration_layers(performance, calibration_span([performance], quantity), quantity, theme.BLUE)
        panels.append(panel(layers, THIRD, HEIGHT, "Calibration"))
    if terms:
        panels.append(
            importance_bars(terms, terms.ranked()[:7], 130 if len(panels) > 1 else 260, HEIGHT, "What matters most")
        )
        panels[-1].title["offset"] = 13.5  # level with the others, whose top tick label lifts them
    return grid(panels, columns=3).resolve_scale(color="independent", strokeDash="independent")
