"""The TRIPOD+AI checklist (Collins et al., BMJ 2024;385:e078378), in short words of our own, with locations."""

from collections.abc import Sequence
from typing import NamedTuple

from riskglass.report.document import Paragraph, Section, Table, section_numbers
from riskglass.report.numbers import ABSENT
from riskglass.study.results import Study

MOST_PLACES = 6
BEYOND_THE_PLAN = ("",)


class Item(NamedTuple):
    """`needs` are the fields of the plan's context without which the item stays open."""

    number: str
    topic: str
    needs: tuple[str, ...] = ()
    only: str = ""  # "development", or "evaluation" of an existing model


ITEMS = (
    Item("1", "Title names the study type, population and outcome", ("title",)),
    Item("2", "Abstract", BEYOND_THE_PLAN),
    Item("3a", "Clinical background and existing models", BEYOND_THE_PLAN),
    Item("3b", "Target population, purpose and users", ("intended_use", "intended_users", "population")),
    Item("3c", "Known health inequalities", BEYOND_THE_PLAN),
    Item("4", "Objectives"),
    Item("5a", "Where the data came from", ("data_source",)),
    Item("5b", "Dates of recruitment and follow-up", ("dates",)),
    Item("6a", "Setting and centres", ("setting",)),
    Item("6b", "Who was eligible", ("population",)),
    Item("6c", "Treatments received", BEYOND_THE_PLAN),
    Item("7", "Cleaning and checking of the data"),
    Item("8a", "The outcome and its horizon", ("outcome_definition",)),
    Item("8b", "Who judged the outcome", BEYOND_THE_PLAN),
    Item("8c", "Blinding of the outcome's assessment", BEYOND_THE_PLAN),
    Item("9a", "How candidate predictors were chosen", only="development"),
    Item("9b", "How and when predictors were measured", ("predictor_timing",)),
    Item("9c", "Who judged the predictors", BEYOND_THE_PLAN),
    Item("10", "Sample size"),
    Item("11", "Missing data"),
    Item("12a", "How the data were divided", only="development"),
    Item("12b", "How predictors entered the model", only="development"),
    Item("12c", "Kind of model, tuning and internal validation", only="development"),
    Item("12d", "How differences between centres were handled"),
    Item("12e", "Measures of performance, and comparison of models"),
    Item("12f", "Methods of updating the model", only="evaluation"),
    Item("12g", "How predictions were calculated", only="evaluation"),
    Item("13", "Class imbalance"),
    Item("14", "Fairness", BEYOND_THE_PLAN),
    Item("15", "The model's output and thresholds", ("threshold_reason",), "development"),
    Item("16", "How development and evaluation data differ", BEYOND_THE_PLAN),
    Item("17", "Ethical approval and consent", ("ethics",)),
    Item("18a", "Funding", ("funding",)),
    Item("18b", "Conflicts of interest", ("conflicts",)),
    Item("18c", "Protocol", ("protocol",)),
    Item("18d", "Registration", ("registration",)),
    Item("18e", "Availability of the data", ("data_availability",)),
    Item("18f", "Availability of the code"),
    Item("19", "Patient and public involvement", ("patient_involvement",)),
    Item("20a", "Flow of participants"),
    Item("20b", "Characteristics of participants"),
    Item("20c", "Participants against those of development", only="evaluation"),
    Item("21", "Participants and events in each analysis"),
    Item("22", "The full model", only="development"),
    Item("23a", "Performance with intervals, and in subgroups"),
    Item("23b", "Performance across centres"),
    Item("24", "Results of updating the model", only="evaluation"),
    Item("25", "Interpretation", BEYOND_THE_PLAN),
    Item("26", "Limitations", BEYOND_THE_PLAN),
    Item("27a", "Poor or absent inputs in use", only="development"),
    Item("27b", "What users must do and know", ("intended_users",), "development"),
    Item("27c", "Next steps", BEYOND_THE_PLAN),
)


def checklist(study: Study, sections: Sequence[Section]) -> Section:
    """Locations are those of the `sections` that say they cover an item, so they cannot go stale."""
    numbers = section_numbers(sections)
    rows = []
    for item in ITEMS:
        places = [number for section, number in numbers.items() if item.number in section.covers]
        where = ", ".join(places[:MOST_PLACES]) + (" and later" if len(places) > MOST_PLACES else "")
        rows.append([item.number, item.topic, where or ABSENT, _status(study, item, bool(places))])
    text = (
        "The items are those of TRIPOD+AI (Collins and colleagues, BMJ 2024;385:e078378), in short. Check them against "
        "the full wording before you submit. This report supplies evidence: it does not rate its own risk of bias."
    )
    table = Table(
        "checklist", "Where each item is reported.", ["Item", "Topic", "Section", "Status"], rows, text_columns=4
    )
    return Section("TRIPOD+AI checklist", [Paragraph(text), table])


def _status(study: Study, item: Item, located: bool) -> str:
    if not located and item.only == ("development" if study.external else "evaluation"):
        return "Does not apply"
    if item.number == "13" and not located:  # only classes can be out of balance
        return "Does not apply"
    if item.number == "23a" and not study.plan.subgroups:
        return "Open: no subgroups"
    needs = [key for key in item.needs if key != "threshold_reason" or study.model.threshold is not None]
    if not located:
        return "Open: for the author"
    return "Reported" if all(getattr(study.plan.context, key, "") for key in needs) else "Open: author to complete"
