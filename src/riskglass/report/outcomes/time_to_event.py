"""How a time to an event is shown."""

from collections.abc import Iterator

from riskglass.charts.bedside.gauges import Groups
from riskglass.data.schema import Outcome, time_text
from riskglass.data.wording import join
from riskglass.model.links import LINKS, cause_names
from riskglass.model.model import Model
from riskglass.report.document import Section
from riskglass.report.numbers import Measure, number, risk_text
from riskglass.report.outcomes.base import Presentation
from riskglass.report.outcomes.classes import ClassPresentation
from riskglass.study.results import Analysis, Instability, Metrics, Performance


class TimeToEventPresentation(Presentation):
    task = "time-to-event"
    task_title = "The time to an event"
    beside_apparent = ("auc", "brier", "calibration_slope")
    carried_forward = ("auc",)
    lost_by_shuffling = Measure("AUC", ".3f")
    grades = ClassPresentation.grades
    measures_method = "Every measure is of the risk by the horizon, and allows for censoring."
    calibration_meaning = ClassPresentation.calibration_meaning
    fold_needs = "events"
    missed_if = "on the wrong side of the threshold"
    score_scale = "log hazard ratio"

    def __init__(self, outcome: Outcome) -> None:
        super().__init__(outcome)
        targets, self.causes = LINKS[self.task].targets(outcome), cause_names(outcome)
        self.horizon = time_text(outcome.horizons[0], outcome.time_unit)
        event, horizons = self.causes[0], join(time_text(time, outcome.time_unit) for time in outcome.horizons)
        self.predicts = targets[0]
        self.sentence = f"The outcome is the time to {event}. Risks are of having had it by {horizons}."
        self.gives = f"gives the risk of {event} by {horizons}"
        if competing := self.causes[1:]:
            self.sentence += f" They allow for {competing[0]}, after which it cannot happen."
            self.gives += f", allowing for {competing[0]}"
        separated = f"those who had {targets[0]} from the others"
        self.success = f"separated {separated}"
        self.failure = f"was not shown to separate {separated} better than chance"
        self.raised = f"the hazard of {event}"
        self.recipe = "Add the intercept to one contribution from each term. The sum s is the log hazard ratio."
        self.output_titles = [f"Risk of {target}" for target in targets]

    def value_text(self, value: float) -> str:
        return risk_text(value)

    def groups(self, model: Model, target: str) -> Groups:
        names = ["no event seen", self.predicts, *(f"{level} by {self.horizon}" for level in self.outcome.levels[2:])]
        return Groups(names, 1, ["no event", "event", *["competing"] * len(names[2:])])

    def group_title(self, group: str) -> str:
        return f"Observed {group}"

    def how_good(self, validated: Performance) -> Iterator[str]:
        yield from ()

    def movement(self, difference: float) -> str:
        return f"risk by {100 * difference:.1f} percentage points"

    def instability_cells(self, instability: Instability) -> dict[str, str]:
        return {"Mean absolute difference": number(instability.mean_absolute_difference, ".3f")}

    def calibrated(self, validated: Performance) -> dict[str, Metrics]:
        return {"The risks": validated.metrics}

    def performance_sections(self, analysis: Analysis) -> list[Section]:
        return [self.calibration_section(analysis)]
