"""Fellow eyes and repeat visits in a table with no patient column, where only the order of the rows can group them."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from riskglass.data.audit.patient_ids import FEWEST_REPEATS, WIDE_SCALE, Traits
from riskglass.data.audit.roles import comes_in_runs
from riskglass.data.parsing.columns import SAMPLE_ROWS, TypedColumn
from riskglass.data.parsing.levels import level_key
from riskglass.data.parsing.names import names_age, names_side_or_visit, words_of
from riskglass.data.wording import count, quote
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

INDEPENDENT = Answer.of("Every row is a different patient", Remedy("data.independent_rows", True))
_EYES = ({"od", "os"}, {"od", "oi"}, {"od", "og"}, {"od", "oe"})
_MOST_VISITS = 30
_IN_TURN = 0.8  # of rows go on to the next eye or visit, or start again
_BY_CHANCE_SDS = 4  # standard errors above chance, as every column is tried
_SORTED = 0.75  # of the steps between runs go one way, where the table is merely sorted
_NEXT_VALUES = 2  # places among a column's sorted values
_NEW_PERSON = 0.1  # of the steps between runs change a second trait too, if each run is a person
_OFTEN_SAME = 0.15  # of neighbouring rows agree, where a fair part of the patients have several rows


def by_runs(columns: Sequence[TypedColumn]) -> np.ndarray:
    """Codes for neighbouring rows that agree in every one of `columns`. A blank agrees with nothing."""
    is_new = np.any([np.diff(column.values) != 0 for column in columns], axis=0)
    return np.append(0, np.cumsum(is_new))


def by_cycle(column: TypedColumn) -> np.ndarray:
    """Codes for rows, with a new patient wherever the column has a value that the last patient had already."""
    codes, code = np.empty(len(column.values), np.intp), 0
    seen: set[float] = set()
    for row, value in enumerate(column.values.tolist()):
        if value in seen:
            code, seen = code + 1, set()
        codes[row] = code
        seen.add(value)
    return codes


def neighbours_question(traits: Traits, outcome: TypedColumn | None, has_identifier: bool) -> Question | None:
    """If a patient seems to have several rows. With `has_identifier`, a column's name is not enough to ask."""
    columns = [column for column in traits.compared if column is not outcome]
    cycle = next((column for column in columns if _goes_in_turn(column, traits)), None)
    runs = [column for column in columns if _is_personal_run(column, traits, cycle is not None)]
    signs, answers = [], []
    if runs:
        # An age is the surest: a coarser column would join strangers, and one with slips would part a patient.
        run = max(runs, key=lambda column: (names_age(column.name), np.mean(np.diff(column.values) == 0)))
        signs.append(f"neighbouring rows have the same {quote(run.name)} far more often than by chance")
        text = f"Neighbouring rows with the same {quote(run.name)} are one patient ({_n_patients(by_runs([run]))})"
        answers.append(Answer.of(text, Remedy("data.patient_runs", [run.name])))
    if cycle:
        signs.append(f"{quote(cycle.name)} takes its values in turn")
        text = f"A new patient starts wherever {quote(cycle.name)} starts again ({_n_patients(by_cycle(cycle))})"
        answer = Answer.of(text, Remedy("data.patient_cycle", cycle.name))
        is_coarser = not runs or by_cycle(cycle)[-1] < by_runs([run])[-1]  # as where age moves on between visits
        answers.insert(0 if is_coarser else 1, answer)
    elif runs or not has_identifier:
        signs += [f"{quote(column.name)} tells eyes or visits apart" for column in columns if _tells_apart(column)][:1]
    if not signs:
        return None
    evidence = (
        f"No column says whose row each is, but {', and '.join(signs)}. If a patient's rows are split at random, the "
        "results will be too good. It is best to add a column that identifies the patient."
    )
    return Question("possible-repeats", evidence, "Does a patient have several rows?", (*answers, INDEPENDENT))


def _n_patients(codes: np.ndarray) -> str:
    return count(int(codes[-1]) + 1, "patient")


def _is_eye(column: TypedColumn) -> bool:
    return len(column.levels) == 2 and set(map(level_key, column.levels)) in _EYES


def _tells_apart(column: TypedColumn) -> bool:
    """The side of a stroke or of a fracture is the patient's own, so a side alone is no sign."""
    is_named = names_side_or_visit(column.name) and {"side", "laterality"}.isdisjoint(words_of(column.name))
    return _is_eye(column) or (is_named and len(column.distinct) <= _MOST_VISITS)


def _goes_in_turn(column: TypedColumn, traits: Traits) -> bool:
    """As right, left, right, left or 1, 2, 3, 1, 2. Arms may be allotted in turn too, so something must bear it out."""
    if len(column.distinct) > _MOST_VISITS or column.n_missing or len(column.values) < 2 * FEWEST_REPEATS:
        return False
    places = column.distinct.searchsorted(column.values[:SAMPLE_ROWS])
    if len(column.distinct) == 2:
        places = np.where(places == places[0], 0, 1)
    goes_on = np.diff(places) == 1
    shares = np.bincount(places) / len(places)
    by_chance = (shares[:-1] * shares[1:]).sum()
    if goes_on.mean() < by_chance + _BY_CHANCE_SDS * np.sqrt(by_chance / len(goes_on)) / 2:
        return False
    if np.mean(goes_on[places[1:] > 0]) < _IN_TURN:
        return False
    later = np.flatnonzero(goes_on) + 1
    is_named = _is_eye(column) or names_side_or_visit(column.name)
    return is_named or any(_is_unsorted(other) for other in traits.steady(later, later - 1))


def _is_unsorted(column: TypedColumn) -> bool:
    """Whether the column changes often, and in both directions."""
    steps = np.diff(column.values[:SAMPLE_ROWS])
    n_up, n_down = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    return bool(n_up + n_down >= FEWEST_REPEATS and max(n_up, n_down) < _SORTED * (n_up + n_down))


def _is_personal_run(column: TypedColumn, traits: Traits, has_cycle: bool) -> bool:
    """A wide scale that keeps its value over a few rows, in a table that is not sorted by it."""
    steps = np.diff(column.values[:SAMPLE_ROWS])
    is_same = steps == 0
    if len(column.distinct) < WIDE_SCALE or is_same.mean() < _OFTEN_SAME or column.form == "date":
        return False
    # Where a part of the table is sorted, each run there starts close to where the last one ended.
    places = column.distinct.searchsorted(column.values[:SAMPLE_ROWS])
    jumps = pd.Series(np.abs(np.diff(places))).mask(is_same).ffill()
    if np.mean(is_same & (jumps > _NEXT_VALUES)) < _OFTEN_SAME:
        return False
    by_chance = ((np.unique(column.ordered, return_counts=True)[1] / len(column.ordered)) ** 2).sum()
    if is_same.mean() < _BY_CHANCE_SDS * by_chance or not (comes_in_runs(column) or has_cycle):
        return False
    if names_age(column.name) or has_cycle:
        return _is_unsorted(column) or column.form == "category"
    # Rows of one ward or batch come in runs too, but each of those holds both sexes and all ages.
    later = np.flatnonzero(is_same) + 1
    others = [other for other in traits.steady(later, later - 1) if other is not column and _is_unsorted(other)]
    changes = [np.mean(np.abs(np.diff(other.values[:SAMPLE_ROWS]))[~is_same] > 0) for other in others]
    n_scales = sum(len(other.distinct) >= WIDE_SCALE for other in others)
    return len(others) > n_scales and min(changes) >= _NEW_PERSON
