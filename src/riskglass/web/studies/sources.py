"""Reading an upload with settings that came from a browser, which must not reach beyond the study's own files."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path

from riskglass.data.audit.patient_search import FILE_STEM, STEM
from riskglass.data.cohort import Cohort
from riskglass.data.images.embeddings import cached_in
from riskglass.data.io.sources import load_cells
from riskglass.data.reading import read_cohort
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import find_name, quote, row_list
from riskglass.errors import DataError, PlanError

PATH_SETTINGS = ("dictionary", "image_folder", "image_network")
# Any other regular expression might never finish.
PATIENT_PATTERNS = {
    r"^(.+)": "The whole code",
    r"^([^-_./ ]+)": "Up to the first dash, dot or space: P017 in P017-left-2",
    r"^(.+)[-_./ ]": "Up to the last dash, dot or space: A-17 in A-17-left",
    r"^(\D*\d+)": "Up to the end of the first number: P017 in P017L",
}


def image_network() -> str | None:
    """The operator's choice. Without one the app takes no images, so that no user can start a download."""
    return os.environ.get("RISKGLASS_IMAGE_NETWORK") or None


def check_pattern(settings: ReadSettings) -> None:
    if settings.patient_pattern not in (None, FILE_STEM, STEM, *PATIENT_PATTERNS):
        raise PlanError(
            "The web app runs no pattern of your own. Delete the line `patient_pattern`, and choose a part of the "
            "patient's code under “Choose and run”, or give the file a column with the patient alone.",
            setting="patient_pattern",
        )


@dataclass(frozen=True)
class Source:
    name: str
    table: Path
    dictionary: Path | None = None
    images: Path | None = None

    def confined(self, settings: ReadSettings) -> ReadSettings:
        """The settings with the server's own paths in place of any that they gave."""
        check_pattern(settings)
        paths = (self.dictionary, self.images, self.images and image_network())
        given = {key: str(path) if path else None for key, path in zip(PATH_SETTINGS, paths, strict=True)}
        return settings.model_copy(update=given)

    def check_images(self, settings: ReadSettings, columns: tuple[str, ...]) -> None:
        """A cell that names an image must stay within the uploaded ones."""
        if not columns:
            return
        if not (self.images and image_network()):
            raise DataError(f"Column {quote(columns[0])} names images. Upload them as a zip file.", setting="images")
        cells = load_cells(
            self.table, self.confined(settings), [*filter(None, [settings.outcome, *settings.patient_columns])]
        )
        for raw in (cells[find_name(name, cells.names, "given for images")].as_text() for name in columns):
            outside = [place for place, text in enumerate(raw.texts or ()) if not is_within(text)]
            if outside:
                raise DataError(
                    f"Column {quote(raw.name)} names a file outside the zip, in "
                    f"{row_list(cells.row_numbers[raw.values == outside[0]])}. Give its path within the zip.",
                    column=raw.name,
                )

    def cohort(self, settings: ReadSettings) -> Cohort:
        self.check_images(settings, settings.images)
        with self.keeping_embeddings():
            return replace(self.as_shown(read_cohort(self.table, settings=self.confined(settings))), asked=settings)

    def keeping_embeddings(self) -> AbstractContextManager:
        """In the study's folder, as they describe its patients."""
        return cached_in(self.table.parents[1] / "cache")

    def as_shown(self, cohort: Cohort) -> Cohort:
        """With the user's name for the file, and none of the server's paths."""
        names = dict.fromkeys(PATH_SETTINGS) | {"dictionary": self.dictionary and f"dictionary{self.dictionary.suffix}"}
        return replace(cohort, source=self.name, settings=cohort.settings.model_copy(update=names))

    def without_paths(self, message: str) -> str:
        names = {self.table: self.name, self.dictionary: "the dictionary", self.images: "the zip"}
        for path in filter(None, names):
            message = message.replace(str(path), names[path]).replace(path.name, names[path])
        return message


def is_within(path: str) -> bool:
    """Whether a path stays under the folder that it starts from, on any system."""
    parts = path.strip().replace("\\", "/").split("/")
    return not (".." in parts or ":" in parts[0] or (len(parts) > 1 and not parts[0]))
