"""An outcome of two classes, or one class against all the others, and which is the event."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from riskglass.data.outcomes.base import ReadOutcome, TrainingTable
from riskglass.data.outcomes.classes import ClassReader, check_class_sizes
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.levels import level_key, level_positions, no_yes_words
from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.data.wording import count, listing, quote
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Hint, Message, Remedy
from riskglass.questions import Answer, Question

_WELL = re.compile(
    r"(healthy|normal)([ _-]?(controls?|volunteers?|subjects?))?|controls?|ctrl|ctl|hc|cn|nc|cognitively normal|benign"
    r"|alive|living|survived|survivor|censored|stable|unaffected|well|none|never|disease[ -]free|event[ -]free"
    r"|gesund|kontrolle|sano|sain|témoin"
)
_ILL = re.compile(
    r"cases?|patients?|diseased?|affected|abnormal|malignant|dead|died|death|deceased|event|sick|ill|impaired"
    r"|relapsed?|recurrence|progressed|progression|recurrence[ -]events|disease|dementia|demented|cancer|stroke"
)
_NEGATED = re.compile(r"(?:(?:no|not|without)[ _-]|non[ _-]?)(.+)")


class BinaryReader(ClassReader):
    task = "binary"

    def read(self, column: TypedColumn, table: TrainingTable) -> ReadOutcome:
        given = table.settings.event
        position = _find_event(column) if given is None else given_class(column, given, "event")
        event = column.levels[position]
        others = tuple(column.levels[:position] + column.levels[position + 1 :])
        levels = (" or ".join(others), event)
        if len(others) > 1:
            aliases = (*column.aliases, *zip(column.codes, column.levels, strict=False))
            outcome = self.describe(column, levels=levels, members=(others, (event,)), aliases=aliases)
        else:
            codes = (column.codes[1 - position], column.codes[position]) if column.codes else ()
            outcome = self.describe(column, levels=levels, codes=codes)
        is_event = column.values == position
        # A rare class among those that the event is set against is no matter, unless it may be the event misspelt.
        if len(others) > 1 and _may_have_slip(column, event, table.patients):
            check_class_sizes(column, table)
        warnings = check_class_sizes(replace(column, values=is_event.astype(float), levels=list(levels)), table)
        message = (
            f"The event is {quote(column.name)} = {quote(event)} ({count(is_event.sum(), 'row')}), against "
            f"{listing(others)} ({count((~is_event).sum(), 'row')})."
        )
        return ReadOutcome(outcome, is_event.astype(np.intp), [Finding("outcome", "note", message), *warnings])


def _may_have_slip(column: TypedColumn, event: str, patients: np.ndarray) -> bool:
    sizes = column.patients_by_level(patients)
    rare = [level_key(level) for level, size in zip(column.levels, sizes, strict=True) if size < FEWEST_PATIENTS]
    return bool(column.n_strays or get_close_matches(level_key(event), rare))


def given_class(column: TypedColumn, event: str, key: str) -> int:
    """The position of a class that the setting `key` names."""
    position = level_positions(column.levels, column.codes).get(level_key(event))
    if position is None:
        message = (
            f"The outcome {quote(column.name)} has no value {quote(event)}. Choose one of {listing(column.levels)}"
        )
        raise DataError(
            Message(message, " as the event" if key == "event" else "", Hint(Remedy(f"data.{key}")), "."), setting=key
        )
    return position


def evident_event(names: Sequence[str]) -> int | None:
    """Which of two classes is the event, if their names say."""
    first, second = map(level_key, names)
    illness = [_illness(first, second), _illness(second, first)]
    return None if illness[0] == illness[1] else illness.index(max(illness))


def _find_event(column: TypedColumn) -> int:
    """The class that the labels, or failing them codes of 0 and 1, show to be the event."""
    for names in (column.levels, column.codes):
        if len(names) == 2 and (position := evident_event(names)) is not None:
            return position
    name, values = quote(column.name), listing(column.levels)
    evidence = f"The outcome {name} has the values {values}, and nothing says which is the event."
    rarest_first = np.argsort(np.bincount(column.positions), kind="stable")
    levels = [column.levels[code] for code in rarest_first]
    denied = {match[1] for level in levels if (match := _NEGATED.fullmatch(level_key(level)))}
    levels.sort(key=lambda level: level_key(level) not in denied)  # "responder" before "non-responder"
    answers = tuple(Answer.of(level, Remedy("data.event", level)) for level in levels)
    text = "Which is the disease, or whatever the risk is of?"
    raise DataError.asking(Question("event", evidence, text, answers, column.name))


def _illness(key: str, other: str) -> int:
    """1 for a label that means the event, -1 for one that means its absence, and 0 for one that does not say."""
    if words := no_yes_words((key, other)):
        return 1 if words[key] else -1
    if (key, other) == ("-1", "1") or _WELL.fullmatch(key) or key in ("no", "negative", "absent"):
        return -1
    if key in (f"no {other}", f"no_{other}", f"without {other}") and not _WELL.fullmatch(other):  # as no and yes
        return -1
    if negated := _NEGATED.fullmatch(key):  # "non-survivor" is the event, "non-case" is not, and "non-union" may be
        return -_illness(negated[1], "")
    return 1 if _ILL.fullmatch(key) else 0
