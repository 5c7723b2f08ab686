"""Patients as JSON gives them, read as Python's `Model.predict` reads them."""

import re
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from riskglass.data.conforming import Confirmed, Conformed, PatientError, conform
from riskglass.data.wording import quote
from riskglass.model.model import Model
from riskglass.web.api.schemas import Problem
from riskglass.web.bedside.entries import without_images

LONGEST_TEXT = 1000
_NOT_TEXT = re.compile(r"[\x00\ud800-\udfff]")


class RefusedError(Exception):
    def __init__(self, problems: list[Problem]) -> None:
        self.problems = problems


def read_patients(model: Model, patients: Sequence[dict[str, Any]], confirmed: Confirmed = ()) -> Conformed:
    """A refusal names every variable at fault in the first patient that has one."""
    for place, patient in enumerate(patients):
        if odd := [name for name, value in patient.items() if not (_is_text(name) and _is_value(value))]:
            wanted = f"must be a finite number, text of at most {LONGEST_TEXT:,} characters, true, false or null"
            raise _refused({_shown(name): f"{quote(name)} {wanted}." for name in odd}, place)
    try:
        return conform(patients, without_images(model.schema), model.settings, confirmed)
    except PatientError as error:
        raise _refused(error.by_column or {None: str(error)}, error.position) from None


def _refused(messages: Mapping[Any, str], place: int) -> RefusedError:
    return RefusedError([Problem(message=text, variable=name, patient=place) for name, text in messages.items()])


def _is_value(value: Any) -> bool:
    if isinstance(value, int | float):
        return abs(value) <= sys.float_info.max
    return value is None or _is_text(value)


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and len(value) <= LONGEST_TEXT and not _NOT_TEXT.search(value)


def _shown(name: str) -> str:
    return _NOT_TEXT.sub("\ufffd", name[:LONGEST_TEXT])
