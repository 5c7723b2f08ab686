"""The outcome: whether it is binary, multiclass or continuous, and which class is the event."""

import re
import shlex

import numpy as np
import pandas as pd

from riskglass.data.io import limits
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.levels import level_key, level_positions, no_yes_words, spell_number
from riskglass.data.parsing.quantities import FEW_NUMBERS
from riskglass.data.schema import FEWEST_PATIENTS, Outcome
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import OTHER_OUTCOME, count, join, listing, quote, row_list, setting, toml
from riskglass.errors import DataError
from riskglass.findings import Finding

FEW_IN_CLASS = 20
_WELL = re.compile(
    r"(healthy|normal)([ _-]?(controls?|volunteers?|subjects?))?|controls?|ctrl|ctl|hc|cn|nc|cognitively normal|benign"
    r"|alive|living|survived|survivor|censored|stable|unaffected|well|none|never|disease[ -]free|event[ -]free"
    r"|gesund|kontrolle|sano|sain|témoin|(no|non|not|without)[ _-].+"
)
_ILL = re.compile(
    r"cases?|patients?|diseased?|affected|abnormal|malignant|dead|died|death|deceased|event|sick|ill|impaired"
    r"|relapsed?|recurrence|progressed"
)


def as_outcome_column(column: TypedColumn, settings: ReadSettings, row_numbers: np.ndarray) -> TypedColumn:
    """The column as categories if it holds classes, and as numbers if it is continuous."""
    column.check()
    name = quote(column.name)
    if len(column.distinct) < 2:
        raise DataError(
            f"The outcome {name} has one value only. A model needs patients with different outcomes: "
            f"add them, or {OTHER_OUTCOME}.",
            setting="outcome",
        )
    if column.form == "date" or (column.form == "category" and settings.task == "continuous"):
        what = "dates" if column.form == "date" else "text"
        raise DataError(f"The outcome {name} holds {what}, not a measurement: {OTHER_OUTCOME}.", setting="outcome")
    if column.form == "number":
        if settings.task == "continuous":
            return column
        if not settings.task and not _holds_classes(column, settings):
            _check_not_nearly_binary(column, row_numbers)
            return column
        column = column.with_numbers_as_levels()
    if len(column.levels) > limits.CLASSES:
        raise DataError(
            f"The outcome {name} has {len(column.levels):,} different values, and the limit is {limits.CLASSES} "
            f"classes. Group the values, or {OTHER_OUTCOME}.",
            setting="outcome",
        )
    return column


def _holds_classes(column: TypedColumn, settings: ReadSettings) -> bool:
    n_values = len(column.distinct)
    if n_values == 2 or (settings.event is not None and n_values <= FEW_NUMBERS):
        return True
    # Whole numbers with a thin tail are a count or a score.
    has_thin_tail = n_values > 6 and np.unique(column.values, return_counts=True)[1].min() < FEW_IN_CLASS
    return column.is_whole and n_values <= FEW_NUMBERS and not has_thin_tail


def _check_not_nearly_binary(column: TypedColumn, row_numbers: np.ndarray) -> None:
    """A slip of the finger must not turn two classes into a measurement."""
    values, sizes = np.unique(column.sample, return_counts=True)
    commonest = np.argsort(sizes)[-2:]
    n_others = len(column.sample) - sizes[commonest].sum()
    if len(values) < 2 or n_others > max(3, 0.05 * len(column.sample)) or n_others >= sizes[commonest].min():
        return
    pair = np.sort(values[commonest])
    is_other = ~np.isin(column.values, pair)
    others = join(map(spell_number, pd.unique(column.values[is_other]).tolist()), 6)
    raise DataError(
        f"The outcome {quote(column.name)} is {' or '.join(map(spell_number, pair.tolist()))}, except for {others} in "
        f"{row_list(row_numbers[is_other])}. Correct or empty any cell that is a slip, and delete any row that is no "
        f"patient. If the outcome is a measurement, give {setting('task', toml('continuous'))}.",
        column=column.name,
        setting="task",
    )


def describe_outcome(
    column: TypedColumn, settings: ReadSettings, patients: np.ndarray, row_numbers: np.ndarray
) -> tuple[Outcome, np.ndarray, list[Finding]]:
    """The outcome and each row's value, from a column that has been through `as_outcome_column`."""
    shown: dict = {"name": column.name, "label": column.codebook.label, "unit": column.unit}
    if column.form == "number":
        return _continuous(column, shown, settings, patients)
    classes, levels = column.values.astype(np.intp), column.levels
    sizes = patients_by_level(column, patients)
    _check_sizes(column, sizes, row_numbers)
    findings = _rare_class_findings(column, sizes)
    if len(levels) > 2 and settings.task == "multiclass" and settings.event is not None:
        raise DataError(
            f"A multiclass outcome has no event. Name none, or give {setting('task', toml('binary'))}.", setting="event"
        )
    if len(levels) > 2 and settings.task != "binary" and settings.event is None:
        message = f"The outcome {quote(column.name)} has {len(levels)} classes: {listing(levels)}."
        if all(re.fullmatch(r"-?[\d.]+", level) for level in levels):
            message += f" If it is a measurement, give {setting('task', toml('continuous'))}."
        outcome = Outcome(**shown, task="multiclass", levels=tuple(levels), codes=tuple(column.codes))
        return outcome, classes, [Finding("outcome", "note", message), *findings]
    event = _given_event(column, settings.event) if settings.event is not None else _evident_event(column)
    outcome = _binary(column, event, shown)
    is_event = (classes == event).astype(np.intp)
    message = (
        f"The event is {quote(column.name)} = {quote(levels[event])} ({count(is_event.sum(), 'row')}), against "
        f"{listing(levels[:event] + levels[event + 1 :])} ({count(len(classes) - is_event.sum(), 'row')})."
    )
    return outcome, is_event, [Finding("outcome", "note", message), *findings]


def patients_by_level(column: TypedColumn, patients: np.ndarray) -> np.ndarray:
    """How many patients hold each level, counting a patient once however many rows they have."""
    levels, n_levels = column.positions + 1, len(column.levels) + 1  # the first is for missing
    if patients.max() + 1 < len(patients):
        levels = pd.unique(patients * n_levels + levels) % n_levels
    return np.bincount(levels, minlength=n_levels)[1:]


def _continuous(
    column: TypedColumn, shown: dict, settings: ReadSettings, patients: np.ndarray
) -> tuple[Outcome, np.ndarray, list[Finding]]:
    name = quote(column.name)
    if settings.event is not None:
        raise DataError(
            f"The outcome {name} is continuous, so it has no event. Name none (no --event).", setting="event"
        )
    if (n_patients := int(patients.max()) + 1) < 2 * FEWEST_PATIENTS:
        raise DataError(
            f"The outcome {name} is known for {count(n_patients, 'patient')}: too few to fit and validate.",
            setting="outcome",
        )
    message = f"The outcome {name} is continuous."
    if len(column.distinct) <= 2 * FEW_NUMBERS:
        message += f" If its values are classes, give {setting('task', toml('multiclass'))}."
    return Outcome(**shown, task="continuous"), column.values, [Finding("outcome", "note", message)]


def _binary(column: TypedColumn, event: int, shown: dict) -> Outcome:
    others = tuple(column.levels[:event] + column.levels[event + 1 :])
    levels = (" or ".join(others), column.levels[event])
    if len(others) > 1:
        return Outcome(**shown, task="binary", levels=levels, members=(others, levels[1:]))
    codes = (column.codes[1 - event], column.codes[event]) if column.codes else ()
    return Outcome(**shown, task="binary", levels=levels, codes=codes)


def _check_sizes(column: TypedColumn, sizes: np.ndarray, row_numbers: np.ndarray) -> None:
    rarest = int(np.argmin(sizes))
    if sizes[rarest] >= FEWEST_PATIENTS:
        return
    level = column.levels[rarest]
    message = (
        f"Only {count(sizes[rarest], 'patient')} {'has' if sizes[rarest] == 1 else 'have'} {quote(column.name)} = "
        f"{quote(level)} ({row_list(row_numbers[column.values == rarest])}): too few to fit and validate a model. "
        f"Each class needs at least {FEWEST_PATIENTS} patients, and many more for a model that can be trusted."
    )
    if len(sizes) > 2:
        message += (
            f' Join it to another class with recode.{toml(column.name)} = {{ {toml(level)} = "..." }}, '
            f"or leave those rows out with {setting('missing', f'[{toml(level)}]', column.name)}."
        )
        if all(re.fullmatch(r"-?[\d.]+", level) for level in column.levels):
            message += ' If the outcome is a measurement, give task = "continuous".'
    raise DataError(message, column=column.name, setting="outcome")


def _rare_class_findings(column: TypedColumn, sizes: np.ndarray) -> list[Finding]:
    rare = [f"{quote(column.levels[level])} ({sizes[level]})" for level in np.flatnonzero(sizes < FEW_IN_CLASS)]
    message = (
        f"Fewer than {FEW_IN_CLASS} patients have {quote(column.name)} = {', '.join(rare)}. "
        "Whatever the model says of so small a class is very uncertain."
    )
    return [Finding("rare-class", "warning", message)] if rare else []


def _given_event(column: TypedColumn, event: str) -> int:
    position = level_positions(column.levels, column.codes).get(level_key(event))
    if position is None:
        raise DataError(
            f"The outcome {quote(column.name)} has no value {quote(event)}. "
            f"Choose one of {listing(column.levels)} as the event (--event).",
            setting="event",
        )
    return position


def _evident_event(column: TypedColumn) -> int:
    """The class that the labels, or failing them codes of 0 and 1, show to be the event."""
    for names in (column.levels, column.codes) if len(column.levels) == 2 else ():
        keys = list(map(level_key, names))
        if keys and (illness := [_illness(key, other) for key, other in (keys, keys[::-1])])[0] != illness[1]:
            return int(illness[1] > illness[0])
    options = " or ".join(f"--event {shlex.quote(level)}" for level in column.levels[:4])
    raise DataError(
        f"The outcome {quote(column.name)} has the values {listing(column.levels)}, and nothing says which is the "
        f"event (the disease, or whatever the risk is of). Choose the event ({options}).",
        setting="event",
    )


def _illness(key: str, other: str) -> int:
    """1 for a label that means the event, -1 for one that means its absence, and 0 for one that does not say."""
    if words := no_yes_words((key, other)):
        return 2 * words[key] - 1
    if (key, other) == ("-1", "1") or _WELL.fullmatch(key) or key in ("non" + other, "no", "negative", "absent"):
        return -1
    return int(bool(_ILL.fullmatch(key)))
