"""Which of a finished run's files may be passed on, and what they then hold."""

import tempfile
from pathlib import Path

from django.conf import settings

from riskglass.errors import ModelFileError
from riskglass.output import PATIENT_LEVEL
from riskglass.web.studies.models import Run, loaded_model


def files_under(run: Run, path: Path) -> list[Path]:
    """The file itself or a folder's files, without what is hidden."""
    found = [path, *sorted(path.rglob("*"))]
    return [file for file in found if file.is_file() and not _top_name(run, file).startswith(".")]


def is_shareable(run: Run, file: Path) -> bool:
    """Of a run that `may_quote_cells`, only the models that can be made safe."""
    if _top_name(run, file).startswith(PATIENT_LEVEL):
        return False
    if not run.may_quote_cells:
        return True
    try:
        return file.suffix == ".riskglass" and not loaded_model(file).holds_rows
    except ModelFileError:
        return False


def content(run: Run, file: Path) -> bytes:
    """A model of format 1 can give its patients away, so it is saved again. The stored file stays as it is."""
    if not (run.may_quote_cells and is_shareable(run, file)):
        return file.read_bytes()
    with tempfile.TemporaryDirectory(dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        loaded_model(file).save(copy := Path(folder, file.name))
        return copy.read_bytes()


def _top_name(run: Run, file: Path) -> str:
    return file.relative_to(run.folder).parts[0]
