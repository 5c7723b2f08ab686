"""Keeping single cells' texts out of the settings that a plan or a model saves.

A text that too few patients hold is encrypted under a key that is a digest of the whole table. Whoever has the table
gets it back, so a run repeats exactly. Nobody else can read it or test a guess at it. A row and a column alone would
not do, as the value that such a cell is recoded to is that patient's too.

The cipher is AES-SIV (RFC 5297), which needs no nonce, so the same run gives the same plan.
"""

import base64
import hashlib
import json
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np
import pandas as pd

from riskglass.data.cohort import Cohort
from riskglass.data.holders import Holders
from riskglass.data.io.cells import Cells, RawColumn
from riskglass.data.io.frames import read_frame
from riskglass.data.parsing.infer_types import recoded
from riskglass.data.parsing.levels import is_closed_list, level_key
from riskglass.data.parsing.missing import is_usual_code
from riskglass.data.parsing.numbers import read_quantity
from riskglass.data.parsing.units import is_unit, unit_key
from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.data.settings import EVERY_COLUMN, SEALED, Entry, ReadSettings
from riskglass.data.wording import quote, row_list
from riskglass.errors import DataError
from riskglass.stats.splitting import n_distinct

_TAG_BYTES = 16  # what AES-SIV adds to a text
_BLOCK_BYTES = 66  # ciphers are padded to a multiple of this: a length tells little, and base64 needs no "="
_CONTEXT_DIGITS = 8


def sealed(settings: ReadSettings, cells: Cells, holders: Holders) -> ReadSettings:
    """The settings as they may be shared. `cells` are the table as it was loaded, with every row."""
    table_key = cache(partial(_table_key, cells))

    def seal(entry: Entry) -> Entry:
        if _is_everyones(entry):
            return entry
        raws = [raw for raw in cells.columns if entry.column in (EVERY_COLUMN, raw.name)]
        by_column = [cells.row_numbers[_holds(raw, entry, settings)] for raw in raws]
        if any(map(holders.are_enough, by_column)):
            return entry
        rows = sorted({row for numbers in by_column for row in numbers.tolist()})
        # A word that no row holds may be left from an earlier copy of the table. A number or a grade is a code.
        if not rows and (read_quantity(entry.text) or is_closed_list([level_key(entry.text)])):
            return entry
        return _sealed_entry(entry, rows, table_key())

    return settings.with_entries(seal)


def unsealed(settings: ReadSettings, cells: Cells) -> ReadSettings:
    """The settings with their texts back. On another table, an entry with rows is refused and any other lapses."""
    return settings.with_entries(partial(_unsealed_entry, table_key=cache(partial(_table_key, cells))))


def sealed_values(setting: str, column: str, values: Sequence[str], cohort: Cohort) -> tuple[str, ...]:
    """As `sealed`, for values of a column that a study's plan lists, such as the patients to hold out."""
    table_key = cache(partial(_cohort_key, cohort))
    marks = pd.Categorical(cohort.column(column))
    keys = np.array([*map(level_key, marks.categories), None])[marks.codes]
    shown = []
    for value in values:
        entry, held = Entry(setting, column, value), keys == level_key(value)
        if n_distinct(cohort.patients[held]) < FEWEST_PATIENTS:
            entry = _sealed_entry(entry, cohort.row_numbers[held].tolist(), table_key())
        shown.append(entry.text)
    return tuple(shown)


def unsealed_values(setting: str, column: str, values: Sequence[str], cohort: Cohort) -> tuple[str, ...]:
    table_key = cache(partial(_cohort_key, cohort))
    entries = (_unsealed_entry(Entry(setting, column, value), table_key) for value in values)
    return tuple(entry.text for entry in entries if entry)


def _sealed_entry(entry: Entry, rows: list[int], key: bytes) -> Entry:
    def token(text: str, place: str) -> str:
        return f"({place}sealed {_encrypt(key, [entry.column, entry.text, text])})"

    text = token(entry.text, f"{row_list(rows)}, " if rows else "")
    return entry._replace(text=text, target=None if entry.target is None else token(entry.target, ""))


def _unsealed_entry(entry: Entry, table_key: Callable[[], bytes]) -> Entry | None:
    if not (match := SEALED.fullmatch(entry.text)):
        return entry
    if (text := _decrypt(table_key(), match["cipher"])) is not None:
        target = SEALED.fullmatch(entry.target or "")
        return entry._replace(text=text, target=_decrypt(table_key(), target["cipher"]) if target else entry.target)
    if match["rows"]:
        raise DataError(
            f"The plan's `{entry.setting}` has a sealed text for {quote(entry.column)}, from {match['rows']} of the "
            "table that the plan was made with. This is another table, or it has been changed. Use that table, "
            "replace the sealed entry with the cell's text, or delete it.",
            column=None if entry.column == EVERY_COLUMN else entry.column,
            setting=entry.setting,
        )
    return None


def _is_everyones(entry: Entry) -> bool:
    """Whether the entry says only what any table's might: a known unit, or that a usual code means no value."""
    if entry.setting == "units":
        return not entry.text or is_unit(entry.text)
    return entry.setting in ("missing", "recode") and all(map(is_usual_code, (entry.text, entry.target or "")))


def _holds(raw: RawColumn, entry: Entry, settings: ReadSettings) -> np.ndarray:
    """Which rows an entry is about. Every setting but `recode` sees the cells as recoded."""
    if entry.setting != "recode":
        raw = recoded(raw, settings.recode.get(raw.name), {})
    key, labels = level_key(entry.text), raw.codebook.value_labels
    if raw.texts is None and not labels:
        quantity = read_quantity(entry.text)
        if quantity is None or quantity.limit or quantity.unit:  # no cell of plain numbers is written "<1" or "5 mg"
            return np.zeros(len(raw.values), bool)
        return raw.values == quantity.value(".")

    def matches(text: str) -> bool:
        quantity = read_quantity(text)
        if entry.setting == "units":
            return quantity is not None and unit_key(quantity.unit) == unit_key(entry.text)
        numbers = quantity.readings.values() if quantity and entry.setting == "missing" else ()  # as in "999 mg"
        return key in map(level_key, (text, labels.get(level_key(text), text), *numbers))

    raw = raw.as_text()
    return np.array([*map(matches, raw.texts or ()), False])[raw.values]


def _table_key(cells: Cells) -> bytes:
    """Of the cells alone, so that saving the file again or renaming a column changes nothing."""
    digest = hashlib.sha256(b"riskglass sealed cells")
    for raw in cells.columns:
        if (numbers := _as_numbers(raw)) is None:
            digest.update(json.dumps(np.array([*(raw.texts or ()), ""], object)[raw.values].tolist()).encode())
        else:
            digest.update(np.nan_to_num(numbers, nan=np.inf, posinf=np.inf).astype("<f8").tobytes())
    return digest.digest()


def _as_numbers(raw: RawColumn) -> np.ndarray | None:
    """Record numbers are loaded as numbers for a fit and as text for predictions, and must give one key."""
    if raw.texts is None:
        return raw.values
    numbers = pd.to_numeric(np.array(raw.texts, object), errors="coerce").astype(float)
    if not all(is_usual_code(raw.texts[position]) for position in np.flatnonzero(np.isnan(numbers))):
        return None
    return np.append(numbers, np.nan)[raw.values]


def _cohort_key(cohort: Cohort) -> bytes:
    return _table_key(read_frame(cohort.table))


def _encrypt(key: bytes, texts: list[str]) -> str:
    """Only the last of `texts` is kept. The others make equal texts of different entries look unrelated."""
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

    context = hashlib.sha256(json.dumps(texts).encode()).hexdigest()[:_CONTEXT_DIGITS]
    plain = json.dumps([context, texts[-1]]).encode()
    plain += b" " * (-(_TAG_BYTES + len(plain)) % _BLOCK_BYTES)
    return base64.urlsafe_b64encode(AESSIV(key).encrypt(plain, None)).decode()


def _decrypt(key: bytes, cipher: str) -> str | None:
    """None under another key, or if the cipher was changed."""
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

    try:
        plain = AESSIV(key).decrypt(base64.urlsafe_b64decode(cipher), None)
    except (InvalidTag, ValueError):
        return None
    return json.loads(plain)[1]
