"""What REDCap adds to an export, told from the table itself: form statuses, missing data codes and events."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from riskglass.data.io.cells import MANY_TEXTS, Cells, RawColumn, spread
from riskglass.data.parsing.dates import is_date
from riskglass.data.parsing.levels import is_closed_list, level_key
from riskglass.data.parsing.missing import MISSING_WORDS
from riskglass.data.parsing.numbers import is_quantity
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import count, listing, match_name, name_key, quote
from riskglass.findings import Finding
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

# The codes for missing data that REDCap offers a project. Its OTH is as often a real choice, "other".
_CODES = frozenset(
    [
        "NI",
        "INV",
        "UNK",
        "NASK",
        "ASKU",
        "NAV",
        "MSK",
        "NA",
        "NAVU",
        "NP",
        "QS",
        "QI",
        "TRC",
        "UNC",
        "DER",
        "PINF",
        "NINF",
    ]
)
_CODES_OF_NO_OTHER_MEANING = frozenset({"NASK", "ASKU", "NAVU", "UNK"})
_STATUSES = frozenset({"0", "1", "2", "incomplete", "unverified", "complete"})
_STATUS_NAME = re.compile(r".+_complete|Complete\?(\.\d+)?")  # in a raw export, and in one with labels
_BOX = re.compile(r"(?P<field>.*?[^_])___(?P<code>\w+)")
_TICKS = frozenset({"1", "checked"})


class EventColumns(NamedTuple):
    """The names of the columns that say which part of a record a row is, for those that the table has."""

    event: str | None
    form: str | None
    instance: str | None

    @property
    def leading(self) -> str | None:
        return next(filter(None, self), None)


def event_columns(names: Sequence[str]) -> EventColumns:
    """They follow the record's identifier, in a raw export and in one with labels."""
    keys = {name_key(name): name for name in names}
    labelled = {name_key(name): name for name in names[1:4]}
    wanted = ("event name", "repeat instrument", "repeat instance")
    return EventColumns(*(keys.get(f"redcap {key}") or labelled.get(key) for key in wanted))


def as_redcap_export(cells: Cells, settings: ReadSettings) -> Cells:
    """The cells with REDCap's own columns and codes marked as such. Any other table stays as it is."""
    statuses = [raw for raw in cells.columns if _is_status(raw)]
    boxes = _checkboxes(cells)
    if not _is_export(cells, statuses, boxes):
        settled = (*settings.exclude, *settings.include, *settings.set_aside, settings.outcome or "")
        varying = (raw for raw in statuses if len(raw.as_text().texts or ()) > 1)
        in_doubt = [raw.name for raw in varying if not any(match_name(name, [raw.name]) for name in settled)]
        return replace(cells, questions=(*cells.questions, *map(_status_question, in_doubt)))
    events = event_columns(cells.names)
    stamps = {raw.name.removesuffix("complete") + "timestamp" for raw in statuses}
    codes = _codes_in_use(cells, boxes)
    columns = []
    for place, raw in enumerate(cells.columns):
        if raw in statuses or raw.name in stamps or raw.name in events:
            raw = _described(raw, purpose="bookkeeping")
            if raw.name == "Complete?":  # every form's status has this name
                raw = replace(raw, name=f"Complete? {place + 1}")
        elif place == 0 and events.leading in cells.names[1:2]:
            raw = _described(raw, purpose="patient")
        elif own := {level_key(code) for code in codes.intersection(raw.texts or ())} - set(raw.codebook.value_labels):
            raw = _described(raw, missing=(*raw.codebook.missing, *sorted(own)))
        columns.append(raw)
    return _without_coded_ticks(replace(cells, columns=columns), boxes, codes)


def _described(raw: RawColumn, **facts: Any) -> RawColumn:
    return replace(raw, codebook=replace(raw.codebook, **facts))


def _is_status(raw: RawColumn) -> bool:
    """A field of yes and no, such as chemo_complete, has no 2. One that a dictionary describes is no status either."""
    if not _STATUS_NAME.fullmatch(raw.name) or raw.codebook.label:
        return False
    values = set(map(level_key, raw.as_text().texts or ())) - MISSING_WORDS
    return values <= _STATUSES and (raw.name.startswith("Complete?") or bool(values - {"0", "1"}))


def _status_question(name: str) -> Question:
    evidence = (
        f"{quote(name)} has the name and values of a form's status in REDCap: incomplete, unverified or complete. "
        "That may depend on the outcome, as when nobody fills in the form of a patient who has died."
    )
    answers = (
        Answer.of("Yes, leave it out", Remedy("data.exclude", [name])),
        Answer.of("No, it describes the patient", Remedy("data.include", [name])),
    )
    return Question("form-status", evidence, "Is it the status of a form?", answers, name)


def _checkboxes(cells: Cells) -> dict[str, dict[str, RawColumn]]:
    """Each checkbox field's columns, by their codes in capitals."""
    boxes: dict[str, dict[str, RawColumn]] = defaultdict(dict)
    for raw in cells.columns:
        if match := _BOX.fullmatch(raw.name):
            boxes[match["field"]][match["code"].upper()] = raw
    return boxes


def _is_export(cells: Cells, statuses: list[RawColumn], boxes: dict[str, dict[str, RawColumn]]) -> bool:
    names = cells.names
    return bool(
        boxes
        or name_key(names[0]) == "record id"
        or any(name.startswith("redcap_") for name in names)
        or len(statuses) > 1
        or any(raw.codebook.purpose == "bookkeeping" or raw.name == "Complete?" for raw in statuses)
        or any("NASK" in texts or "ASKU" in texts for texts in map(_few_texts, cells.columns))
    )


def _few_texts(raw: RawColumn) -> list[str]:
    return raw.texts if raw.texts and len(raw.texts) <= MANY_TEXTS else []


def _codes_in_use(cells: Cells, boxes: dict[str, dict[str, RawColumn]]) -> set[str]:
    """A code such as NI may be a real value, unless it stands among numbers, dates, yes and no, or the like."""
    codes = set(_CODES_OF_NO_OTHER_MEANING)
    for raw in cells.columns:
        if found := _CODES.intersection(raw.texts or ()) - {"NA"}:  # R writes NA for any blank
            others = spread([text for text in raw.texts or () if text not in _CODES])
            is_measured = all(is_quantity(text) or is_date(text) for text in others)
            if others and (is_measured or is_closed_list(list(map(level_key, others)))):
                codes |= found
    for field in boxes.values():
        others = [code for code in field if code not in _CODES]
        if "NASK" in field or "ASKU" in field or (others and all(map(str.isdigit, others))):
            codes |= _CODES.intersection(field)
    return codes


def _without_coded_ticks(cells: Cells, boxes: dict[str, dict[str, RawColumn]], codes: set[str]) -> Cells:
    """A checkbox field has a column for each missing data code. Where that is ticked, the field's zeros are no "no"."""
    changed: dict[str, RawColumn] = {}
    n_rows: dict[str, int] = {}
    for name, field in boxes.items():
        # A dictionary labels every real choice, so it shows a project's own codes too.
        is_described = any(raw.codebook.label for raw in field.values())
        coded = [raw for code, raw in field.items() if (not raw.codebook.label if is_described else code in codes)]
        choices = [raw for raw in field.values() if raw not in coded]
        if not coded or not choices:
            continue
        is_missing = np.any([_is_ticked(raw) for raw in coded], axis=0)
        if any((is_missing & _is_ticked(raw)).any() for raw in choices):
            continue  # REDCap allows no choice beside a code, so these are choices too
        changed |= {raw.name: _described(raw, purpose="bookkeeping") for raw in coded}
        if is_missing.any():
            changed |= {raw.name: raw.blanked(is_missing) for raw in choices}
            n_rows[name] = int(is_missing.sum())
    cells = replace(cells, columns=[changed.get(raw.name, raw) for raw in cells.columns])
    if not n_rows:
        return cells
    message = (
        f"Read as missing where one of REDCap's missing data codes is ticked: the checkboxes of {listing(n_rows)}, in "
        f"{count(sum(n_rows.values()), 'answer')}."
    )
    return cells.noting(Finding("missing-checkbox", "note", message))


def _is_ticked(raw: RawColumn) -> np.ndarray:
    raw = raw.as_text()
    return np.array([*(level_key(text) in _TICKS for text in raw.texts or ()), False])[raw.values]
