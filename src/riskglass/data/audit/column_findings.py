"""The findings that report what was done to columns: one finding for each kind of decision, naming its columns."""

from collections.abc import Mapping, Sequence

import numpy as np

from riskglass.data.audit.predictors import MOST_NAMED
from riskglass.data.holders import Holders
from riskglass.data.parsing.columns import NotedCells, TypedColumn
from riskglass.data.schema import FEWEST_PATIENTS, POOLED
from riskglass.data.wording import EXCLUDE, count, join, quote, row_list, setting, toml
from riskglass.findings import Finding

MOST_QUOTED = 8  # texts of one column


def _for_column(key: str, value: str) -> str:
    """A setting in a template, for the first column that the finding names."""
    return setting(key + ".{column}", value)


_RESPELL = f"If it is a slip, correct the cell or give {_for_column('recode', '{{ ... }}')}."
_KEEP = f"To keep a value, give {_for_column('not_missing', '[...]')}."
_NOTES = {
    "missing-word": f"Read as missing: {{}}. {_KEEP}",
    "missing-code": f"Read as codes for missing: {{}}. {_KEEP}",
    "impossible-value": f"Read as missing, since no patient can have them: {{}}. Correct any slip. {_KEEP}",
    "possible-zero": "Read as missing, though it may mean 0: {}. If it does, give "
    + _for_column("recode", '{{ "none" = "0" }}')
    + ".",
    "stray-level": f"A few cells match none of their column's usual levels, and count as rare levels: {{}}. {_RESPELL}",
    "stray-grade": f"A few cells match none of their column's grades, and count as missing: {{}}. {_RESPELL}",
    "possible-code": "These may be codes for missing, but are used as they stand: {}. "
    f"If they are codes, give {_for_column('missing', '[...]')}.",
    "detection-limit": "A value below a detection limit is read as half the limit, and one above a limit as just "
    f"over it: {{}}. For other values, give {_for_column('recode', '{{ ... }}')}.",
    "unit-in-cells": "The unit was taken off the numbers in {}.",
    "duration": "Durations are read as numbers in their first unit: {}.",
    "time-of-day": "Times of day are read as hours after midnight: {}.",
    "converted": "Converted as the settings ask: {}.",
    "number-marks": f"Numbers were read with these marks: {{}}. To change that, give {setting('decimal', '...')}.",
    "spellings": "Spellings that differ in case, spaces or wording were joined: {}.",
    "recoded": "Recoded as the settings ask: {}.",
    "graded": f"Taken as ordered: {{}}. For another order, give {_for_column('levels', '[...]')}.",
    "rare-levels": f"Levels that fewer than {FEWEST_PATIENTS} patients hold are pooled as {POOLED!r}: {{}}.",
}
_WARNINGS = {"impossible-value", "possible-code", "possible-zero", "stray-level", "stray-grade"}
_WARNINGS |= {"outcome-copy", "follow-up-time"}
_INCLUDE = f" To use one, give {setting('include', '[...]')}."
_LEFT_OUT = {
    "identifier": ("identifier-column", "Left out as identifiers or row numbers: {}." + _INCLUDE),
    "date": ("date-column", "Left out as dates: {}." + _INCLUDE),
    "free text": ("free-text-column", "Left out as free text: {}."),
    "bookkeeping": ("bookkeeping-column", "Left out as the database's own bookkeeping: {}." + _INCLUDE),
    "description": ("description-column", "Kept to describe the cohort, and not as predictors: {}." + _INCLUDE),
    "unnamed": ("unnamed-column", "Left out for having no name: {}." + _INCLUDE),
    "empty": ("empty-column", "Left out as empty: {}."),
    "constant": ("constant-column", "Left out for having one value only: {}."),
    "rare": (
        "rare-column",
        f"Left out because fewer than {FEWEST_PATIENTS} patients have a value, or hold each level: {{}}.",
    ),
    "follow-up time": (
        "follow-up-time",
        "Left out as follow-up time, which is not known when a prediction is made: {}. "
        "The model ignores how long each patient was followed." + _INCLUDE,
    ),
    "outcome copy": ("outcome-copy", "Left out as leakage, being the outcome in another form: {}." + _INCLUDE),
}


def _finding(code: str, template: str, parts: Sequence[str], column: str = "") -> Finding:
    message = template.format(join(parts, MOST_NAMED), column=toml(column))
    return Finding(code, "warning" if code in _WARNINGS else "note", message)


def cell_findings(columns: Sequence[TypedColumn], holders: Holders | None = None) -> list[Finding]:
    """A cell's text is quoted only if `holders` shows that enough patients have it. Otherwise its row is named."""
    return [
        _finding(code, template, [_note(column, code, holders) for column in noted], noted[0].name)
        for code, template in _NOTES.items()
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

    findings = [_finding(code, text, parts) for role, (code, text) in _LEFT_OUT.items() if (parts := named(role))]
    if suspects := named("predictor", only_with_evidence=True):
        message = (
            f"Very close to the outcome, and kept: {join(suspects, MOST_NAMED)}. If one is part of the outcome, or is "
            f"not known when a prediction is made, {EXCLUDE}."
        )
        findings.append(Finding("near-outcome", "warning", message))
    return findings
