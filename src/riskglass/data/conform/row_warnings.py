"""What a model cannot vouch for in one new patient's values. A warning stays data until it is shown."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from riskglass.data.conform.ranges import ranges_of
from riskglass.data.parsing.levels import spell_number
from riskglass.data.schema import FEWEST_PATIENTS, Variable
from riskglass.data.wording import count, listing, quote, row_list, span_text
from riskglass.findings import Finding

# The codes of the findings that only sum up the rows' own warnings.
ROW_CODES = (
    "out-of-range",
    "extreme-value",
    "confirmed-extreme",
    "impossible-value",
    "infinite-value",
    "unclear-value",
    "unknown-unit",
    "unseen-level",
)
_LONGEST_SPELLED = 1e15  # beyond it, a whole number's digits are too many to read


@dataclass(frozen=True)
class RowWarning:
    """A warning about one row.

    Attributes
    ----------
    code : str
        Stable, such as "out-of-range".
    variable : str or None
        The name of the variable, or None for a warning about the whole row.
    text : str
        Whole sentences for a clinician, with no flag or plan key. They may quote the row's value.
    withholds : bool
        Whether the row gets no prediction.
    """

    code: str
    variable: str | None
    text: str
    withholds: bool = False


def join_warnings(warnings: Iterable[RowWarning]) -> str:
    """A row's warnings as one text, as in the `warnings` column of `Model.predict`."""
    return " ".join(warning.text for warning in warnings)


@dataclass(frozen=True)
class ValueProblem:
    """What is wrong with some of a variable's values, before it is worded for a row or for the whole table.

    `wording` follows the variable's name in a sentence. With a `level`, it has a pair of braces in the level's place.
    """

    code: str
    wording: str
    advice: str = ""
    withholds: bool = True
    level: str | None = None

    def warning(self, variable: Variable) -> RowWarning:
        fault = self.wording if self.level is None else self.wording.format(quote(self.level))
        text = f"The value of {variable.label or variable.name} {fault}. {self.advice}".strip()
        return RowWarning(self.code, variable.name, text, self.withholds)


def range_problems(variable: Variable) -> dict[str, ValueProblem]:
    """What is said of a number, by code. No text quotes the number, so a form can hold them all beforehand."""
    low, high = ranges_of(variable).expected
    span = f"{_spelled(low)} to {_spelled(high)} {variable.unit}".rstrip()
    far = f"is far outside the expected range ({span})"
    impossible = f"is impossible (the expected range is {span})"
    if variable.minimum is not None or variable.maximum is not None:
        impossible = f"is impossible (it must be {span_text(variable.minimum, variable.maximum, variable.unit)})"
    problems = (
        ValueProblem("out-of-range", f"is outside the expected range ({span})", withholds=False),
        ValueProblem("extreme-value", far, "Check the number and its unit. If it is real, confirm it."),
        ValueProblem(
            "confirmed-extreme", far, "It was confirmed as real, but the result may be unreliable.", withholds=False
        ),
        ValueProblem("impossible-value", impossible, "Correct it, or leave it blank."),
    )
    return {problem.code: problem for problem in problems}


def _spelled(number: float) -> str:
    return spell_number(number) if abs(number) < _LONGEST_SPELLED else f"{number:.2g}"


def check_range(values: np.ndarray, variable: Variable, is_confirmed: bool) -> list[tuple[ValueProblem, np.ndarray]]:
    """The gravest problem of each number, with the positions of the rows that it holds for."""
    ranges = ranges_of(variable)
    rows = np.flatnonzero(ranges.is_unexpected(values))
    if not len(rows):
        return []
    far = "confirmed-extreme" if is_confirmed else "extreme-value"
    odd = values[rows]
    codes = np.select([ranges.is_impossible(odd), ranges.is_far(odd)], ["impossible-value", far], "out-of-range")
    return [(problem, rows[codes == code]) for code, problem in range_problems(variable).items() if code in codes]


def sum_up(
    variable: str, problems: Iterable[tuple[ValueProblem, np.ndarray]], row_numbers: np.ndarray, patients: np.ndarray
) -> list[Finding]:
    """A finding for each kind of problem. It can be shared, so it names no level that few `patients` hold."""
    kinds = defaultdict(list)
    for problem, rows in problems:
        kinds[replace(problem, level=None)].append((problem.level, rows))
    findings = []
    for problem, parts in kinds.items():
        rows, fault = np.sort(np.concatenate([own for _, own in parts])), problem.wording
        if parts[0][0] is not None:
            common = [level for level, own in parts if len(np.unique(patients[own])) >= FEWEST_PATIENTS]
            fault = fault.format(f"a new level ({listing(common)})" if common else "a new level")
        if problem.code in ("out-of-range", "extreme-value") and len(rows) > max(1, len(row_numbers) / 2):
            fault += ". Check its unit: nothing was rescaled"
        where = f"{count(len(rows), 'row')} of {len(row_numbers):,} ({row_list(row_numbers[rows])})"
        findings.append(Finding(problem.code, "warning", f"In {where}, {quote(variable)} {fault}."))
    return findings
