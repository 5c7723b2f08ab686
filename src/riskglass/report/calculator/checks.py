"""The form's checks and warnings as data. Every limit and text comes from the library, so the two cannot differ."""

import math
import re
from dataclasses import replace
from typing import Any

import numpy as np

from riskglass.charts.text import printable
from riskglass.data.conform.new_patients import NO_VALUE, conform
from riskglass.data.conform.ranges import NO_LIMIT, ranges_of
from riskglass.data.conform.row_warnings import RowWarning, range_problems
from riskglass.data.parsing.dates import CALENDAR_YEAR
from riskglass.data.parsing.mark_missing import keys_for
from riskglass.data.parsing.numbers import read_quantity
from riskglass.data.schema import Variable
from riskglass.errors import DataError
from riskglass.model.blanks import (
    MOST_NAMED,
    OF_BLANKS,
    cannot_impute_warning,
    not_known_warning,
    not_measured_warning,
)
from riskglass.model.model import SIMULATED, Model


def variable_checks(model: Model) -> list[dict[str, Any]]:
    """For each variable: how its text is read, its limits, and the warnings that are about it alone, by code."""
    used = set(model.scorer.used_variables.tolist())
    return [
        {
            "name": variable.name,
            "title": printable(variable.title),
            "levels": list(map(printable, variable.levels)),
            "isUsed": column in used,
            "hasMissingEffect": variable.missing_effect,
            "takesDate": variable.unit == CALENDAR_YEAR,
            "codes": _codes(model, variable),
            "missingRanges": np.clip(variable.missing_ranges, -NO_LIMIT, NO_LIMIT).tolist(),
            "ranges": ranges_of(variable),
            "warnings": _own_warnings(variable),
        }
        for column, variable in enumerate(model.schema.variables)
    ]


def row_warnings(model: Model) -> dict[str, Any]:
    """The warnings about a whole row, and patterns of those that name several variables."""
    leading, last, best = map(_gap, ("leading", "last", "best"))
    return {
        "always": [SIMULATED] if model.provenance.simulated else [],
        "noValue": NO_VALUE,
        "notKnown": _pattern(not_known_warning([leading, last], best)),
        "notKnownOrNotMeasured": _pattern(not_known_warning([leading, _gap("last", missing_effect=True)], best)),
        "valueNeeded": _pattern(cannot_impute_warning([_gap("titles")])),
        "mostNamed": MOST_NAMED,
        "ofBlanks": OF_BLANKS,
    }


def _own_warnings(variable: Variable) -> dict[str, RowWarning]:
    warnings = [not_known_warning([variable], variable)]
    if variable.missing_effect:
        warnings.append(not_measured_warning(variable))
    if not variable.levels:
        warnings += [problem.warning(variable) for problem in range_problems(variable).values()]
    return {warning.code: replace(warning, text=printable(warning.text)) for warning in warnings}


def _gap(name: str, missing_effect: bool = False) -> Variable:
    """A variable that leaves a gap in a sentence, for the script to put titles in."""
    return Variable(name=f"{{{name}}}", kind="numeric", missing_effect=missing_effect)


def _pattern(warning: RowWarning) -> dict[str, Any]:
    """`parts` are the warning's own words and the names of its gaps, in turn."""
    return {"code": warning.code, "withholds": warning.withholds, "parts": re.split(r"\{(\w+)\}", warning.text)}


def _codes(model: Model, variable: Variable) -> list[tuple[float, float | None]]:
    """Each number that stood for something else in the model's data, with that number, or None if it is none."""
    if variable.levels:
        return []
    alone = model.schema.model_copy(update={"variables": (variable,)})
    # A typed number is in the unit that the form states, whichever units the training file had.
    settings = model.settings.model_copy(update={"units": {}})

    def meaning(code: str) -> float | None:
        try:
            value = conform({variable.name: code}, alone, settings).matrix.item()
        except DataError:
            return None
        return None if math.isnan(value) else value

    declared = (*keys_for(settings.missing, variable.name), *settings.recode.get(variable.name, ()))
    codes = [(text, read_quantity(text)) for text in sorted({*declared, *variable.missing_codes})]
    return [(own.value("."), meaning(text)) for text, own in codes if own and not (own.unit or own.limit)]
