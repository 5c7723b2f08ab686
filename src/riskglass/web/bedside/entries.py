"""One patient's values as a form holds them, and what the model reads in them."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from riskglass.charts.text import brief, printable
from riskglass.data.conforming import Conformed, conform
from riskglass.data.numbers import read_quantity
from riskglass.data.schema import Schema, Variable
from riskglass.data.settings import ReadSettings
from riskglass.data.units import split_unit
from riskglass.data.wording import quote
from riskglass.errors import DataError
from riskglass.model.explanation import shown_value
from riskglass.model.model import Model
from riskglass.report.fields import NOT_RECORDED, OUTSIDE, Field, form_fields

LONGEST_VALUE = 100  # characters


class Control(NamedTuple):
    """One variable's input. `remark` says how its value was read, or why the model doubts it."""

    key: str
    field: Field
    text: str
    error: str = ""
    remark: str = ""

    @property
    def options(self) -> list[tuple[str, str]]:
        return [("", NOT_RECORDED), *((str(code), choice) for code, choice in enumerate(self.field.choices))]


@dataclass(frozen=True)
class Entry:
    """`texts` has a number as it was typed, or a level's position, for each variable. Empty is not recorded.

    Inputs are keyed by position too, as a name may hold anything.
    """

    model: Model
    texts: list[str]
    errors: dict[int, str] = field(default_factory=dict)
    patient: Conformed | None = None

    @classmethod
    def blank(cls, model: Model) -> Self:
        return cls(model, [""] * len(model.schema.variables))

    @classmethod
    def of_row(cls, model: Model, patient: Conformed) -> Self:
        return cls(model, list(map(_text_of, patient.matrix[0].tolist())), patient=model.conform(patient))

    @classmethod
    def of_values(cls, model: Model, values: Mapping[str, str]) -> Self:
        """The inverse of `values`."""
        pairs = [(variable.levels, values[variable.name]) for variable in model.schema.variables]
        return cls.read(model, [str(levels.index(text)) if levels and text else text for levels, text in pairs])

    @classmethod
    def read(cls, model: Model, texts: list[str], errors: Mapping[int, str] | None = None) -> Self:
        """With a message for every value that cannot be read, and a `patient` only if there is none."""
        variables, found = model.schema.variables, dict(errors or {})
        texts = ["" if text.strip().casefold() == NOT_RECORDED else text.strip() for text in texts]
        found |= {place: fault for place, text in enumerate(texts) if (fault := _fault(variables[place], text))}
        while True:  # a refusal hides the other values' reading, so read again without those that it names
            usable = ["" if place in found else text for place, text in enumerate(texts)]
            try:
                patient = _conformed(model, usable)
                break
            except DataError as error:
                named = {place: error.by_column.get(variable.name) for place, variable in enumerate(variables)}
                if not (new := {place: text for place, text in named.items() if text and place not in found}):
                    raise
                found |= new
        for place in np.flatnonzero(np.isnan(patient.matrix[0])).tolist():
            if usable[place]:
                found[place] = f"{quote(usable[place])} would count as not recorded. If that is right, leave it blank."
        is_scored = not found and not np.isnan(patient.matrix).all()
        return cls(model, list(map(printable, texts)), found, model.conform(patient) if is_scored else None)

    def with_text(self, place: int, text: str) -> Self:
        return self.read(self.model, [*self.texts[:place], text, *self.texts[place + 1 :]])

    @property
    def values(self) -> dict[str, str]:
        return _by_name(self.model.schema, self.texts)

    @property
    def hidden(self) -> list[tuple[str, str]]:
        return [(key_of(place), text) for place, text in enumerate(self.texts) if text]

    @property
    def warnings(self) -> list[str]:
        """About the values. That the model is of simulated data is said among its caveats."""
        return [each.text for each in self.patient.warnings[0] if each.code != "simulated"] if self.patient else []

    @property
    def controls(self) -> list[Control]:
        return [
            Control(key_of(place), asked, self.texts[place], self.errors.get(place, ""), self._remark(place))
            for place, asked in enumerate(form_fields(self.model.schema))
        ]

    def _remark(self, place: int) -> str:
        variable, text = self.model.schema.variables[place], self.texts[place]
        if self.patient is None or variable.levels or math.isnan(value := self.patient.matrix[0, place]):
            return ""
        is_outside = (
            variable.low is not None and variable.high is not None and not variable.low <= value <= variable.high
        )
        is_respelled = not _is_bare(text) or "," in text
        return f"Read as {brief(shown_value(variable, value))}. " * is_respelled + OUTSIDE * is_outside


def key_of(place: int) -> str:
    return f"v{place}"


def posted_texts(model: Model, data: Mapping[str, str]) -> list[str]:
    return [data.get(key_of(place), "") for place in range(len(model.schema.variables))]


def without_images(schema: Schema) -> Schema:
    """The schema with each image score as a plain number, so that no value is ever opened as a path."""
    if not any(variable.image for variable in schema.variables):
        return schema
    plain = tuple(variable.model_copy(update={"image": None}) for variable in schema.variables)
    return schema.model_copy(update={"variables": plain})


def unconverted(variables: Iterable[Variable]) -> dict[str, dict[str, float]]:
    """The `units` setting for numbers that are in each variable's own unit already, whichever its name states."""
    return {
        each.name: dict.fromkeys([each.unit, split_unit(each.name)[1], ""], 1.0)
        for each in variables
        if not each.levels
    }


def _text_of(value: float) -> str:
    """With every digit, so that it is read back as the same number."""
    return "" if math.isnan(value) else repr(value).removesuffix(".0")


def _fault(variable: Variable, text: str) -> str:
    if variable.levels:
        return "" if text in ("", *map(str, range(len(variable.levels)))) else "Choose one of the listed levels."
    if len(text) > LONGEST_VALUE or "\x00" in text:
        return f"Give a number, in at most {LONGEST_VALUE} characters."
    return ""


def _by_name(schema: Schema, texts: list[str]) -> dict[str, str]:
    return {
        variable.name: variable.levels[int(text)] if variable.levels and text else text
        for variable, text in zip(schema.variables, texts, strict=True)
    }


def _conformed(model: Model, texts: list[str]) -> Conformed:
    values = _by_name(model.schema, texts)
    return conform(values, without_images(model.schema), _as_asked(model, values))


def _as_asked(model: Model, values: Mapping[str, str]) -> ReadSettings:
    """A form asks for the model's own levels and units, so what converted the training file must not apply to them."""
    settings = model.settings
    exact = [each for each in model.schema.variables if each.levels or _is_bare(values[each.name])]
    recode = {each.name: {values[each.name]: values[each.name]} for each in exact if settings.recode}
    units = unconverted(exact) if settings.units else {}
    return settings.model_copy(update={"recode": settings.recode | recode, "units": settings.units | units})


def _is_bare(text: str) -> bool:
    quantity = read_quantity(text)
    return quantity is not None and not (quantity.unit or quantity.limit)
