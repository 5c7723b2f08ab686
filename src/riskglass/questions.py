"""What the reader asks, where it would otherwise have to guess."""

from collections.abc import Sequence
from dataclasses import dataclass

from riskglass.messages import Advice, Message, Remedy


@dataclass(frozen=True)
class Answer:
    """What a user may say, in plain words, and the settings that say the same. Each has a complete value."""

    text: str
    remedies: tuple[Remedy, ...]

    @classmethod
    def of(cls, text: str, *remedies: Remedy) -> "Answer":
        return cls(text, remedies)


@dataclass(frozen=True)
class Question:
    """One decision that is neither declared nor beyond doubt.

    Attributes
    ----------
    code : str
        Stable, such as "possible-missing-code".
    evidence : str
        What was found, in whole sentences. It may quote cells, as only the holder of the table sees it.
    text : str
        The question itself. Empty where the evidence says what to do.
    answers : tuple of Answer
        The likeliest comes first. Any of them ends the question. With none, the file has to be corrected.
    column : str or None
    """

    code: str
    evidence: str
    text: str = ""
    answers: tuple[Answer, ...] = ()
    column: str | None = None

    @property
    def likeliest(self) -> Answer | None:
        return self.answers[0] if self.answers else None

    @property
    def message(self) -> Message:
        """With a line for each answer, and how to give it. A reader who can give none is told only the evidence."""
        if not self.answers:
            return Message(self.evidence, f" {self.text}" if self.text else "")
        asking = Message(self.text)
        for answer in self.answers:
            asking += f"\n  - {answer.text}{' (likeliest)' if answer is self.likeliest else ''}: give "
            for place, remedy in enumerate(answer.remedies):
                asking += Message(" and " if place else "", remedy)
        return Message(self.evidence, Advice(asking))


def all_in_one(questions: Sequence[Question]) -> Message:
    if len(questions) == 1:
        return questions[0].message
    numbered = (Message(f"\n\n{number}. ", question.message) for number, question in enumerate(questions, start=1))
    return Message(f"There are {len(questions)} questions about the table.", *numbered)
