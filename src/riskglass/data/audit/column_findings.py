"""The findings that report what was done to columns: one finding for each kind of decision, naming its columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from riskglass.data.audit.predictors import MOST_NAMED
from riskglass.data.holders import Holders
from riskglass.data.parsing.columns import NotedCells, TypedColumn
from riskglass.data.schema import FEWEST_PATIENTS, POOLED
from riskglass.data.wording import EXCLUDE, count, join, quote, row_list
from riskglass.findings import Finding
from riskglass.messages import Advice, Message, Remedy

MOST_QUOTED = 8  # texts of one column

_WARNINGS = {"impossible-value", "possible-zero", "stray-level"}
_WARNINGS |= {"outcome-copy"}
_INCLUDE = Advice("To use one, give ", Remedy("data.include", [...]), ".")
# By role: the finding's code, what it says before the columns' names, and what it says after them.
_LEFT_OUT = {
    "identifier": ("identifier-column", "Left out as identifiers or row numbers:", _INCLUDE),
    "date": ("date-column", "Left out as dates:", _INCLUDE),
    "free text": ("free-text-column", "Left out as free text:", ""),
    "bookkeeping": ("bookkeeping-column", "Left out as the database's own bookkeeping:", _INCLUDE),
    "description": ("description-column", "Kept to describe the cohort, and not as predictors:", _INCLUDE),
    "unnamed": ("unnamed-column", "Left out for having no name:", _INCLUDE),
    "empty": ("empty-column", "Left out as empty:", ""),
    "constant": ("constant-column", "Left out for having one value only:", ""),
    "rare": (
        "rare-column",
        f"Left out because fewer than {FEWEST_PATIENTS} patients have a value, or hold each level:",
        "",
    ),
    "outcome copy": ("outcome-copy", "Left out as leakage, being the outcome in another form:", _INCLUDE),
}
# By code: what a finding about cells says before the columns' names.
_OPENINGS = {
    "missing-word": "Read as missing:",
    "missing-code": "Read as codes for missing:",
    "impossible-value": "Read as missing, since no patient can have them:",
    "outside-range": "Read as missing, being outside the possible range:",
    "possible-zero": "Read as missing, though it may mean 0:",
    "stray-level": "A few cells match none of their column's usual levels, and count as rare levels:",
    "detection-limit": "A value below a detection limit is read as half the limit, and one above a limit as just "
    "over it:",
    "unit-in-cells": "The unit was taken off the numbers in",
    "duration": "Durations are read as numbers in their first unit:",
    "time-of-day": "Times of day are read as hours after midnight:",
    "converted": "Converted as the settings ask:",
    "rescaled": "Multiplied as the settings ask:",
    "number-marks": "Numbers were read with these marks:",
    "spellings": "Spellings that differ in case, spaces or wording were joined:",
    "recoded": "Recoded as the settings ask:",
    "graded": "Taken as ordered:",
    "rare-levels": f"Levels that fewer than {FEWEST_PATIENTS} patients hold are pooled as {POOLED!r}:",
}


def _advice(code: str, column: str) -> str:
    """What a finding about cells ends with. Its remedy is for the first column that it names."""
    keep = Advice("To keep a value, give ", Remedy("data.not_missing", [...], column), ".")
    recode = Remedy("data.recode", {...: ...}, column)
    respell = Advice("If it is a slip, correct the cell or give ", recode, ".")
    return {
        "missing-word": keep,
        "missing-code": keep,
        "impossible-value": " Correct any slip." + keep,
        "possible-zero": Advice("If it does, give ", Remedy("data.recode", {"none": "0"}, column), "."),
        "stray-level": respell,
        "detection-limit": Advice("For other values, give ", recode, "."),
        "number-marks": Advice("To change that, give ", Remedy("data.decimal"), "."),
        "graded": Advice("For another order, give ", Remedy("data.levels", [...], column), "."),
    }.get(code, "")


def _finding(code: str, opening: str, columns: Sequence[str], ending: str) -> Finding:
    message = Message(f"{opening} {join(columns, MOST_NAMED)}.", ending)
    return Finding(code, "warning" if code in _WARNINGS else "note", message)


def cell_findings(columns: Sequence[TypedColumn], holders: Holders | None = None) -> list[Finding]:
    """A cell's text is quoted only if `holders` shows that enough patients have it. Otherwise its row is named."""
    return [
        _finding(code, opening, [_note(column, code, holders) for column in noted], _advice(code, noted[0].name))
        for code, opening in _OPENINGS.items()
        if (noted := [column for column in columns if code in column.notes])
    ]


def _note(column: TypedColumn, code: str, holders: Holders | None) -> str:
    note = column.notes[code]
    if isinstance(note, str):
        return f"{quote(column.name)} ({note})"
    quoted: list[NotedCells] = []
    unquoted: list[NotedCells] = []
    for cells in note:
        is_common = holders is not None and holders.are_enough(column.row_numbers[cells.positions])
        (quoted if cells.is_usual_code or is_common else unquoted).append(cells)
    parts = []
    if quoted:
        n_cells = sum(len(cells.positions) for cells in quoted)
        parts.append(f"{join((cells.wording for cells in quoted), MOST_QUOTED)} in {count(n_cells, 'cell')}")
    if unquoted:
        parts.append(row_list(column.row_numbers[np.sort(np.concatenate([cells.positions for cells in unquoted]))]))
    return f"{quote(column.name)} ({'; '.join(parts)})"


def role_findings(roles: Mapping[str, str], evidence: Mapping[str, str]) -> list[Finding]:
    """`evidence` says, for some columns, what links them to the outcome."""

    def named(role: str, only_with_evidence: bool = False) -> list[str]:
        names = [name for name in roles if roles[name] == role and (name in evidence or not only_with_evidence)]
        return [quote(name) + (f" ({evidence[name]})" if name in evidence else "") for name in names]

    findings = [
        _finding(code, opening, names, ending)
        for role, (code, opening, ending) in _LEFT_OUT.items()
        if (names := named(role))
    ]
    if suspects := named("predictor", only_with_evidence=True):
        message = (
            f"Very close to the outcome, and kept: {join(suspects, MOST_NAMED)}. If one is part of the outcome, or is "
            "not known when a prediction is made, " + EXCLUDE + "."
        )
        findings.append(Finding("near-outcome", "warning", message))
    return findings
