"""The library's remedies as this app offers them: by the names of its fields."""

from typing import Any

from riskglass.data.wording import join, listing, quote
from riskglass.messages import Hint, Remedy, Style, is_complete, worded
from riskglass.report.outcomes.registry import PRESENTATIONS

NO_PATIENT_COLUMN = "None: every row is another patient"
LABELS = {
    "sheet": "Sheet",
    "header": "Row of column names",
    "header_rows": "Rows that the names take",
    "last_row": "Last row of data",
    "separator": "Separator",
    "encoding": "Text encoding",
    "decimal": "Decimal mark",
    "date_order": "Order of dates",
    "names": "Column names",
    "dictionary": "Data dictionary",
    "missing": "No value",
    "not_missing": "A real value",
    "recode": "Read as",
    "kinds": "Kind",
    "levels": "Order of the levels",
    "units": "Units",
    "fill_down": "A blank means the value above",
    "include": "Use as a predictor",
    "task": "Kind of outcome",
    "patient_pattern": "Part of the code that is the patient",
}
CHOICES: dict[str, dict[str, str]] = {
    "task": {task: presentation.task_title for task, presentation in PRESENTATIONS.items()},
    "decimal": {".": "Point, as in 7.4", ",": "Comma, as in 7,4"},
    "date_order": {"day-first": "Day first", "month-first": "Month first"},
    "separator": {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"},
}


class InBrowser(Style):
    def remedy(self, remedy: Remedy) -> str:
        key, value, column = remedy.key, remedy.value, remedy.column
        if key == "independent_rows":
            return f"“{NO_PATIENT_COLUMN}” as the patient"
        if key not in LABELS:  # It has no field, and is typed in the study's plan.
            return super().remedy(remedy)
        if key == "include":
            return f"it “{LABELS[key]}” under “Check the table”"
        if key == "missing" and column is not None and is_complete(value):
            return f"the meaning “{LABELS[key]}” to {listing(value)} in {quote(column)}"
        field = f"the setting “{LABELS[key]}”" if column is None else f"the setting “{LABELS[key]}” of {quote(column)}"
        example = _example(key, value)
        return f"{field} ({example})" if example else field

    def hint(self, hint: Hint) -> str:
        return ""


class ForOnlooker(InBrowser):
    """For a page from which the study's settings cannot be changed, or do not apply."""

    gives_advice = False


def for_browser(message: str) -> str:
    return worded(message, InBrowser())


def for_onlooker(message: str) -> str:
    return worded(message, ForOnlooker())


def _example(key: str, value: Any) -> str:
    if isinstance(value, dict):
        known = {old: "…" if new in (..., "...") else new for old, new in value.items() if old is not ...}
        if key == "units":
            return ", ".join(f"{unit or 'none'} = {factor}" for unit, factor in known.items())
        return join(f"{quote(old)} as {new}" for old, new in known.items())
    if isinstance(value, list | bool) or value in (..., "...") or key in ("patient_pattern", "dictionary"):
        return ""
    return CHOICES.get(key, {}).get(value, str(value))
