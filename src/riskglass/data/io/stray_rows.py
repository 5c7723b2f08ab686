"""Rows of a sheet or text file that are no patient: blank rows, a repeated header, totals and footnotes."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from riskglass.data.io.cells import MANY_TEXTS, Cells, RawColumn
from riskglass.data.parsing.columns import SAMPLE_ROWS
from riskglass.data.parsing.numbers import read_quantity
from riskglass.data.wording import count, join, match_name, quote, row_list
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy
from riskglass.questions import Answer, Question

_TOTAL = r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|mean|average|avg|median|overall|std\.? ?dev|standard deviation)"
# These are also initials, first names and answers, so they count only in a table long enough to tell.
_SHORT = r"(?:n|sd|std|se|iqr|min|max|minimum|maximum|count|range)(?=$|[ :]*[(=:])"
_LABEL = re.compile(rf"({_TOTAL}\b|{_SHORT})", re.IGNORECASE)
# Nobody is called this, unlike "SD", "Max" or "Sum Yee Wong".
_SURE_LABEL = re.compile(rf"(?!(?:sum|mean)$){_TOTAL}(?:\W*| ?[(:=±].*)", re.IGNORECASE)
_SHORT_TABLE = 10  # rows
_FOOT_ROWS = 30  # how far up from the end notes are looked for
_SUMMARY_ROWS = 8  # one for each usual statistic
_SET_APART_ROWS = 10  # a longer run of rows under a blank one is taken for patients
_LABEL_COLUMNS = 3  # a label stands at the left
_LABEL_SHARE = 0.2  # a word in more of the rows is a level
_MOST_LEVELS = 20  # a column with more texts holds names or codes, among which "Total" is out of place
_NOTE_CELLS = 2  # a note fills no more: a mark and its text
_KEY_SHARE = 0.9  # a first column that is filled in more of the rows is one that every patient has

Statistic = Callable[[np.ndarray], Any]

_FEWEST_ROWS = 5  # to tell what a column usually holds
_TOTALS: tuple[Statistic, ...] = (np.sum, np.mean, len, lambda values: np.std(values, ddof=1))
_RANKS: tuple[Statistic, ...] = (np.min, np.max, np.median)
_BEYOND_CHANCE = 1e-5
_COMMON_SHARE = 0.1  # a value that so many patients have is no sign of a formula
_MOST_DECIMALS = 6
_FAR_ABOVE = 3  # times the largest of the others, as a sum is
_ROWS_FOR_A_RANGE = 20  # fewer do not show what a column's values can be
_TELLING_COLUMNS = 60  # more say no more about whether a row is a patient
_FEWEST_MISFITS, _MISFIT_SHARE = 2, 0.25  # of a row's numbers: fewer are one patient's slips


class Figures:
    """A table's plain numbers, as a spreadsheet's formula sees them. `body` always lists the patients' rows."""

    def __init__(self, cells: Cells) -> None:
        self.cells = cells
        self._numbers: dict[RawColumn, np.ndarray] = {}

    def sums_up(self, row: int, body: np.ndarray) -> bool:
        """Each number is its column's sum, mean, count or SD, and no patient would come so close by chance."""
        chance = 1.0
        for value, others in self._pairs(row, body):
            if not _is_one_of(_TOTALS, value, others):
                return False
            if _is_odd(value, others):
                chance *= _BEYOND_CHANCE
            elif len(others):
                share = max(int((np.abs(others - value) <= _rounding(value)).sum()), 1) / len(others)
                if share < _COMMON_SHARE:
                    chance *= share
        return chance <= _BEYOND_CHANCE

    def is_one_statistic(self, row: int, body: np.ndarray) -> bool:
        """The numbers are all minima, or all medians, or the like."""
        pairs = list(self._pairs(row, body))
        return any(all(_is_one_of([statistic], *pair) for pair in pairs) for statistic in (*_TOTALS, *_RANKS))

    def has_odd_number(self, row: int, body: np.ndarray) -> bool:
        return any(_is_odd(*pair) for pair in self._pairs(row, body))

    def misfits(self, rows: np.ndarray, body: np.ndarray) -> np.ndarray:
        """Which of `rows` have numbers that are unlike their columns' in too many places to be a patient's."""
        n_numbers, n_unlike = np.zeros((2, len(rows)), int)
        for column in self.cells.columns[:_TELLING_COLUMNS]:
            if np.count_nonzero(column.filled[body]) < _ROWS_FOR_A_RANGE:
                continue
            numbers = self._numbers_of(column)
            others = numbers[body][np.isfinite(numbers[body])]
            for place in np.flatnonzero(np.isfinite(numbers[rows])):
                value = numbers[rows[place]]
                n_numbers[place] += 1
                if not len(others) or _is_odd(value, others) or 0 <= value < others.min() / _FAR_ABOVE:
                    n_unlike[place] += 1
        return (n_unlike >= _FEWEST_MISFITS) & (n_unlike >= _MISFIT_SHARE * n_numbers)

    def _pairs(self, row: int, body: np.ndarray) -> Iterator[tuple[float, np.ndarray]]:
        """Each of the row's numbers, with the other numbers of its column."""
        for column in self.cells.columns:
            value = column.values[row]
            if column.texts is not None:
                value = self._number(column.texts[value]) if value >= 0 else np.nan
            if np.isfinite(value):
                others = self._numbers_of(column)[body]
                yield float(value), others[np.isfinite(others)]

    def _numbers_of(self, column: RawColumn) -> np.ndarray:
        if column.texts is None:
            return column.values
        if column not in self._numbers:
            few = len(column.texts) <= MANY_TEXTS
            numbers = list(map(self._number, column.texts)) if few else np.full(len(column.texts), np.nan)
            self._numbers[column] = np.append(numbers, np.nan)[column.values]
        return self._numbers[column]

    def _number(self, text: str) -> float:
        quantity = read_quantity(text)
        is_plain = quantity and not quantity.limit and quantity.unit in ("", "%")
        return quantity.value(self.cells.usual_mark or ",") if quantity and is_plain else np.nan


def _is_one_of(statistics: Sequence[Statistic], value: float, others: np.ndarray) -> bool:
    if len(others) < 2:
        return value == others.sum()  # the sum of a column of text is 0
    with np.errstate(all="ignore"):
        return any(abs(statistic(others) - value) <= _rounding(value) for statistic in statistics)


def _rounding(value: float) -> float:
    """How far the value may be from the number that it was rounded from."""
    decimals = next((places for places in range(_MOST_DECIMALS) if round(value, places) == value), _MOST_DECIMALS)
    return 0.5001 * 10.0**-decimals  # half a unit, and a little for the error of floats


def _is_odd(value: float, others: np.ndarray) -> bool:
    """A fraction among whole numbers, or a number far above all the others."""
    if len(others) < _FEWEST_ROWS:
        return False
    return bool(
        value / _FAR_ABOVE > np.abs(others).max() > 0 or (value % 1 and np.array_equal(others, np.floor(others)))
    )


def without_stray_rows(cells: Cells, last_row: int | None, wanted: Collection[str] = ()) -> Cells:
    """`last_row` is the user's word on where the data end. Without it, totals and notes are looked for."""
    filled = np.zeros(len(cells.row_numbers), np.int32)
    for column in cells.columns:
        filled += column.filled
    blank = filled == 0
    repeats = _repeated_headers(cells)
    figures = Figures(cells)
    labels = _without_patients(_summary_labels(cells, filled), figures, filled)
    questions: tuple[Question, ...] = ()
    if last_row is None:
        extra = _footer(cells, filled, labels) & ~blank & ~repeats
        extra[_unlabelled_summaries(figures, np.flatnonzero(~(blank | repeats | extra)))] = True
        kept = np.flatnonzero(~(blank | repeats | extra))
        doubtful = [*_last_misfits(figures, kept), *_unproven(figures, np.flatnonzero(extra), kept, filled, labels)]
        questions = _ask_last_row(cells, [row for row in doubtful if _has_any(cells, row, wanted)], kept)
    else:
        extra = (cells.row_numbers > last_row) & ~blank & ~repeats
        body = np.setdiff1d(np.flatnonzero(~(blank | repeats | extra)), list(labels))
        extra[[row for row in labels if _is_proven(figures, row, body, filled, labels)]] = True  # subtotals
        extra[cells.row_numbers == last_row] = False
        extra &= ~blank
    findings = _findings(cells, blank, repeats, extra, labels)
    return replace(cells.without(blank | repeats | extra), questions=cells.questions + questions).noting(*findings)


def _last_misfits(figures: Figures, kept: np.ndarray) -> list[int]:
    """Rows at the foot that look like figures of some unknown kind, such as counts of blanks."""
    foot = kept[-_SUMMARY_ROWS:]
    n_last = next((n for n, row in enumerate(foot[::-1]) if _count_words(figures.cells, row) > 1), len(foot))
    foot = foot[len(foot) - n_last :]
    if not len(foot):
        return []
    misfits = figures.misfits(foot, kept[:-_SUMMARY_ROWS][:SAMPLE_ROWS])
    return foot[np.argmax(misfits) :].tolist() if misfits.any() else []


def _unproven(
    figures: Figures, extra: np.ndarray, kept: np.ndarray, filled: np.ndarray, labels: dict[int, str]
) -> list[int]:
    """The rows under the last sure patient that only their place or their first word speaks against."""
    under = extra[extra > kept[-1]].tolist() if len(kept) else []
    return [row for row in under if not _is_proven(figures, row, kept, filled, labels)]


def _is_proven(figures: Figures, row: int, body: np.ndarray, filled: np.ndarray, labels: dict[int, str]) -> bool:
    """Whether the row is no patient beyond doubt: a note, a total, or a row with two signs of a summary."""
    cells = figures.cells
    if filled[row] <= _NOTE_CELLS and _is_note(cells, row):
        return True
    column = next(column for column in cells.columns if column.filled[row])
    if row in labels and len(column.texts or ()) > _MOST_LEVELS and _SURE_LABEL.fullmatch(_text_at(column, row)):
        return True
    is_set_apart = not filled[body[body < row].max(initial=0) : row].all()
    signs = (row in labels, is_set_apart, figures.has_odd_number(row, body[:SAMPLE_ROWS]))
    if sum(signs) > 1:
        return True
    return figures.sums_up(row, body) or figures.is_one_statistic(row, body)


def _has_any(cells: Cells, row: int, wanted: Collection[str]) -> bool:
    """A row with none of the wanted values would be left out whatever it is, so nobody is asked about it."""
    names = [name for name in (match_name(name, cells.names) for name in wanted) if name]
    return not names or any(cells[name].filled[row] for name in names)


def _ask_last_row(cells: Cells, doubtful: list[int], kept: np.ndarray) -> tuple[Question, ...]:
    above = kept[kept < min(doubtful, default=0)]
    if not len(above):
        return ()
    numbers = cells.row_numbers[sorted(doubtful)].tolist()
    ends = {"No": int(cells.row_numbers[above[-1]]), "Yes": numbers[-1]}
    answers = (
        Answer.of(f"{word}, the last patient is in row {end}", Remedy("data.last_row", end))
        for word, end in ends.items()
    )
    evidence = f"The table ends in {row_list(numbers)}, with values that look more like totals or notes than patients."
    return (Question("last-row", evidence, "Are they patients?", tuple(answers)),)


def _repeated_headers(cells: Cells) -> np.ndarray:
    matches = np.zeros(len(cells.row_numbers), np.int32)
    for column in cells.columns:
        if column.texts and column.name in column.texts:
            matches += column.values == column.texts.index(column.name)
    return matches > max(1, len(cells.columns) / 2)


def _summary_labels(cells: Cells, filled: np.ndarray) -> dict[int, str]:
    """The rows that start with a word such as "Total", and go on in numbers alone, each with that word."""
    labels: dict[int, str] = {}
    has_started = np.zeros(len(filled), bool)
    for column in cells.columns[:_LABEL_COLUMNS]:
        texts = column.texts or []
        start = max(len(texts) - MANY_TEXTS, 0)  # texts are in the order of their first rows, and totals come last
        for position, text in enumerate(texts[start:], start):
            if (match := _LABEL.match(text)) and (len(filled) > _SHORT_TABLE or re.match(_TOTAL, text, re.IGNORECASE)):
                rows = np.flatnonzero(column.values == position)
                if _may_label(column, rows, filled):
                    labels |= {row: match[1] for row in rows.tolist() if not has_started[row]}
        has_started |= column.filled
    return {row: label for row, label in labels.items() if _count_words(cells, row) == 1}


def _may_label(column: RawColumn, rows: np.ndarray, filled: np.ndarray) -> bool:
    """Whether the word is out of place in its column, unlike "Total" in a column of kinds of surgery."""
    texts = column.texts or []
    if len(rows) > max(1, _LABEL_SHARE * len(filled)):
        return False
    if len(texts) > _MOST_LEVELS or sum(1 for text in texts if read_quantity(text)) > len(texts) / 2:
        return True
    return int(np.count_nonzero(filled[rows[0] :])) <= min(_SUMMARY_ROWS, len(filled) / 2)


def _without_patients(labels: dict[int, str], figures: Figures, filled: np.ndarray) -> dict[int, str]:
    """A label that could be initials or a name makes a summary only if the rest of its row looks like one."""
    if not labels:
        return labels
    cells, rows = figures.cells, np.flatnonzero(filled)
    body = rows[~np.isin(rows, list(labels))]
    summaries: dict[int, str] = {}
    for row in sorted(labels):
        text = next(filter(None, (_text_at(column, row) for column in cells.columns)))
        is_summary = bool(_SURE_LABEL.fullmatch(text)) or figures.has_odd_number(row, body[:SAMPLE_ROWS])
        if not is_summary and np.count_nonzero(body > row) < _SUMMARY_ROWS:
            is_last = not (body > row).any() or filled[body[body > row]].max() <= _NOTE_CELLS
            is_set_apart = is_last and row > 0 and (filled[row - 1] == 0 or row - 1 in summaries)
            is_summary = is_set_apart or (is_last and _lacks_words(cells, row)) or figures.is_one_statistic(row, body)
        if is_summary:
            summaries[row] = labels[row]
    return summaries


def _lacks_words(cells: Cells, row: int) -> bool:
    """Whether the row is blank in a column of text that every row above it fills."""
    return any(column.texts and column.values[row] < 0 and column.filled[:row].all() for column in cells.columns)


def _unlabelled_summaries(figures: Figures, rows: np.ndarray) -> np.ndarray:
    """The last of `rows`, if they hold nothing but sums, means and the like of the rows above them."""
    found = rows[:0]
    for start in range(len(rows) - 1, max(len(rows) - _SUMMARY_ROWS, _FEWEST_ROWS) - 1, -1):
        if _count_words(figures.cells, rows[start]):
            break
        body, foot = rows[:start], rows[start:]
        if figures.sums_up(foot[0], body) and all(
            figures.sums_up(row, body) or figures.is_one_statistic(row, body) for row in foot[1:]
        ):
            found = foot
    return found


def _count_words(cells: Cells, row: int) -> int:
    texts = (_text_at(column, row) for column in cells.columns)
    return sum(text[:1].isalpha() and text.upper() not in ("NA", "N/A") for text in texts)


def _text_at(column: RawColumn, row: int) -> str:
    return column.texts[column.values[row]] if column.texts and column.values[row] >= 0 else ""


def _footer(cells: Cells, filled: np.ndarray, labels: dict[int, str]) -> np.ndarray:
    """The labelled rows, and the rows at the foot that are notes, or figures set apart from the table."""
    extra = np.zeros(len(filled), bool)
    extra[list(labels)] = True
    rows = np.flatnonzero(filled)
    if len(rows) < 2:
        return extra
    first = cells.columns[0].filled
    has_key = first[rows].mean() > _KEY_SHARE
    usual = np.median(filled[rows])
    unlabelled: list[int] = []
    for row in rows[:0:-1][:_FOOT_ROWS].tolist():
        is_short = filled[row] <= _NOTE_CELLS and filled[row] < usual / 2
        is_nearly_empty = filled[row] < usual / 4
        if extra[row] or (is_short and _is_note(cells, row)):
            extra[[row, *unlabelled]] = True
        elif (has_key and not first[row] and not _count_words(cells, row)) or is_nearly_empty:
            unlabelled.append(row)
            if filled[row - 1] == 0 and len(unlabelled) <= _SET_APART_ROWS and not first[unlabelled].any():
                extra[unlabelled] = True
        else:
            break
    return extra


def _is_note(cells: Cells, row: int) -> bool:
    """Prose, as opposed to a patient's code with nothing else filled in."""
    text = next(_text_at(column, row) for column in cells.columns if column.filled[row])
    return bool(text) and (" " in text or text.endswith(":") or not text[0].isalnum()) and not read_quantity(text)


def _findings(
    cells: Cells, blank: np.ndarray, repeats: np.ndarray, extra: np.ndarray, labels: dict[int, str]
) -> list[Finding]:
    findings = []
    numbers = cells.row_numbers
    inner = blank & (numbers < numbers[~(blank | extra)].max(initial=0))
    if inner.any():
        findings.append(Finding("blank-rows", "note", f"Left out {count(inner.sum(), 'blank row')}."))
    if repeats.any():
        message = f"The header is repeated in {row_list(numbers[repeats])}, which is left out."
        findings.append(Finding("repeated-header", "note", message))
    if extra.any():
        # A footnote may name a patient, so only the summary words are quoted.
        rows = [
            f"row {numbers[row]} ({quote(labels[row]) if row in labels else 'a note or figures under the table'})"
            for row in np.flatnonzero(extra).tolist()
        ]
        advice = Advice("To say where the data end, give ", Remedy("data.last_row"), ".")
        message = f"Left out as not patients: {join(rows)}." + advice
        findings.append(Finding("summary-rows", "note", message))
    return findings
