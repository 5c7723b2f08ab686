"""Rows of a sheet or text file that are no patient: blank rows, a repeated header, totals and footnotes."""

import re

import numpy as np

from riskglass.data.io.cells import MANY_TEXTS, Cells, RawColumn
from riskglass.data.io.computed_rows import FEWEST_ROWS, Figures
from riskglass.data.parsing.columns import SAMPLE_ROWS
from riskglass.data.parsing.numbers import read_quantity
from riskglass.data.wording import count, join, quote, row_list
from riskglass.findings import Finding
from riskglass.messages import Advice, Remedy

_TOTAL = r"(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|mean|average|avg|median|overall|std\.? ?dev|standard deviation)"
# These are also initials, first names and answers, so they count only in a table long enough to tell.
_SHORT = r"(?:n|sd|std|se|iqr|min|max|minimum|maximum|count|range)(?=$|[ :]*[(=:])"
_LABEL = re.compile(rf"({_TOTAL}\b|{_SHORT})", re.IGNORECASE)
# Nobody is called this, unlike "SD", "Max" or "Sum Yee Wong".
_SURE_LABEL = re.compile(rf"(?!(?:sum|mean)$){_TOTAL}(?:\W*| ?[(:=±].*)", re.IGNORECASE)
_FOOT_ROWS = 30
_SUMMARY_ROWS = 8
_LABEL_COLUMNS = 3


def without_stray_rows(cells: Cells, last_row: int | None) -> Cells:
    """`last_row` is the user's word on where the data end. Without it, totals and notes are looked for."""
    filled = np.zeros(len(cells.row_numbers), np.int32)
    for column in cells.columns:
        filled += column.filled
    blank = filled == 0
    repeats = _repeated_headers(cells)
    if last_row is None:
        figures = Figures(cells)
        labels = _without_patients(_summary_labels(cells, filled), figures, filled)
        extra = _footer(cells, filled, labels) & ~blank & ~repeats
        extra[_unlabelled_summaries(figures, np.flatnonzero(~(blank | repeats | extra)))] = True
    else:
        labels, extra = {}, (cells.row_numbers > last_row) & ~blank & ~repeats
    findings = _findings(cells, blank, repeats, extra, labels)
    return cells.without(blank | repeats | extra).noting(*findings)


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
            if (match := _LABEL.match(text)) and (len(filled) > 10 or re.match(_TOTAL, text, re.IGNORECASE)):
                rows = np.flatnonzero(column.values == position)
                if _may_label(column, rows, filled):
                    labels |= {row: match[1] for row in rows.tolist() if not has_started[row]}
        has_started |= column.filled
    return {row: label for row, label in labels.items() if _count_words(cells, row) == 1}


def _may_label(column: RawColumn, rows: np.ndarray, filled: np.ndarray) -> bool:
    """Whether the word is out of place in its column, unlike "Total" in a column of kinds of surgery."""
    texts = column.texts or []
    if len(rows) > max(1, len(filled) / 5):
        return False
    is_out_of_place = len(texts) > 20 or 2 * sum(map(bool, map(read_quantity, texts))) > len(texts)
    return is_out_of_place or int(np.count_nonzero(filled[rows[0] :])) <= min(_SUMMARY_ROWS, len(filled) / 2)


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
            is_last = not (body > row).any() or filled[body[body > row]].max() <= 2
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
    for start in range(len(rows) - 1, max(len(rows) - _SUMMARY_ROWS, FEWEST_ROWS) - 1, -1):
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
    has_key = first[rows].mean() > 0.9
    usual = np.median(filled[rows])
    unlabelled: list[int] = []
    for row in rows[:0:-1][:_FOOT_ROWS].tolist():
        if extra[row] or (filled[row] <= 2 and 2 * filled[row] < usual and _is_note(cells, row)):
            extra[[row, *unlabelled]] = True
        elif (has_key and not first[row] and not _count_words(cells, row)) or 4 * filled[row] < usual:
            unlabelled.append(row)
            extra[unlabelled] |= filled[row - 1] == 0 and len(unlabelled) <= 10 and not first[unlabelled].any()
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
