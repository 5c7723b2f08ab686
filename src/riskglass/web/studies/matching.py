"""A new cohort whose columns, classes or levels go by other names than the model's."""

import re
from dataclasses import dataclass
from typing import Any

from riskglass.data.conform.new_cohort import read_new_cohort, with_labels_recoded, with_outcome_columns
from riskglass.data.conform.new_patients import load_needed
from riskglass.data.examination import rows_with_outcomes
from riskglass.data.io.cells import Cells
from riskglass.data.io.sources import load_cells
from riskglass.data.outcomes.choice import OUTCOME_READERS
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.units import split_unit
from riskglass.data.schema import Outcome, Schema
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import match_name
from riskglass.errors import DataError, RiskglassError
from riskglass.study.external.mismatches import Question, find_questions
from riskglass.web.studies.models import Run

MOST_ABSENT = 40
_HEADER_ROWS = re.compile(r"header = (\d+) and header_rows = (\d+)")


@dataclass(frozen=True)
class Mismatch:
    """The model needs the columns `absent`, and has no use for those of the file that are `spare`."""

    names: list[str]
    absent: list[str]
    spare: list[str]
    layout: dict[str, Any]

    def renaming(self, in_file: dict[str, str]) -> dict[str, Any]:
        """The read settings under which each of the model's names is that of the column given for it."""
        in_model = {found: _with_unit_of(found, name) for name, found in in_file.items()}
        return self.layout | {"names": [in_model.get(name, name) for name in self.names]}


def find_mismatch(run: Run) -> Mismatch | None:
    """Of a validation. None if nothing is absent, or if other names would not mend it."""
    if run.model is None:
        return None
    settings = run.load_plan().data
    needed = _needed(run.model.load().schema, settings)
    try:
        cells = load_cells(run.source.table, run.source.confined(settings), needed)
    except RiskglassError:
        return None
    present = set(cells.names)
    others = present.difference(needed)
    in_file = {name: name if name in present else match_name(name, others) for name in needed}
    absent, taken = [name for name in needed if in_file[name] is None], set(in_file.values())
    spare = [name for name in cells.names if name not in taken]
    if not (cells.has_header and spare and 0 < len(absent) <= MOST_ABSENT):
        return None
    return Mismatch(cells.names, absent, spare, _layout(cells))


def classes_to_match(run: Run) -> list[str]:
    """Every value of a validation's outcome, if the model cannot be sure of one: the others may match by accident."""
    if run.model is None or not known_classes(outcome := (model := run.model.load()).schema.outcome):
        return []
    settings = run.source.confined(run.load_plan().data_over(model.settings))
    needed, name = _needed(model.schema, settings), settings.outcome or outcome.name
    reader = OUTCOME_READERS[outcome.task]
    try:
        cells, settings = load_needed(run.source.table, model.schema, settings, needed)
        as_spelled = _outcome_levels(cells, name, settings.model_copy(update={"recode": {}}))
        settings = with_outcome_columns(with_labels_recoded(cells, settings), model.schema)
        cells, column = rows_with_outcomes(cells, reader.columns(settings), settings)
    except RiskglassError:
        return []
    try:
        reader.conform(column, cells, outcome, settings)
    except DataError as error:
        if error.setting == "recode" and len(as_spelled.levels) <= MOST_ABSENT:
            return as_spelled.levels
    return []


def known_classes(outcome: Outcome) -> tuple[str, ...]:
    """Those of which each new value must be one. After a contrast, other classes are left out and need no answer."""
    if outcome.horizons:
        return tuple(status for own in outcome.members for status in own)
    return () if outcome.members else outcome.levels


def predictor_questions(run: Run) -> list[Question]:
    """What a validation asks about its predictors' levels and units. Nothing, if it cannot read so far."""
    # A run that was cancelled asked nothing, and may have left images that take minutes to score.
    if run.model is None or run.state != Run.State.FAILED:
        return []
    model, source = run.model.load(), run.source
    settings = source.confined(run.load_plan().data_over(model.settings))
    try:
        source.check_images(settings, tuple(variable.name for variable in model.schema.variables if variable.image))
        with source.keeping_embeddings():
            return find_questions(model, read_new_cohort(source.table, model.schema, settings))
    except RiskglassError:
        return []


def _outcome_levels(cells: Cells, name: str, settings: ReadSettings) -> TypedColumn:
    column = rows_with_outcomes(cells, [name], settings)[1]
    column.check()
    return column if column.form == "category" else column.with_numbers_as_levels()


def _needed(schema: Schema, settings: ReadSettings) -> list[str]:
    of_outcome = OUTCOME_READERS[schema.outcome.task].columns(with_outcome_columns(settings, schema))
    return [*(variable.name for variable in schema.variables), *of_outcome]


def _layout(cells: Cells) -> dict[str, Any]:
    """Names overrule a header only where its rows are given, so this gives those that were found."""
    notes = " ".join(finding.message for finding in cells.findings if finding.code == "header-rows")
    found = _HEADER_ROWS.search(notes)
    header, rows = map(int, found.groups()) if found else ((cells.first_row or 2) - 1, 1)
    return {"sheet": cells.sheet, "header": header, "header_rows": rows}


def _with_unit_of(found: str, name: str) -> str:
    """The file's own unit stays, so that it is still checked against the model's."""
    unit = split_unit(found)[1]
    return f"{split_unit(name)[0]} [{unit}]" if unit else name
