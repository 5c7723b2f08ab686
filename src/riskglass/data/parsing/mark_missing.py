"""Making cells missing, and noting which."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from riskglass.data.io.cells import MANY_TEXTS, RawColumn, keys_of, spread
from riskglass.data.parsing.categories import find_strays, is_labelled
from riskglass.data.parsing.columns import NotedCells, Notes, TypedColumn
from riskglass.data.parsing.dates import is_date
from riskglass.data.parsing.levels import is_closed_list, level_key, spell_number
from riskglass.data.parsing.missing import CUSTOMARY_CODES, MISSING_WORDS, UNKNOWN_WORDS, find_codes, is_usual_code
from riskglass.data.parsing.numbers import read_quantity, read_score
from riskglass.data.parsing.quantities import FEW_NUMBERS
from riskglass.data.schema import Kind
from riskglass.data.settings import EVERY_COLUMN, ReadSettings
from riskglass.data.wording import count, listing, quote


def keys_for(table: dict[str, tuple[str, ...]], name: str) -> set[str]:
    return set(map(level_key, (*table.get(EVERY_COLUMN, ()), *table.get(name, ()))))


def without_gaps(raw: RawColumn, declared: set[str], real: set[str], kind: Kind | None, notes: Notes) -> RawColumn:
    """Blank the cells that the plan, the file's codebook or common usage calls missing."""
    book = raw.codebook
    has_codes = declared or book.missing or book.missing_ranges or book.value_labels
    if raw.texts is None and not has_codes and not np.count_nonzero(np.isinf(raw.values)):
        return raw
    labelled = {code: level_key(label) for code, label in book.value_labels.items()}
    labelled_gaps = _gap_words(set(labelled.values()), real, kind == "numeric" or not is_labelled(raw))
    codes = (declared | {*book.missing} | {code for code in labelled if labelled[code] in labelled_gaps}) - real
    if raw.texts is None:
        return _without_missing_numbers(raw, codes, notes)
    if len(raw.texts) > MANY_TEXTS and not _may_have_gaps(raw.texts, codes):
        return raw
    keys = keys_of(raw.texts)
    strays = set() if UNKNOWN_WORDS.isdisjoint(keys) else find_strays(raw, keys, codes | MISSING_WORDS | UNKNOWN_WORDS)
    words = _gap_words(set(keys) - codes - strays, real, kind == "numeric", has_levels=kind in ("nominal", "ordinal"))
    gaps = np.zeros(len(raw.values), bool)
    for code, found in (
        ("missing-code", codes),
        ("missing-word", words - {"none"}),
        ("possible-zero", words & {"none"}),
    ):
        if positions := [position for position, key in enumerate(keys) if key in found]:
            texts = sorted((raw.texts[position], position) for position in positions)
            notes[code] = [_noted(text, raw.values == position) for text, position in texts]
            gaps |= np.isin(raw.values, positions)
    return replace(raw, values=np.where(gaps, -1, raw.values)).take(np.arange(len(gaps))) if gaps.any() else raw


def _without_missing_numbers(raw: RawColumn, codes: set[str], notes: Notes) -> RawColumn:
    numbers = [quantity.value(".") for quantity in map(read_quantity, codes) if quantity and not quantity.unit]
    is_code = np.isin(raw.values, numbers)
    for low, high in raw.codebook.missing_ranges:
        is_code |= (low <= raw.values) & (raw.values <= high)
    is_word = np.isinf(raw.values)
    if is_code.any():
        notes["missing-code"] = _noted_codes(raw.values, np.unique(raw.values[is_code]).tolist())
    if is_word.any():
        notes["missing-word"] = f"{listing(raw.gap_words or ['inf'], 8)} in {count(is_word.sum(), 'cell')}"
    gaps = is_code | is_word
    return replace(raw, values=np.where(gaps, np.nan, raw.values)) if gaps.any() else raw


def rows_by_key(raw: RawColumn, gaps: np.ndarray) -> dict[str, np.ndarray]:
    """The rows of the mask `gaps`, by their cell's level key. The words that always mean missing are left out."""
    rows = np.flatnonzero(gaps & ~np.isinf(raw.values) if raw.gap_words else gaps)
    distinct, positions = np.unique(raw.values[rows], return_inverse=True)
    keys = np.array([level_key(cell if raw.texts is None else raw.texts[cell]) for cell in distinct.tolist()], object)
    return {key: rows[(keys == key)[positions]] for key in set(keys) - MISSING_WORDS}


def _may_have_gaps(texts: list[str], codes: set[str]) -> bool:
    words = codes | MISSING_WORDS | UNKNOWN_WORDS | {"none"}
    spellings = {spell(word) for word in words for spell in (str.lower, str.upper, str.title, str.capitalize)}
    return not (spellings | {"NaN"}).isdisjoint(texts)


def _gap_words(keys: set[str], real: set[str], is_numeric: bool, has_levels: bool = False) -> set[str]:
    """Which of a column's `keys` mean missing. That depends on what the others are."""
    gaps = keys & MISSING_WORDS
    if keys & {"+", "++"}:  # a dipstick's grades, of which "-" is the lowest
        gaps -= {"-"}
    doubtful = keys & (UNKNOWN_WORDS | {"none"})
    if doubtful:
        rest = keys - gaps - UNKNOWN_WORDS
        sample = spread(sorted(rest))
        n_numbers = sum(1 for key in sample if read_quantity(key) or read_score(key) or is_date(key))
        is_mostly_numbers = n_numbers > max(FEW_NUMBERS, len(sample) / 2)
        if is_numeric or (is_mostly_numbers and not has_levels):
            gaps |= doubtful
        elif not has_levels and rest and (is_closed_list(rest) or n_numbers == len(sample)):
            gaps |= keys & UNKNOWN_WORDS
    return gaps - real


def _noted(text: str, cells: np.ndarray) -> NotedCells:
    return NotedCells(quote(text), np.flatnonzero(cells), is_usual_code(text))


def _noted_codes(values: np.ndarray, codes: Iterable[float]) -> list[NotedCells]:
    return [_noted(spell_number(code), values == code) for code in codes]


def without_codes(column: TypedColumn, settings: ReadSettings) -> TypedColumn:
    """Blank the undeclared codes for missing, such as an age of 999."""
    if column.form != "number" or CUSTOMARY_CODES.isdisjoint(column.extremes):
        return column
    real = keys_for(settings.not_missing, column.name)
    certain, doubtful = find_codes(column.values)
    certain = [code for code in certain if spell_number(code) not in real]
    doubtful = [code for code in doubtful if spell_number(code) not in real]
    if doubtful:
        column.notes["possible-code"] = [
            cells._replace(is_usual_code=False)  # each may be a patient's real value
            for cells in _noted_codes(column.values, doubtful)
        ]
    if not certain:
        return column
    gaps, notes = np.isin(column.values, certain), dict(column.notes)
    declared = notes.get("missing-code")
    notes["missing-code"] = [*(declared if isinstance(declared, list) else ()), *_noted_codes(column.values, certain)]
    values = np.where(gaps, np.nan, column.values)
    gap_rows = column.gap_rows | rows_by_key(RawColumn(column.name, column.values), gaps)
    return replace(column, values=values, notes=notes, gap_rows=gap_rows, found_codes=tuple(map(spell_number, certain)))
