"""The one routine that decides what a column's cells mean, for every format and for fitting and prediction alike."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np

from riskglass.data.io.cells import Cells, RawColumn, spread, text_column
from riskglass.data.parsing.bands_as_dates import ask_about_dates
from riskglass.data.parsing.categories import is_labelled, read_categories
from riskglass.data.parsing.codes import are_surely_codes, is_padded
from riskglass.data.parsing.columns import Notes, TypedColumn, are_mostly
from riskglass.data.parsing.dates import date_orders, dates_from_numbers, is_date, read_dates
from riskglass.data.parsing.levels import level_key
from riskglass.data.parsing.mark_missing import keys_for, rows_by_key, without_gaps, word_or_level
from riskglass.data.parsing.names import names_date
from riskglass.data.parsing.numbers import is_quantity, marks_of_texts
from riskglass.data.parsing.quantities import NumberStyle, n_scores, read_numbers, without_denominator
from riskglass.data.parsing.times import read_times
from riskglass.data.parsing.units import is_left_side, split_unit
from riskglass.data.schema import FEWEST_PATIENTS, Kind
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import count, quote, row_list
from riskglass.errors import DataError
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

_STYLE_COLUMNS, _STYLE_TEXTS = 500, 30  # enough to show a table's decimal mark, however large it is
_FEWEST_NUMBERS = 0.25  # share of a column's texts, below which it is not worth reading them all as numbers


class TypeReader:
    """Types the columns of one table under one set of settings."""

    def __init__(self, cells: Cells, settings: ReadSettings) -> None:
        self.cells, self.settings = cells, settings

    @cached_property
    def style(self) -> NumberStyle:
        cells = self.cells
        texts = (text for column in cells.columns[:_STYLE_COLUMNS] for text in (column.texts or ())[:_STYLE_TEXTS])
        marks = cells.marks | marks_of_texts(texts)
        return NumberStyle(self.settings.decimal, frozenset(marks), cells.usual_mark, cells.row_numbers)

    def type(self, raw: RawColumn, kind: Kind | None = None, levels: Collection[str] = ()) -> TypedColumn:
        """`kind` and `levels` come from a model. Otherwise the cells decide."""
        settings, book = self.settings, raw.codebook
        order = tuple(map(level_key, settings.levels.get(raw.name, ())))
        for_model = kind is not None
        kind = kind or settings.kinds.get(raw.name) or ("ordinal" if order else book.kind)
        notes: Notes = {}
        missing, unit = keys_for(settings.missing, raw.name), self._unit_named(raw)
        real = keys_for(settings.not_missing, raw.name) | set(map(level_key, levels))
        settled = {*missing, *real, *book.missing}
        if not for_model and "none" not in settled:  # among numbers it may mean 0, so it is asked about
            real.add("none")
        raw = recoded(raw, settings.recode.get(raw.name), notes)
        dated_bands = None if for_model else ask_about_dates(raw, settings.recode.get(raw.name, {}))
        if dated_bands:
            raw = recoded(raw, dated_bands.answers[0].remedies[0].value, {})
        written, raw = raw, without_gaps(raw, missing, real, kind, notes)
        if kind is None and _holds_coded_numbers(raw):
            kind = "nominal"
        labels = book.value_labels if kind != "numeric" and is_labelled(raw) else None
        if labels or kind in ("nominal", "ordinal"):
            column = read_categories(raw.as_text(), kind, order, labels, joins_synonyms=not levels)
        else:
            column = self._by_content(raw, kind == "numeric", unit, for_model)
        if column.form == "number" and (rescale := settings.rescale.get(raw.name)):
            column.values = _rescaled(column.values, rescale, notes)
        is_reworked = raw.texts is not None or raw.name in (*settings.units, *settings.rescale)
        if column.form == "number" and is_reworked and (missing or book.missing or book.missing_ranges):
            # For the likes of "999 mg" or "999,0".
            numbers = RawColumn(raw.name, column.values, codebook=replace(book, value_labels={}))
            column.values = without_gaps(numbers, missing, real, kind, notes).values
        if raw is not written and not for_model:
            column.gap_rows = rows_by_key(written, written.filled & ~raw.filled)
            if written.texts and not (order or labels) and (question := word_or_level(written, column.levels, settled)):
                column.questions.append(question)
        column.has_leading_zeros = column.form == "number" and any(map(is_padded, spread(raw.texts or [])))
        column.codebook, column.is_named, column.notes = book, raw.is_named, notes | column.notes
        column.row_numbers = self.cells.row_numbers
        column.questions += [dated_bands] if dated_bands else []
        column.unit = column.unit or ("" if "converted" in column.notes else unit)
        if column.n_strays and not column.is_ordered:
            rows = self.cells.row_numbers[column.values >= len(column.levels) - column.n_strays]
            column.notes["stray-level"] = row_list(rows)
        return column

    def _unit_named(self, raw: RawColumn) -> str:
        book, columns = raw.codebook, self.cells.columns
        if book.unit:
            return "" if is_left_side(book.label, (other.codebook.label for other in columns)) else book.unit
        return "" if is_left_side(raw.name, (other.name for other in columns)) else split_unit(raw.name)[1]

    def _by_content(self, raw: RawColumn, is_numeric: bool, unit: str, for_model: bool) -> TypedColumn:
        factors = self.settings.units.get(raw.name)
        raw = raw.as_text() if factors else raw
        if raw.texts is None:
            return _dated_if_named_so(TypedColumn(raw.name, "number", raw.values))
        if times := read_times(raw, self.cells.row_numbers):
            return times
        bare, out_of = without_denominator(raw)
        if out_of and not for_model and n_scores(raw) < FEWEST_PATIENTS:  # too few cells to name the column's unit
            out_of = ""
        if are_mostly(is_date, bare.texts or []):
            return self._dates(raw)
        sample = spread(bare.texts or [])
        if not is_numeric and sum(map(is_quantity, sample)) < _FEWEST_NUMBERS * len(sample):
            return read_categories(raw, None, ())
        try:
            column = read_numbers(bare, self.style, out_of or unit, factors or {}, is_numeric, for_model)
        except DataError as problem:
            return replace(read_categories(raw, None, ()), problem=problem.with_traceback(None))
        if column is None:
            return read_categories(raw, None, ())
        if out_of:
            column.notes["unit-in-cells"] = out_of
        return _dated_if_named_so(column)

    def _dates(self, raw: RawColumn) -> TypedColumn:
        texts = raw.texts or []
        orders = {self.settings.date_order} if self.settings.date_order else date_orders(texts)
        days = read_dates(texts, min(orders, default="day-first"))
        column = TypedColumn(raw.name, "date", np.append(days, np.nan)[raw.values])
        if len(orders) != 1:
            evidence = f"The dates in {quote(raw.name)} could have the day first or the month first."
            answers = (
                Answer.of("The day", Remedy("data.date_order", "day-first")),
                Answer.of("The month", Remedy("data.date_order", "month-first")),
            )
            column.problem = DataError.asking(Question("date-order", evidence, "Which is first?", answers, raw.name))
        elif len(unread := np.flatnonzero(raw.filled & np.isnan(column.values))):
            text, row = texts[raw.values[unread[0]]], self.cells.row_numbers[unread[0]]
            column.ask(f"Column {quote(raw.name)} holds dates except for {quote(text)} in row {row}. Correct it.")
        return column


def _holds_coded_numbers(raw: RawColumn) -> bool:
    texts = raw.texts or []
    return are_surely_codes(raw.name, texts) and any(map(is_quantity, spread(texts)))


def _rescaled(values: np.ndarray, rescale: Mapping[Any, float], notes: Notes) -> np.ndarray:
    rows = (values > rescale.get("above", 0)) & (values < rescale.get("below", np.inf))
    notes["rescaled"] = f"{count(rows.sum(), 'value')} times {rescale['factor']:g}"
    return np.where(rows, values * rescale["factor"], values)


def recoded(raw: RawColumn, recode: dict[str, str] | None, notes: Notes) -> RawColumn:
    if not recode:
        return raw
    raw = raw.as_text()
    by_key = {level_key(old): new for old, new in recode.items()}
    texts = [recode.get(text, by_key.get(level_key(text), text)) for text in raw.texts or ()]
    notes["recoded"] = count(sum(old != new for old, new in zip(raw.texts or (), texts, strict=True)), "value")
    changed = text_column(raw.name, raw.values, texts)
    return replace(raw, values=changed.values, texts=changed.texts)


def _dated_if_named_so(column: TypedColumn) -> TypedColumn:
    days = dates_from_numbers(column.values) if names_date(column.name) and len(column.values) else None
    return column if days is None else TypedColumn(column.name, "date", days)
