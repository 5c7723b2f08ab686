"""One analysis as the report speaks of it: its outcome in words, its caveats, and names for its figures."""

from dataclasses import dataclass

from riskglass.data.cohort import Cohort
from riskglass.data.schema import Outcome, Task
from riskglass.data.wording import count, join
from riskglass.findings import Finding
from riskglass.report.document import Paragraph
from riskglass.study.caveats import CAVEATS, in_words, patients_unknown
from riskglass.study.results import CARRIED_FORWARD, Analysis, Counts, ModelResult, Performance, Study


def size_text(counts: Counts, cohort: Cohort) -> str:
    """Rows are not called patients where they may not be."""
    rows, patients = count(counts.rows, "row"), count(counts.patients, "patient")
    if patients_unknown(cohort):
        return rows
    return patients if counts.rows == counts.patients else f"{rows} from {patients}"


def in_sentence(title: str) -> str:
    """A model's title after "the": a proper name keeps its capitals."""
    return title.lower() if title[1:].islower() else title


def event_text(outcome: Outcome) -> str:
    return f"{outcome.title} = {outcome.event}"


def outcome_sentence(outcome: Outcome) -> str:
    if outcome.task == "binary":
        return (
            f"The event is {event_text(outcome)}, as against {outcome.levels[0]}. Every risk is the risk of that event."
        )
    if outcome.task == "multiclass":
        return f"The outcome is {outcome.title}, with a risk for each of its classes: {join(outcome.levels, 30)}."
    return f"The outcome is {outcome.title}, a continuous measurement."


@dataclass(frozen=True)
class Scope:
    study: Study
    analysis: Analysis

    @property
    def outcome(self) -> Outcome:
        return self.analysis.cohort.schema.outcome

    @property
    def task(self) -> Task:
        return self.outcome.task

    @property
    def primary(self) -> ModelResult:
        return self.analysis.primary

    @property
    def model(self) -> str:
        return in_sentence(self.primary.title)

    @property
    def place(self) -> int:
        return [analysis is self.analysis for analysis in self.study.analyses].index(True) + 1

    @property
    def headline(self) -> str:
        """The measure that leads."""
        return "r2" if self.task == "continuous" else "auc"

    @property
    def quantity(self) -> str | None:
        return self.outcome.title if self.task == "continuous" else None

    @property
    def curves(self) -> dict[str, Performance]:
        return {result.title: result.validated for result in self.analysis.models.values()}

    def name(self, name: str) -> str:
        """A figure's or table's name. It becomes a file's, so it holds none of the user's text."""
        return name if len(self.study.analyses) == 1 else f"analysis-{self.place}-{name}"

    def title_of(self, model: str) -> str:
        if model == CARRIED_FORWARD:
            return model.capitalize()
        result = self.analysis.models.get(model)
        return result.title if result else f"Existing score ({model})"

    @property
    def doubts(self) -> list[Finding]:
        return [finding for finding in self.study.findings if finding.code in CAVEATS]

    @property
    def caveats(self) -> list[Paragraph]:
        """What must be read with the headline figures."""
        caveats = [Paragraph(finding.message, "Read with care.", "caveat") for finding in self.doubts]
        if self.analysis.design.optimistic:
            text = (
                "One patient's rows could both teach and test the model, so the figures do not hold for new patients."
            )
            caveats.insert(0, Paragraph(text, "Optimistic: split by row.", "caveat"))
        return caveats

    def note(self, text: str) -> str:
        """`text`, then what a figure of validated performance rests on, so that it can be read alone."""
        parts = [text, f"From {self.analysis.design.label}."]
        if self.task == "binary":
            parts.append(f"Event: {event_text(self.outcome)}.")
            if self.study.plan.prevalence is not None:
                parts.append(f"Weighted to a prevalence of {100 * self.study.plan.prevalence:g}%.")
        parts += in_words(self.doubts)
        return " ".join(filter(None, parts))
