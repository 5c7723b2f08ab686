"""A REDCap data dictionary, which says what the codes of a raw export mean."""

import re
from dataclasses import replace

from riskglass.data.io.cells import Cells, Codebook, Purpose
from riskglass.data.parsing.levels import level_key, tidy
from riskglass.data.parsing.units import is_unit, split_unit
from riskglass.data.wording import count
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Advice, Message, Remedy

# The columns are fixed in order, and named differently by the web export and the API.
_NAME, _FORM, _TYPE, _LABEL, _CHOICES, _NOTE, _VALIDATION, _IDENTIFIER = 0, 1, 3, 4, 5, 6, 7, 10
_NO_YES = {"0": "No", "1": "Yes"}


def with_dictionary(cells: Cells, dictionary: Cells) -> Cells:
    codebooks = _codebooks(dictionary)
    columns = [replace(column, codebook=codebooks.get(column.name, column.codebook)) for column in cells.columns]
    known = sum(name in codebooks for name in cells.names)
    if not known:
        raise DataError(
            "The REDCap dictionary names none of the table's columns."
            + Advice("Export the data raw, not with labels, or correct ", Remedy("data.dictionary"), "."),
            setting="dictionary",
        )
    message = f"The REDCap dictionary describes {known:,} of the {count(len(columns), 'column')}."
    return replace(cells, columns=columns).noting(Finding("dictionary", "note", message))


def _codebooks(dictionary: Cells) -> dict[str, Codebook]:
    if len(dictionary.columns) <= _IDENTIFIER or "field" not in dictionary.names[_NAME].lower():
        raise DataError(
            Message("The file given as ", Remedy("data.dictionary"), " is no REDCap data dictionary."),
            setting="dictionary",
        )
    columns = [column.as_text() for column in dictionary.columns]
    fields = list(zip(*([[*(c.texts or ()), ""][position] for position in c.values] for c in columns), strict=True))
    codebooks = {f"{field[_FORM]}_complete": Codebook(purpose="bookkeeping") for field in fields}
    for place, field in enumerate(fields):
        label = tidy(re.sub(r"<[^<>]*>", " ", field[_LABEL]))
        choices = {
            code.strip(): text.strip() for code, _, text in (c.partition(",") for c in field[_CHOICES].split("|"))
        }
        purpose = "patient" if place == 0 else _purpose(field)
        if field[_TYPE] == "checkbox":
            for code, choice in choices.items():
                name = f"{field[_NAME]}___{re.sub(r'[-.]', '_', code.lower())}"
                codebooks[name] = Codebook(f"{label}: {choice}", value_labels=_NO_YES, purpose=purpose)
            continue
        listed = {level_key(code): text for code, text in choices.items() if text}
        labels = {"radio": listed, "dropdown": listed, "yesno": _NO_YES, "truefalse": {"0": "False", "1": "True"}}
        unit = field[_NOTE] if is_unit(field[_NOTE]) else split_unit(label)[1]
        codebooks[field[_NAME]] = Codebook(label, unit, purpose=purpose, value_labels=labels.get(field[_TYPE], {}))
    return codebooks


def _purpose(field: tuple[str, ...]) -> Purpose | None:
    if field[_IDENTIFIER].lower() == "y" or field[_VALIDATION] in ("email", "phone", "zipcode"):
        return "identifier"
    return "free text" if field[_TYPE] in ("notes", "file") else None
