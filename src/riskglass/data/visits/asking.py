"""The questions about a table of visits."""

from collections.abc import Sequence

import numpy as np

from riskglass.data.visits.joining import Join
from riskglass.data.visits.order import opening_place
from riskglass.data.visits.table import VisitTable
from riskglass.data.wording import count, listing, quote, row_list
from riskglass.messages import Advice, Message, Remedy
from riskglass.questions import Answer, Question

_MOST_PAIRS = 10  # that someone can choose among; the settings can name any other


def which_visits(table: VisitTable, outcome: str) -> Question:
    has_outcome = ~np.isnan(table.values(table.cells[outcome]))
    recorded_at = [name for name in table.in_order if has_outcome[table.at(name)].any()]
    is_everywhere = len(recorded_at) == len(table.visits)
    evidence = (
        f"Going by {quote(table.column)}, the {count(len(table.patients), 'row')} are the visits of "
        f"{count(table.n_patients, 'patient')}: {listing(table.in_order)}. The outcome {quote(outcome)} is filled in "
        f"at {'all of them' if is_everywhere else listing(recorded_at)}."
    )
    if forms := dict.fromkeys(visit.form for visit in table.visits.values() if visit.form):
        evidence += f" Each instance of a form that repeats ({listing(forms)}) counts as a visit."
    pairs = _sensible_pairs(table, has_outcome, recorded_at)
    answers = [_pair_answer(table, *pair) for pair in pairs]
    if pairs:
        answers[1:1] = _with_first_instances(table, answers[0], *pairs[0][:2])
    keep = Answer.of(
        "Use each row that has an outcome as it stands, with no value from another visit",
        Remedy("data.keep_visits", True),
    )
    if not (table.settings.predictor_visit or table.settings.outcome_visit):
        answers.insert(0 if is_everywhere else len(answers), keep)
    text = "Which visit gives the predictors, and which the outcome?"
    return Question("which-visits", evidence, text, tuple(answers), table.column)


def _sensible_pairs(table: VisitTable, has_outcome: np.ndarray, recorded_at: list[str]) -> list[tuple[str, str, int]]:
    """The predictors' visit, the outcome's, and how many patients have both. The likeliest comes first."""
    settings, order = table.settings, table.in_order
    starts = [table.find(settings.predictor_visit, "predictor_visit")] if settings.predictor_visit else order
    ends = [table.find(settings.outcome_visit, "outcome_visit")] if settings.outcome_visit else recorded_at
    attended = {name: table.patients_in(table.at(name)) for name in starts}
    known = {name: table.patients_in(table.at(name) & has_outcome) for name in ends}
    pairs = [
        (start, end, n_patients)
        for start in starts
        for end in ends
        if order.index(start) <= order.index(end) and (n_patients := int((attended[start] & known[end]).sum()))
    ]
    most = max((n_patients for _, _, n_patients in pairs), default=0)

    def unlikeliness(pair: tuple[str, str, int]) -> tuple[int, ...]:
        start, end, n_patients = pair
        # Baseline is preferred to screening, whose values it takes over.
        opening = opening_place(start)
        start_rank = order.index(start) if opening is None else -1 - opening
        return n_patients < most / 2, start == end, start_rank, -n_patients, -order.index(end)

    return sorted(pairs, key=unlikeliness)[:_MOST_PAIRS]


def _pair_answer(table: VisitTable, start: str, end: str, n_patients: int) -> Answer:
    return Answer.of(
        f"Predictors from {quote(start)} and the outcome from {quote(end)} ({count(n_patients, 'patient')})",
        Remedy("data.visit", table.column),
        Remedy("data.predictor_visit", start),
        Remedy("data.outcome_visit", end),
    )


def _with_first_instances(table: VisitTable, pair: Answer, start: str, end: str) -> list[Answer]:
    """Only the user knows whether a repeating form's first instance was filled in by the time of a visit."""
    events = {table.visits[name].event for name in (start, *table.before(start))}
    firsts = [
        name
        for name, visit in table.visits.items()
        if visit.form and visit.instance == "1" and visit.event in events and visit.form != table.visits[end].form
    ]
    if not firsts or start in firsts:
        return []
    text = f"{pair.text}, with the values of {listing(firsts)} as predictors too"
    return [Answer.of(text, *pair.remedies, Remedy("data.earlier_visits", firsts))]


def which_came_before(table: VisitTable, visit: str, doubtful: Sequence[str], columns: Sequence[str]) -> Question:
    evidence = (
        f"{listing(columns)} may be blank at {quote(visit)} and filled in at {listing(doubtful)}. The visits' names do "
        "not say which came first, and a value from a later visit would make the results too good."
    )
    likely = [name for name in doubtful if table.in_order.index(name) < table.in_order.index(visit)]
    choices = dict.fromkeys(map(tuple, (likely, [], doubtful, *([name] for name in doubtful[:_MOST_PAIRS]))))
    answers = tuple(
        Answer.of(listing(names) or "None of them", Remedy("data.earlier_visits", list(names))) for names in choices
    )
    return Question("visit-order", evidence, f"Which of those came before {quote(visit)}?", answers, table.column)


def which_of_two_rows(join: Join) -> Question:
    table = join.table
    used = table.at(join.predictor_visit, join.outcome_visit or "", *join.earlier_visits)
    rows = table.cells.row_numbers[used & (table.patients == join.is_ambiguous.argmax())]
    evidence = Message(
        f"A visit has two rows with different values for {count(int(join.is_ambiguous.sum()), 'patient')}. The first "
        f"such patient has {row_list(rows)}.",
        Advice("If those rows are different patients, correct ", Remedy("data.patient"), "."),
    )
    choices = {
        "first": "Use the first of the rows in the file",
        "last": "Use the last of the rows in the file",
        "exclude": "Leave those patients out",
    }
    answers = tuple(Answer.of(text, Remedy("data.repeated_visit", rule)) for rule, text in choices.items())
    return Question("repeated-visit", evidence, "Which row counts?", answers, table.column)
