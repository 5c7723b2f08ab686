"""One question in place of several that ask the same of different columns."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

from riskglass.data.wording import count
from riskglass.questions import Answer, Question

# A table has one habit in these. Whether numbers are codes differs from column to column, so that is not among them.
_TABLE_WIDE = ("possible-missing-code", "zero-for-missing", "implausible-value", "missing-word-or-level")
_MOST_DESCRIBED = 20  # columns in one question


def joined(questions: Sequence[Question]) -> list[Question]:
    """Questions are alike if they have one code, and the same answers in the same order."""
    groups: dict[Hashable, list[Question]] = {}
    for place, question in enumerate(questions):
        key = (question.code, *(answer.text for answer in question.answers))
        groups.setdefault(key if question.code in _TABLE_WIDE else place, []).append(question)
    return [group[0] if len(group) == 1 else _as_one(group) for group in groups.values()]


def _as_one(group: list[Question]) -> Question:
    evidence = " ".join(question.evidence for question in group[:_MOST_DESCRIBED])
    if len(group) > _MOST_DESCRIBED:
        evidence += f" The same holds for {count(len(group) - _MOST_DESCRIBED, 'more column')}."
    answers = tuple(
        Answer(alike[0].text, tuple(remedy for answer in alike for remedy in answer.remedies))
        for alike in zip(*(question.answers for question in group), strict=True)
    )
    return replace(group[0], evidence=evidence, answers=answers, column=None)
