"""Reading a dictionary from a workbook or from delimited text."""

import json
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from string import ascii_uppercase

from riskglass.data.audit.patient_search import FILE_STEM, STEM
from riskglass.data.dictionary.cells import HEADINGS, row_from_texts
from riskglass.data.dictionary.dictionary import Dictionary, ListedQuestion
from riskglass.data.dictionary.rows import DictionaryRow
from riskglass.data.io.sources import read_sheets
from riskglass.data.io.statistics_file import SAS_CATALOG
from riskglass.data.parsing.levels import tidy
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import name_key, quote
from riskglass.errors import DataError
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

Grid = list[list[str]]

ROWS_SHEET, QUESTIONS_SHEET, ANSWERS_SHEET = "Dictionary", "Questions", "Answers"
QUESTION_HEADINGS = ("Number", "Column", "What was found", "Question", "Possible answers", "Your answer")
ANSWER_HEADINGS = ("Number", "Code", "Answer", "Settings")
MARK_HEADING, NOTES_HEADING = "Open questions", "Notes"

_FIELD_OF = {name_key(heading): key for key, heading in HEADINGS.items()} | {
    "name": "name",
    "variable": "name",
    "column name": "name",
    "variable name": "name",
    "units": "unit",
    "missing": "missing",
    "min": "minimum",
    "max": "maximum",
}
_UNREAD = (name_key(MARK_HEADING), name_key(NOTES_HEADING), "note", "comment", "comments", "remarks")
_HEAD_ROWS = 20  # how far down the headings are looked for
# A dictionary may come from anyone, so its answers name no file to open and no pattern of their own to run.
_NEVER_ANSWERED = ("dictionary", "images", "image_folder", "image_network", "accept_likeliest")


def read_dictionary(path: str | Path) -> Dictionary:
    """Read a dictionary that `Dictionary.save` wrote, or one with the same headings.

    Parameters
    ----------
    path : str or Path
        A workbook, or delimited text.

    Raises
    ------
    DataError
        With the number of each row that has a mistake.
    """
    return _dictionary_in(read_sheets(Path(path)))


def given_dictionary(settings: ReadSettings) -> Dictionary:
    """The one that the settings name. It is empty for REDCap's and SAS's, which are read with the table's cells."""
    if not settings.dictionary or settings.dictionary.lower().endswith(SAS_CATALOG):
        return Dictionary()
    sheets = read_sheets(Path(settings.dictionary))
    first_cells = [name_key(cell) for grid in sheets.values() for row in grid[:1] for cell in row[:1]]
    is_redcap = any(cell.endswith("field name") for cell in first_cells)
    return Dictionary() if is_redcap else _dictionary_in(sheets)


def can_be_listed(answer: Answer) -> bool:
    return all(
        remedy.table == "data"
        and remedy.key in ReadSettings.model_fields
        and remedy.key not in _NEVER_ANSWERED
        and (remedy.key != "patient_pattern" or remedy.value in (FILE_STEM, STEM))
        for remedy in answer.remedies
    )


def lettered(place: int, answer: Answer) -> str:
    """With a letter in front, no spreadsheet takes a chosen answer for a number, a date or a formula."""
    rounds, letter = divmod(place, len(ascii_uppercase))
    return tidy(f"{ascii_uppercase[letter] * (rounds + 1)}. {answer.text}")


def _dictionary_in(sheets: dict[str, Grid]) -> Dictionary:
    starts = {name: start for name, grid in sheets.items() if (start := _heading_row(grid)) is not None}
    if not starts:
        raise DataError(
            "The dictionary has no row of headings. It needs 'Column', for the names, and any of "
            f"{', '.join(list(HEADINGS.values())[2:])}. A REDCap data dictionary may be given as it was downloaded.",
            setting="dictionary",
        )
    if len(starts) > 1 and ROWS_SHEET not in starts:
        message = f"Several sheets look like the dictionary. Name the right one {quote(ROWS_SHEET)}."
        raise DataError(message, setting="dictionary")
    sheet = ROWS_SHEET if ROWS_SHEET in starts else next(iter(starts))
    rows = _rows(sheets[sheet], starts[sheet])
    numbers = {row.name: number for number, row in rows.items()}
    return Dictionary(tuple(rows.values()), tuple(_questions(sheets)), numbers)


def _heading_row(grid: Grid) -> int | None:
    for place, row in enumerate(grid[:_HEAD_ROWS]):
        fields = {_FIELD_OF.get(name_key(tidy(cell))) for cell in row} - {None}
        if "name" in fields and len(fields) > 1:
            return place
    return None


def _rows(grid: Grid, start: int) -> dict[int, DictionaryRow]:
    """By their numbers. Every row's mistake is told at once."""
    headings = list(map(tidy, grid[start]))
    _check_headings(headings, start + 1)
    is_ragged = len({len(cells) for cells in grid[start:] if any(map(tidy, cells))}) > 1
    rows: dict[int, DictionaryRow] = {}
    mistakes = []
    for number, cells in enumerate(grid[start + 1 :], start + 2):
        if not any(map(tidy, cells)):
            continue
        try:
            if is_ragged and len(cells) < len(headings):
                raise DataError("there are fewer fields than headings. Complete the row with empty ones.")
            row = _row(headings, cells)
            _check_against_earlier(row, rows)
            rows[number] = row
        except DataError as error:
            mistakes.append(f"In row {number} of the dictionary, {error}")
    if mistakes or not rows:
        raise DataError("\n".join(mistakes) or "The dictionary has no row under its headings.", setting="dictionary")
    return rows


def _check_headings(headings: list[str], number: int) -> None:
    seen = set()
    for heading in headings:
        if not heading or name_key(heading) in _UNREAD:
            continue
        where = f"In row {number} of the dictionary, the heading {quote(heading)}"
        if (key := _FIELD_OF.get(name_key(heading))) is None:
            known = ", ".join([*HEADINGS.values(), NOTES_HEADING])
            raise DataError(f"{where} is not known. The headings are: {known}.", setting="dictionary")
        if key in seen:
            raise DataError(f"{where} says the same as an earlier one. Keep one.", setting="dictionary")
        seen.add(key)


def _row(headings: list[str], cells: list[str]) -> DictionaryRow:
    texts = {}
    for place, cell in enumerate(cells):
        heading = name_key(headings[place]) if place < len(headings) else ""
        if heading in _FIELD_OF:
            texts[_FIELD_OF[heading]] = cell
        elif not heading and tidy(cell) and place > 0:  # R and pandas number the rows in a first column with no heading
            raise DataError(f"{quote(tidy(cell))} stands under no heading. Move it, or delete it.")
    if not tidy(texts.get("name", "")):
        raise DataError("the column's name is empty. Fill it in, or delete the row.")
    return row_from_texts(texts)


def _check_against_earlier(row: DictionaryRow, earlier: dict[int, DictionaryRow]) -> None:
    for number, other in earlier.items():
        if other.name == row.name:
            raise DataError(f"{quote(row.name)} is described again, after row {number}. Keep one.")
        if row.role == other.role == "outcome":
            raise DataError(f"{quote(row.name)} is the {row.role}, and so is the column in row {number}. Keep one.")


def _questions(sheets: dict[str, Grid]) -> Iterator[ListedQuestion]:
    """The sheet of questions is the user's. A hidden one says which settings each answer gives."""
    codes, answers = {}, defaultdict(list)
    for _, (number, code, text, settings) in _records(sheets, ANSWERS_SHEET, ANSWER_HEADINGS):
        codes[number] = code
        answers[number].append(_answer(text, settings))
    for row, (number, column, evidence, text, _, given) in _records(sheets, QUESTIONS_SHEET, QUESTION_HEADINGS):
        question = Question(codes.get(number, "cannot-read"), evidence, text, tuple(answers[number]), column or None)
        yield ListedQuestion(question, _chosen(question, given, row) if given else None)


def _records(sheets: dict[str, Grid], sheet: str, headings: tuple[str, ...]) -> Iterator[tuple[int, list[str]]]:
    grid = [list(map(tidy, row)) for row in sheets.get(sheet, ())]
    start = next((place for place, row in enumerate(grid) if set(headings) <= set(row)), None)
    if start is None:
        if grid:
            message = f"The dictionary's sheet {quote(sheet)} needs the headings {', '.join(headings)}. Restore them."
            raise DataError(message, setting="dictionary")
        return
    places = [grid[start].index(heading) for heading in headings]
    for number, row in enumerate(grid[start + 1 :], start + 2):
        if any(row):
            yield number, [row[place] for place in places]


def _answer(text: str, settings: str) -> Answer:
    try:
        answer = Answer(text.partition(". ")[2], tuple(Remedy(**remedy) for remedy in json.loads(settings)))
        is_sound = can_be_listed(answer)
    except (ValueError, TypeError, AttributeError, RecursionError):
        is_sound = False
    if not is_sound:
        message = f"The dictionary's hidden sheet {quote(ANSWERS_SHEET)} has been changed. Draft the dictionary again."
        raise DataError(message, setting="dictionary")
    return answer


def _chosen(question: Question, given: str, row: int) -> Answer:
    for place, answer in enumerate(question.answers):
        shown = lettered(place, answer)
        if given.casefold() in (shown.casefold(), shown.partition(".")[0].casefold()):
            return answer
    raise DataError(
        f"In row {row} of the dictionary's sheet {quote(QUESTIONS_SHEET)}, {quote(given)} is none of the possible "
        "answers. Choose one from the list, or leave the cell empty.",
        setting="dictionary",
    )
