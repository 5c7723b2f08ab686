"""An outcome of two classes, or one class against all the others, and which is the event."""

import re

import numpy as np

from riskglass.data.outcomes.base import ReadOutcome, TrainingTable
from riskglass.data.outcomes.classes import ClassReader, check_class_sizes
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.levels import level_key, level_positions, no_yes_words
from riskglass.data.wording import count, listing, quote
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Hint, Message, Remedy
from riskglass.questions import Answer, Question

_WELL = re.compile(
    r"(healthy|normal)([ _-]?(controls?|volunteers?|subjects?))?|controls?|ctrl|ctl|hc|cn|nc|cognitively normal|benign"
    r"|alive|living|survived|survivor|censored|stable|unaffected|well|none|never|disease[ -]free|event[ -]free"
    r"|gesund|kontrolle|sano|sain|témoin|(no|non|not|without)[ _-].+"
)
_ILL = re.compile(
    r"cases?|patients?|diseased?|affected|abnormal|malignant|dead|died|death|deceased|event|sick|ill|impaired"
    r"|relapsed?|recurrence|progressed"
)


class BinaryReader(ClassReader):
    task = "binary"

    def read(self, column: TypedColumn, table: TrainingTable) -> ReadOutcome:
        warnings = check_class_sizes(column, table)
        given = table.settings.event
        position = _evident_event(column) if given is None else _given_event(column, given)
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
        message = (
            f"The event is {quote(column.name)} = {quote(event)} ({count(is_event.sum(), 'row')}), against "
            f"{listing(others)} ({count((~is_event).sum(), 'row')})."
        )
        return ReadOutcome(outcome, is_event.astype(np.intp), [Finding("outcome", "note", message), *warnings])


def _given_event(column: TypedColumn, event: str) -> int:
    position = level_positions(column.levels, column.codes).get(level_key(event))
    if position is None:
        message = (
            f"The outcome {quote(column.name)} has no value {quote(event)}. Choose one of {listing(column.levels)}"
        )
        raise DataError(Message(message, " as the event", Hint(Remedy("data.event")), "."), setting="event")
    return position


def _evident_event(column: TypedColumn) -> int:
    """The class that the labels, or failing them codes of 0 and 1, show to be the event."""
    for names in (column.levels, column.codes):
        if len(names) == 2:
            first, second = map(level_key, names)
            illness = [_illness(first, second), _illness(second, first)]
            if illness[0] != illness[1]:
                return illness.index(max(illness))
    name, values = quote(column.name), listing(column.levels)
    evidence = f"The outcome {name} has the values {values}, and nothing says which is the event."
    rarest_first = np.argsort(np.bincount(column.positions), kind="stable")
    answers = tuple(Answer.of(column.levels[code], Remedy("data.event", column.levels[code])) for code in rarest_first)
    text = "Which is the disease, or whatever the risk is of?"
    raise DataError.asking(Question("event", evidence, text, answers, column.name))


def _illness(key: str, other: str) -> int:
    """1 for a label that means the event, -1 for one that means its absence, and 0 for one that does not say."""
    if words := no_yes_words((key, other)):
        return 1 if words[key] else -1
    if (key, other) == ("-1", "1") or _WELL.fullmatch(key) or key in ("non" + other, "no", "negative", "absent"):
        return -1
    return 1 if _ILL.fullmatch(key) else 0
