"""The form's checks as tables. `conform` itself is asked what it says of each variable, so the two cannot differ."""

import math
from typing import Any

from riskglass.data.conforming import conform
from riskglass.data.dates import CALENDAR_YEAR
from riskglass.data.gaps import keys_for
from riskglass.data.numbers import read_quantity
from riskglass.data.row_warnings import join_warnings
from riskglass.data.schema import Variable
from riskglass.errors import DataError
from riskglass.model.model import Model


def checks(model: Model, variable: Variable) -> dict[str, Any]:
    """The variable's range, its warnings, and the numbers that stood for something else in the model's data."""
    alone = model.schema.model_copy(update={"variables": (variable,)})
    ranged = variable.low is not None and variable.high is not None
    outside = conform({variable.name: -2 * abs(variable.low or 0.0) - 1}, alone).warnings[0] if ranged else ()
    # A typed number is in the unit that the form states, whichever units the training file had.
    settings = model.settings.model_copy(update={"units": {}})

    def meaning(code: str) -> float | None:
        try:
            value = conform({variable.name: code}, alone, settings).matrix.item()
        except DataError:
            return None
        return None if math.isnan(value) else value

    texts = sorted({*keys_for(settings.missing, variable.name), *settings.recode.get(variable.name, ())})
    codes = [(text, read_quantity(text)) for text in texts if not variable.levels]
    return {
        "levels": variable.levels,
        "takesDate": variable.unit == CALENDAR_YEAR,
        "range": (variable.low, variable.high) if ranged else None,
        "ifMissing": "",
        "ifOutside": join_warnings(outside),
        "codes": [(own.value("."), meaning(text)) for text, own in codes if own and not (own.unit or own.limit)],
    }
