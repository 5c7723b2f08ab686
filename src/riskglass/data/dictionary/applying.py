"""What the settings' labels, units and ranges do to a table's columns."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from riskglass.data.audit.roles import leave_out_or_keep, may_be_identifier, record_role
from riskglass.data.dictionary.rows import DictionaryRow
from riskglass.data.io.cells import Cells, RawColumn, keys_of
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.levels import level_key, spell_number, tidy
from riskglass.data.parsing.numbers import is_quantity
from riskglass.data.schema import Schema, Variable
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import count, join, listing, quote, row_list, span_text
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Message, Remedy
from riskglass.questions import Answer, Question


def described(cells: Cells, settings: ReadSettings) -> Cells:
    """The cells with the settings' labels and units in place of the file's own."""
    names = {*settings.labels, *settings.column_units, *settings.level_labels}
    return replace(cells, columns=[_described(raw, settings) if raw.name in names else raw for raw in cells.columns])


def _described(raw: RawColumn, settings: ReadSettings) -> RawColumn:
    book = replace(
        raw.codebook,
        label=tidy(settings.labels.get(raw.name, raw.codebook.label)),
        unit=tidy(settings.column_units.get(raw.name, raw.codebook.unit)),
    )
    given = {level_key(code): tidy(label) for code, label in settings.level_labels.get(raw.name, {}).items()}
    given = {code: label for code, label in given.items() if label and label != book.value_labels.get(code)}
    if given:
        labels = book.value_labels | given
        _check_no_label_is_a_code(raw.name, given, labels)
        overruled = {level_key(book.value_labels[code]): given[code] for code in given if code in book.value_labels}
        book = replace(book, value_labels=labels, overruled_labels=overruled, has_levels=_has_levels(raw, settings))
    return replace(raw, codebook=book)


def _has_levels(raw: RawColumn, settings: ReadSettings) -> bool:
    """Whether one label is enough to show that the column is no scale with words at its ends."""
    if raw.name in settings.levels or settings.kinds.get(raw.name) in ("nominal", "ordinal"):
        return True
    keys = set(keys_of(raw.as_text().texts or []))
    return len(keys) <= 2 or not any(map(is_quantity, keys))


def _check_no_label_is_a_code(name: str, given: dict[str, str], labels: dict[str, str]) -> None:
    """A new patient's value may be a code or a label, so no text may be one level's code and another's label."""
    for code, label in given.items():
        if level_key(labels.get(level_key(label), label)) != level_key(label):
            raise DataError(
                f"In {quote(name)}, {quote(label)} is the label of the code {quote(code)} and a code itself, so a new "
                f"patient's {quote(label)} could mean either. Add a word to the label, as in 'Grade {label}'.",
                column=name,
                setting="level_labels",
            )


def kinds_without_roles(
    rows: Sequence[DictionaryRow], columns: Mapping[str, TypedColumn], roles: Mapping[str, str], settings: ReadSettings
) -> list[Question]:
    """In a plan, a kind asks for its column. But whoever fills in a dictionary gives record numbers a kind too."""
    names = [row.name for row in rows if row.kind and roles.get(row.name) == "predictor"]
    doubtful = [
        name
        for name in names
        if name not in settings.include and (record_role(columns[name]) or may_be_identifier(columns[name], True))
    ]
    if not doubtful:
        return []
    evidence = (
        f"The dictionary gives a kind but no role to {listing(doubtful)}, which may hold identifiers, dates or notes."
    )
    answers = leave_out_or_keep(doubtful, "No: leave out", "Yes: keep")
    return [Question("kind-without-role", evidence, "Should the model predict from that?", answers, doubtful[0])]


def with_labels(findings: Sequence[Finding], schema: Schema) -> tuple[Finding, ...]:
    """The findings with each column's label before its name, which is kept as it leads to the cells."""
    if not findings:  # as for most single patients, whose prediction should be quick
        return ()
    columns = (*schema.variables, schema.outcome)
    levels = {level for column in columns for level in column.levels}  # a finding quotes levels and names alike
    renamed = [column for column in columns if column.label not in ("", column.name) and column.name not in levels]
    shown = {quote(column.name): f"{quote(column.label)} [{column.name}]" for column in renamed}
    if not shown:
        return tuple(findings)
    quoted_names = re.compile("|".join(map(re.escape, shown)))

    def labelled(part: Any) -> Any:
        if isinstance(part, Message):
            return type(part)(*map(labelled, part.parts))
        return quoted_names.sub(lambda found: shown[found[0]], part) if isinstance(part, str) else part

    return tuple(replace(finding, message=labelled(finding.message)) for finding in findings)


def possible_range(name: str, settings: ReadSettings) -> tuple[float | None, float | None]:
    """There is none once values beyond it have been called real."""
    if settings.out_of_range.get(name) == "real":
        return None, None
    return settings.minimum.get(name), settings.maximum.get(name)


def with_range(variable: Variable, settings: ReadSettings) -> Variable:
    """A new file's own dictionary may narrow a model's possible range, but not widen it."""
    if variable.name not in settings.minimum and variable.name not in settings.maximum:
        return variable
    low, high = possible_range(variable.name, settings)
    minimum = max((end for end in (low, variable.minimum) if end is not None), default=None)
    maximum = min((end for end in (high, variable.maximum) if end is not None), default=None)
    return variable.model_copy(update={"minimum": minimum, "maximum": maximum})


def within_range(column: TypedColumn, settings: ReadSettings, row_numbers: np.ndarray) -> TypedColumn:
    """Blank the values outside the declared range, and ask about them unless the settings say what they are."""
    name = column.name
    low, high = limits = possible_range(name, settings)
    if limits == (None, None) or column.problem:
        return column
    if column.form != "number":
        column.ask(
            f"Column {quote(name)} has a possible range, but holds {'dates' if column.form == 'date' else 'levels'}. "
            "Take the range out or, if these are measurements, make its kind numeric.",
            "kinds",
        )
        return column
    is_outside = (column.values < (-np.inf if low is None else low)) | (
        column.values > (np.inf if high is None else high)
    )
    column = replace(column, limits=limits)
    if not is_outside.any():
        return column
    span, rows = span_text(low, high, column.unit), row_list(row_numbers[is_outside])
    questions = list(column.questions)
    if name not in settings.out_of_range:
        questions.append(_question(column, is_outside, span, rows))
    notes = column.notes | {"outside-range": f"not {span} in {rows}"}
    return replace(column, values=np.where(is_outside, np.nan, column.values), notes=notes, questions=questions)


def _question(column: TypedColumn, is_outside: np.ndarray, span: str, rows: str) -> Question:
    values = join(map(spell_number, np.unique(column.values[is_outside]).tolist()), 6)
    evidence = (
        f"The possible range of {quote(column.name)} is {span}, but it has {count(is_outside.sum(), 'value')} outside "
        f"that: {values} ({rows})."
    )
    answers = [
        Answer.of("No, read them as missing", Remedy("data.out_of_range", "missing", column.name)),
        Answer.of("Yes, keep them and drop the range", Remedy("data.out_of_range", "real", column.name)),
    ]
    if is_outside.sum() > (len(column.values) - column.n_missing) / 2:  # the range, or its unit, is then at fault
        answers.reverse()
    return Question("outside-range", evidence, "Are they real?", tuple(answers), column.name)
