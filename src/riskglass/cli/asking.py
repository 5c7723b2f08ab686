"""Putting the reader's questions to someone at a terminal."""

import sys
from pathlib import Path

import typer

from riskglass.cli.console import say
from riskglass.cli.remedies import TERMINAL
from riskglass.data.cohort import Cohort
from riskglass.data.reading import read_cohort
from riskglass.errors import DataError
from riskglass.messages import worded
from riskglass.questions import Answer, Question
from riskglass.study.planning.plan import Plan


def read_asking(file: Path, plan: Plan) -> tuple[Cohort, Plan]:
    """The cohort, and the plan with any answers in it. Without a terminal, the error lists the questions."""
    while True:
        try:
            return read_cohort(file, settings=plan.read_settings), plan
        except DataError as error:
            # Nobody should answer five questions, only to learn from the sixth that the file must be corrected.
            if not (sys.stdin.isatty() and sys.stderr.isatty() and all(each.answers for each in error.questions)):
                raise
            answers = [_ask(each, number, len(error.questions)) for number, each in enumerate(error.questions, start=1)]
            plan = plan.changed(data=plan.data.answered(answers))


def _ask(question: Question, number: int, n_questions: int) -> Answer:
    say(f"\nQuestion {number} of {n_questions}. {worded(question.evidence, TERMINAL)}")
    say(question.text, "bold")
    for place, answer in enumerate(question.answers, start=1):
        say(f"  {place}. {answer.text}{' (likeliest)' if answer is question.likeliest else ''}")
    while not 1 <= (chosen := typer.prompt("Your answer", default=1, err=True)) <= len(question.answers):
        say(f"Type a number from 1 to {len(question.answers)}.", "yellow")
    return question.answers[chosen - 1]
