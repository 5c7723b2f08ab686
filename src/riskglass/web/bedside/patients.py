"""A table of patients to choose from: an uploaded file, or the study's own."""

import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from django.conf import settings
from django.core.files.uploadedfile import UploadedFile

from riskglass.charts.text import brief, class_label, printable, shortened, titles
from riskglass.data import limits
from riskglass.data.cells import spell_cell
from riskglass.data.cohort import Cohort
from riskglass.data.conforming import Conformed, conform, conform_cells, load_needed
from riskglass.data.export import csv_for_excel
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import match_name
from riskglass.model.explanation import shown_value
from riskglass.model.model import Model
from riskglass.report.numbers import number, risk_text
from riskglass.web.bedside.entries import unconverted, without_images

MOST_VALUES = 2_000_000  # rows times the model's variables
LISTED_VARIABLES = 4


class Row(NamedTuple):
    number: int
    label: str
    values: list[str]
    prediction: str
    is_flagged: bool


@dataclass(frozen=True)
class Patients:
    """`labels` holds the patient column's cells, and is empty for a table without that column."""

    conformed: Conformed
    labels: list[str]

    @classmethod
    def of_upload(cls, model: Model, upload: UploadedFile) -> Self:
        """Cells are never opened as paths: an image's column must hold scores."""
        names = [variable.name for variable in model.schema.variables]
        with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
            suffix = Path(upload.name).suffix
            path = Path(folder, "upload" + suffix * bool(re.fullmatch(r"\.\w{1,8}", suffix)))
            with path.open("wb") as stream:
                stream.writelines(upload.chunks())
            cells, reading = load_needed(path, model.settings, names)
        limits.check_limit(len(cells.row_numbers) * len(names), MOST_VALUES, "values", "Upload it in parts.")
        labels = []
        if column := model.schema.patient and match_name(model.schema.patient, cells.names):
            raw = cells[column].as_text()
            labels = np.array([*(raw.texts or ()), ""], object)[raw.values].tolist()
        return cls(conform_cells(cells, without_images(model.schema), reading), labels)

    @classmethod
    def of_cohort(cls, model: Model, cohort: Cohort) -> Self:
        """The model's own training cohort, whose values are converted already."""
        scores = {
            each.name: each.image.score(cohort.embeddings[each.name]) for each in model.schema.variables if each.image
        }
        reading = ReadSettings(units=unconverted(model.schema.variables))
        conformed = conform(cohort.predictors.assign(**scores), without_images(model.schema), reading)
        column = cohort.schema.patient
        labels = list(map(spell_cell, cohort.table[column].tolist())) if column in cohort.table else []
        return cls(replace(conformed, row_numbers=cohort.row_numbers, first_row=None), labels)

    def __len__(self) -> int:
        return len(self.conformed.matrix)

    def position(self, row: str) -> int | None:
        """Where the row with this number is, if it holds a patient."""
        if not re.fullmatch("[0-9]{1,9}", row):
            return None
        found = np.flatnonzero(self.conformed.row_numbers == int(row))
        return int(found[0]) if len(found) else None

    def label(self, position: int) -> str:
        return shortened(printable(self.labels[position]), 40) if self.labels else ""

    def rows(self, model: Model, positions: range) -> list[Row]:
        shown, variables = self.conformed.take(positions), model.schema.variables[:LISTED_VARIABLES]
        return [
            Row(
                int(shown.row_numbers[place]),
                self.label(position),
                [brief(shown_value(*pair)) for pair in zip(variables, shown.matrix[place], strict=False)],
                _written(model, prediction),
                bool(shown.warnings[place]),
            )
            for place, (position, prediction) in enumerate(zip(positions, model.predictions(shown.matrix), strict=True))
        ]

    def predictions_csv(self, model: Model) -> str:
        """`Model.predict`, after each row's number and patient. It lines up with the file's own rows."""
        frame = model.predict(replace(self.conformed, first_row=None))
        if self.labels:
            frame.insert(0, "patient", self.labels)
        frame.insert(0, "row", self.conformed.row_numbers.astype(str))
        return csv_for_excel(self.conformed.aligned(frame))


def blank_csv(model: Model) -> str:
    names = [model.schema.patient, *(variable.name for variable in model.schema.variables)]
    return csv_for_excel(pd.DataFrame(columns=list(filter(None, names))))


def column_titles(model: Model) -> list[str]:
    """Over the values and the prediction of a `Row`."""
    outcome = model.schema.outcome
    last = {"continuous": f"Predicted {outcome.title}", "multiclass": "Likeliest class"}.get(model.task)
    last = last or f"Risk of {class_label(outcome.title, model.classes[1])}"
    return [shortened(title, 30) for title in (*titles(model.schema.variables)[:LISTED_VARIABLES], last)]


def _written(model: Model, prediction: np.ndarray) -> str:
    if model.task == "multiclass":
        return f"{model.classes[prediction.argmax()]} ({risk_text(prediction.max())})"
    return (number if model.task == "continuous" else risk_text)(float(prediction))
