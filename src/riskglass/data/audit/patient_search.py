"""Looking for the column that says whose row each is, by its values and in any language."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from riskglass.data.audit.neighbours import INDEPENDENT
from riskglass.data.audit.patient_ids import FEWEST_REPEATS, WIDE_SCALE, Traits, combined, is_scale, repeats
from riskglass.data.audit.roles import comes_in_runs, holds_pressures, is_numbering
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.names import (
    has_two_meanings,
    names_category,
    names_id_of_something,
    names_identifier,
    names_patient,
    names_person,
    words_of,
)
from riskglass.data.wording import count, listing, quote
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

STEM = r"^(.+)[_./-][^_./ -]+$"  # a code without its last part
FILE_STEM = r"^(.+)[_./-][^_./ -]+\.[A-Za-z]+$"
CONFIRMED = Remedy("data.patient_confirmed", True)
_JUDGED_LEVELS = 50  # enough to see the shape of a column's codes
_FEWEST_STEMS = 5
_LEAST_RECORD_NUMBER, _LAST_YEAR = 1000, 2200
_MOST_VISITS = 12  # rows for each code; with more, and no age or sex to tell, it may be a hospital's
_NEARLY_ALL = 0.9  # of matched sets have exactly one case
_MOST_IN_A_SET = 11  # a case and ten controls
_FEWEST_SETS = 15  # in fewer pairs, one case each may be luck
_OFTEN_REPEATED = 0.2  # of codes have several rows; with fewer, one filled-in value may make all the repeats
_MOST_CENTRES = 200


@dataclass(frozen=True)
class Choice:
    """What to group the rows by. With a `question`, that is only its likeliest answer."""

    columns: tuple[TypedColumn, ...] = ()
    matched_sets: TypedColumn | None = None
    question: Question | None = None


def n_distinct(column: TypedColumn) -> int:
    return len(column.levels) or int(pd.Series(column.values).nunique())


def has_repeats(column: TypedColumn) -> bool:
    return n_distinct(column) < len(column.values) - column.n_missing


def is_called_patient(column: TypedColumn) -> bool:
    return names_patient(column.name) or column.codebook.purpose == "patient"


def is_long(column: TypedColumn) -> bool:
    """Whether the values have the digits of a record number, and are no years."""
    if column.form == "category":
        return all(re.search(r"\d{3}", level) for level in column.levels[:_JUDGED_LEVELS])
    return bool(column.is_whole and column.distinct[0] >= _LEAST_RECORD_NUMBER and column.distinct[-1] > _LAST_YEAR)


def stem_pattern(column: TypedColumn, traits: Traits) -> str | None:
    """For codes such as S01_1, S01_2 and S02_1: many stems, each followed by one of a few endings.

    Where one stem has two ages or sexes, it is a centre's or a family's, and the whole code is the patient's.
    """
    if column.form != "category" or has_repeats(column):
        return None
    for pattern in (FILE_STEM, STEM):
        fits = re.compile(pattern).match
        if all(map(fits, column.levels[:_JUDGED_LEVELS])) and all(matches := list(map(fits, column.levels))):
            codes, stems = pd.factorize(np.array([match[1] for match in matches if match], object))
            endings = {match.string[match.end(1) :] for match in matches if match}
            has_many_stems = max(len(endings), _FEWEST_STEMS) < len(stems) < len(matches)
            return (
                pattern if has_many_stems and not traits.conflicts(np.append(codes, np.nan)[column.positions]) else None
            )
    return None


class PatientSearch:
    """`columns` may hold codes, and `identifiers` names those that are known to."""

    def __init__(
        self, columns: Sequence[TypedColumn], identifiers: Collection[str], traits: Traits, outcome: TypedColumn | None
    ) -> None:
        self.columns, self.identifiers, self.traits, self.outcome = columns, identifiers, traits, outcome
        self.codes = [column for column in columns if self._may_hold_codes(column)]
        self.called = [column for column in self.codes if column.name in identifiers and is_called_patient(column)]

    @property
    def is_one_row_each(self) -> bool:
        """A column that is called the patient's, and never repeats, settles that no other code is a patient's."""
        return any(not column.n_missing for column in self.called) and not any(map(has_repeats, self.called))

    def choose(self) -> Choice:
        repeating = [] if self.is_one_row_each else list(filter(has_repeats, self.codes))
        agreeing = [column for column in repeating if self.traits.agree(column.values) is not False]
        # A measurement that is fixed for each patient can pass too, so whatever looks like a code comes first.
        agreeing.sort(
            key=lambda c: (c not in self.called, c.name not in self.identifiers, not is_long(c), n_distinct(c))
        )
        likely = None
        for column in agreeing:
            if column not in self.called and self._holds_matched_sets(column):
                continue
            witnesses = self.traits.witnesses(column)
            if self._is_beyond_doubt(column, witnesses):
                return Choice((column,))
            if likely is None and self._is_likely(column, witnesses):
                likely = Choice((column,), question=_patient_question(column, witnesses))
        known = [column for column in self.called or self.codes if column.name in self.identifiers]
        if cut := next((column for column in known if stem_pattern(column, self.traits)), None):
            return Choice((cut,))
        named = [column for column in repeating if column not in agreeing and self._is_named_code(column)]
        return likely or (self.checked(named[:1]) if named else Choice())

    def checked(self, columns: Sequence[TypedColumn], given_codes: np.ndarray | None = None) -> Choice:
        """These columns as the patient, with a question if one code has two ages or sexes.

        `given_codes` are the patients that the settings make of them, where those name the columns.
        """
        codes = columns[0].values if given_codes is None else given_codes
        if not (conflicts := self.traits.conflicts(codes)):
            return Choice(tuple(columns))
        names, last = [column.name for column in columns], columns[-1]
        same = Answer.of("They are one patient all the same", Remedy("data.patient", names), CONFIRMED)
        choice, answers = Choice(tuple(columns)), [same]
        if len(columns) == 1:
            choice, answers = Choice(matched_sets=last), [_sets_answer(last), same]
        if given_codes is None:
            answers += _no_patient_answers(last)
        if centre := self._centre(codes, columns):
            n_patients = count(int(np.nanmax(combined([centre.values, codes]))) + 1, "patient")
            text = f"The codes start again in each {quote(centre.name)} ({n_patients})"
            answers.insert(0, Answer.of(text, Remedy("data.patient", [centre.name, *names])))
            choice = Choice((centre, *columns))
        evidence = f"Rows with the same {listing(names)} differ in {listing(conflicts)}, as one patient's would not."
        question = Question("patient-conflict", evidence, "Whose rows are they?", tuple(answers), last.name)
        return Choice(choice.columns, choice.matched_sets, question)

    def matched_sets(self, patient: Sequence[TypedColumn]) -> Choice | None:
        """A code, other than the patient's, under which each case has its controls."""
        column = next((c for c in self.codes if c not in patient and self._holds_matched_sets(c)), None)
        if column is None:
            return None
        answers = [_sets_answer(column), Answer.of("The rows have nothing in common", *INDEPENDENT.remedies)]
        if not patient and not self.is_one_row_each:
            answers.insert(1, Answer.of("Each is one patient", Remedy("data.patient", [column.name]), CONFIRMED))
        evidence = f"Nearly every value of {quote(column.name)} has one row of one class, and the rest of the other."
        question = Question("possible-matched-sets", evidence, "Are these matched sets?", tuple(answers), column.name)
        return Choice(tuple(patient), column, question)

    def _may_hold_codes(self, column: TypedColumn) -> bool:
        if column.form == "date" or column in self.traits.named or column.n_missing > len(column.values) / 2:
            return False
        if names_person(column.name):  # many patients share a surname or a postcode
            return column.name in self.identifiers and set(words_of(column.name)) <= {"name", "full", "file", "image"}
        if column.name in self.identifiers:
            return column.codebook.purpose in (None, "patient")
        if column.problem or (column.form == "number" and not column.is_whole):
            return False
        return len(column.distinct) >= WIDE_SCALE and not column.codes and not holds_pressures(column)

    def _is_named_code(self, column: TypedColumn) -> bool:
        """Named as a patient's or a record's code, and not as that of something else."""
        if column in self.called:
            return True
        name = column.name
        is_other = has_two_meanings(name) or names_id_of_something(name) or names_category(name) or names_person(name)
        return names_identifier(name) and not is_other

    def _looks_like_code(self, column: TypedColumn) -> bool:
        if column.name in self.identifiers or column is self.columns[0] or is_long(column):
            return True
        if column.form == "category":
            return all(re.search(r"\d", level) for level in column.levels[:_JUDGED_LEVELS])
        return is_numbering(column)

    def _is_beyond_doubt(self, column: TypedColumn, witnesses: Sequence[TypedColumn]) -> bool:
        if column in self.called:
            return True
        if self._is_named_code(column) or (column.name in self.identifiers and names_identifier(column.name)):
            return bool(witnesses)
        if not self._looks_like_code(column) or not _show_a_person(witnesses):
            return False
        has_few_rows = len(column.values) <= _MOST_VISITS * n_distinct(column)
        return has_few_rows or any(trait in witnesses for trait in self.traits.named)

    def _is_likely(self, column: TypedColumn, witnesses: Sequence[TypedColumn]) -> bool:
        if self._is_named_code(column):
            return True
        if names_category(column.name):
            return False
        if not self._looks_like_code(column):
            return _show_a_person(witnesses) and len(repeats(column.values)[0]) >= n_distinct(column)
        if np.mean(np.unique(column.ordered, return_counts=True)[1] > 1) < _OFTEN_REPEATED:
            return False
        is_label = column.form == "category" or is_long(column)
        if witnesses:
            return is_label or is_numbering(column)
        # A table that is sorted by a measurement has runs too, but that is seldom its first column.
        is_key = is_label or (column is self.columns[0] and is_numbering(column))
        return is_key and comes_in_runs(column) and len(column.values) <= _MOST_VISITS * n_distinct(column)

    def _holds_matched_sets(self, column: TypedColumn) -> bool:
        outcome, n_sets = self.outcome, len(column.distinct)
        if outcome is None or len(outcome.distinct) != 2 or n_sets < _FEWEST_SETS:
            return False
        if not 2 * _NEARLY_ALL * n_sets <= len(column.values) <= _MOST_IN_A_SET * n_distinct(column):
            return False
        for case in outcome.distinct:
            cases = column.values[outcome.values == case]
            if _NEARLY_ALL * len(cases) <= n_distinct(column) <= len(cases) / _NEARLY_ALL:
                sets = pd.Series(outcome.values == case).groupby(column.values).agg(["sum", "size"])
                if ((sets["sum"] == 1) & (sets["size"] > 1)).mean() >= _NEARLY_ALL:
                    return True
        return False

    def _centre(self, codes: np.ndarray, columns: Sequence[TypedColumn]) -> TypedColumn | None:
        """A column within each of whose values the codes are those of patients, or never repeat."""
        fitting = []
        for other in self.traits.compared:
            is_trait = other in self.traits.named or other in columns or other is self.outcome
            if is_trait or other.n_missing or len(other.distinct) > min(_MOST_CENTRES, len(codes) / FEWEST_REPEATS):
                continue
            pairs = combined([other.values, codes])
            is_unique = len(repeats(pairs)[0]) < FEWEST_REPEATS
            if self.traits.agree(pairs) or is_unique:
                fitting.append((is_unique, not names_category(other.name), len(other.distinct), other))
        return min(fitting, key=lambda each: each[:-1])[-1] if fitting else None


def _show_a_person(witnesses: Sequence[TypedColumn]) -> bool:
    """In any language, an age is a wide scale, and a person has more than that one trait."""
    return len(witnesses) > 1 and any(map(is_scale, witnesses))


def _no_patient_answers(column: TypedColumn) -> tuple[Answer, Answer]:
    keep, leave_out = Remedy("data.include", [column.name]), Remedy("data.exclude", [column.name])
    return (
        Answer.of(f"{INDEPENDENT.text}, and {quote(column.name)} is a predictor", *INDEPENDENT.remedies, keep),
        Answer.of(f"{INDEPENDENT.text}, and {quote(column.name)} is left out", *INDEPENDENT.remedies, leave_out),
    )


def _sets_answer(column: TypedColumn) -> Answer:
    text = "They are different patients who belong together, as in a matched set or a family"
    return Answer.of(text, Remedy("data.matched_sets", column.name))


def _patient_question(column: TypedColumn, witnesses: Sequence[TypedColumn]) -> Question:
    name = quote(column.name)
    evidence = f"{name} has {count(n_distinct(column), 'value')} in {count(len(column.values), 'row')}"
    if witnesses:
        evidence += f", and rows with one value are alike in {listing((other.name for other in witnesses), 4)}"
    answers = (
        Answer.of("Yes, it identifies the patient", Remedy("data.patient", [column.name]), CONFIRMED),
        _sets_answer(column),
        *_no_patient_answers(column),
    )
    return Question("possible-patient", evidence + ".", "Are rows with one value one patient's?", answers, column.name)
