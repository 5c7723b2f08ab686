"""Making cells missing, and noting which."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from riskglass.data.io.cells import MANY_TEXTS, RawColumn, keys_of, spread
from riskglass.data.parsing.categories import cells_by_text, find_strays, is_labelled
from riskglass.data.parsing.columns import NotedCells, Notes, TypedColumn
from riskglass.data.parsing.dates import is_date
from riskglass.data.parsing.levels import is_closed_list, level_key, spell_number
from riskglass.data.parsing.missing import (
    CUSTOMARY_CODES,
    MISSING_WORDS,
    UNKNOWN_WORDS,
    find_codes,
    is_usual_code,
    with_short_floats,
)
from riskglass.data.parsing.numbers import plain_number, read_quantity, read_score
from riskglass.data.parsing.quantities import FEW_NUMBERS
from riskglass.data.schema import FEWEST_PATIENTS, Kind
from riskglass.data.settings import EVERY_COLUMN, ReadSettings
from riskglass.data.wording import count, join, listing, quote
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

_LONG_TAIL = 4  # the factor by which a skewed measurement's greatest value may exceed the next
_ABBREVIATION = re.compile(r"[A-Z]{1,5}|[A-Z][a-z]")
_LIKE_ABBREVIATIONS = ("NA", "Na", "NAT")  # North America, sodium, neoadjuvant therapy
_NULL_GENOTYPE = ("Null",)  # a database writes NULL or null


def keys_for(table: dict[str, tuple[str, ...]], name: str) -> set[str]:
    return set(map(level_key, (*table.get(EVERY_COLUMN, ()), *table.get(name, ()))))


def _numbers_among(keys: Iterable[str]) -> list[float]:
    return [quantity.value(".") for quantity in map(read_quantity, keys) if quantity and not quantity.unit]


def real_numbers(settings: ReadSettings, name: str) -> list[float]:
    """Those that are declared not to be missing."""
    return _numbers_among(keys_for(settings.not_missing, name))


def is_one_of(values: np.ndarray, numbers: Iterable[float]) -> np.ndarray:
    return np.isin(values, list(with_short_floats(numbers)))


def without_gaps(raw: RawColumn, declared: set[str], real: set[str], kind: Kind | None, notes: Notes) -> RawColumn:
    """Blank the cells that the plan, the file's codebook or common usage calls missing."""
    book = raw.codebook
    has_codes = declared or book.missing or book.missing_ranges or book.value_labels
    if raw.texts is None and not has_codes and not np.count_nonzero(np.isinf(raw.values)):
        return raw
    labelled = {code: level_key(label) for code, label in book.value_labels.items()}
    # A number that is labelled "None" is that number.
    labelled_gaps = _gap_words(set(labelled.values()) - {"none"}, real, kind == "numeric" or not is_labelled(raw))
    codes = (declared | {*book.missing} | {code for code in labelled if labelled[code] in labelled_gaps}) - real
    if raw.texts is None:
        return _without_missing_numbers(raw, codes, notes)
    if len(raw.texts) > MANY_TEXTS and not _may_have_gaps(raw.texts, codes):
        return raw
    keys = keys_of(raw.texts)
    for low, high in book.missing_ranges:
        codes |= {key for key in keys if low <= plain_number(key) <= high} - real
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
    is_code = is_one_of(raw.values, _numbers_among(codes))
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
    return [_noted(spell_number(CUSTOMARY_CODES.get(code, code)), is_one_of(values, [code])) for code in codes]


def without_codes(column: TypedColumn, settings: ReadSettings) -> TypedColumn:
    """Blank the undeclared codes for missing that are beyond doubt, such as an age of 999, and ask about the others."""
    if column.form != "number" or CUSTOMARY_CODES.keys().isdisjoint(column.extremes):
        return column
    real = real_numbers(settings, column.name)
    certain, doubtful = ([code for code in codes if code not in real] for codes in find_codes(column.values))
    if certain:
        gaps, notes = is_one_of(column.values, certain), dict(column.notes)
        declared = notes.get("missing-code")
        found = _noted_codes(column.values, certain)
        notes["missing-code"] = [*(declared if isinstance(declared, list) else ()), *found]
        gap_rows = column.gap_rows | rows_by_key(RawColumn(column.name, column.values), gaps)
        values, codes = np.where(gaps, np.nan, column.values), tuple(map(spell_number, certain))
        column = replace(column, values=values, notes=notes, gap_rows=gap_rows, found_codes=codes)
    if not doubtful:
        return column
    is_code = is_one_of(column.values, doubtful)
    others = column.values[~is_code]
    evidence = (
        f"Column {quote(column.name)} has {join(map(spell_number, doubtful))} in {count(is_code.sum(), 'row')}, and "
        f"otherwise runs from {np.nanmin(others):g} to {np.nanmax(others):g}."
    )
    # A lone code may well be the end of a long tail, unless it is the only negative number.
    is_likely_missing = is_code.sum() > 1 or doubtful[0] < 0 or doubtful[-1] > _LONG_TAIL * np.nanmax(others)
    return asked_if_missing(column, doubtful, "possible-missing-code", evidence, bool(is_likely_missing))


def _missing_or_real(name: str, texts: list[str], is_likely_missing: bool) -> tuple[Answer, Answer]:
    missing = Answer.of("Missing", Remedy("data.missing", texts, name))
    real = Answer.of("Real, to be used as it stands", Remedy("data.not_missing", texts, name))
    return (missing, real) if is_likely_missing else (real, missing)


def asked_if_missing(
    column: TypedColumn, numbers: list[float], code: str, evidence: str, is_likely_missing: bool = True
) -> TypedColumn:
    """The column with a question about these numbers, and read as the likeliest answer would have it."""
    answers = _missing_or_real(column.name, list(map(spell_number, numbers)), is_likely_missing)
    question = Question(code, evidence, "Is such a value missing or real?", answers, column.name)
    values = np.where(is_one_of(column.values, numbers), np.nan, column.values) if is_likely_missing else column.values
    return replace(column, values=values, questions=[*column.questions, question])


def word_or_level(raw: RawColumn, levels: list[str], settled: set[str]) -> Question | None:
    """Where a word for missing could be one of the column's few levels, as "NA" is beside "EU" and "APAC"."""
    keys = set(map(level_key, levels))
    if not 0 < len(levels) <= FEW_NUMBERS or any(map(read_quantity, levels)):
        return None
    are_abbreviations = all(_ABBREVIATION.fullmatch(level) for level in levels) and not is_closed_list(keys)
    words = _NULL_GENOTYPE + _LIKE_ABBREVIATIONS if are_abbreviations else _NULL_GENOTYPE
    for text, n_rows in zip(raw.texts or (), cells_by_text(raw).tolist(), strict=True):
        if text in words and level_key(text) not in settled and n_rows >= FEWEST_PATIENTS:
            evidence = f"Column {quote(raw.name)} has {quote(text)} in {n_rows:,} rows, beside {listing(levels)}."
            # A level is about as common as the others, and a gap is usually rarer.
            is_likely_missing = n_rows < np.count_nonzero(raw.filled) / (len(levels) + 1) / 2
            answers = _missing_or_real(raw.name, [text], is_likely_missing)
            return Question("missing-word-or-level", evidence, "Is it missing, or a real level?", answers, raw.name)
    return None
