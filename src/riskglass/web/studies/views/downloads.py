"""A finished run's files. A URL chooses among those on offer, and is never made into a path."""

import tempfile
import zipfile
from pathlib import Path
from typing import IO, NamedTuple
from uuid import UUID

from django.conf import settings
from django.http import FileResponse, Http404, HttpRequest
from django.utils.text import slugify

from riskglass.output import PATIENT_LEVEL
from riskglass.web.accounts.models import User
from riskglass.web.audit.log import Action, record
from riskglass.web.studies.models import Run
from riskglass.web.studies.views.access import find_run
from riskglass.web.studies.work import STAND_IN

EVERYTHING = "everything.zip"
TITLES = {
    "report.docx": "Report for Word",
    "report.html": "Report as a web page",
    "figures.zip": "Figures (SVG, PDF and PNG)",
    "tables.zip": "Tables (CSV)",
    "results.json": "Results for programs (JSON)",
    "plan.toml": "Plan, to repeat the run",
    "model.riskglass": "Main model's file",
    "recalibrated.riskglass": "Recalibrated model's file",
    "other-models.zip": "Other models' files",
    EVERYTHING: "All of these as one zip",
    f"{PATIENT_LEVEL}.zip": "Patient-level files: not for sharing",
    f"{STAND_IN}.xlsx": "Simulated rows for Excel",
    f"{STAND_IN}.csv": "Simulated rows as CSV",
}


class Download(NamedTuple):
    name: str
    title: str


def on_offer(run: Run, user: User) -> list[Download]:
    """A stand-in has no guarantee of privacy, so whether to pass it on is for the owner to decide."""
    is_owner = run.study.owner_id == user.pk
    if run.kind == Run.Kind.STAND_IN:
        names = [name for name in TITLES if name.startswith(STAND_IN) and is_owner]
    else:
        names = [name for name in TITLES if is_owner or not name.startswith(PATIENT_LEVEL)]
    return [Download(name, TITLES[name]) for name in names if _path(run, name).exists()]


def _path(run: Run, name: str) -> Path:
    return run.folder if name == EVERYTHING else run.folder / name.removesuffix(".zip")


def download(request: HttpRequest, run_id: UUID) -> FileResponse:
    run = find_run(request, run_id, shared=True, state=Run.State.FINISHED)
    name = request.GET.get("file", EVERYTHING)
    if name not in dict(on_offer(run, request.user)):
        raise Http404
    path = _path(run, name)
    model = run.saved_models.filter(path=path.relative_to(run.study.folder).as_posix()).first()
    record(request.user, Action.DOWNLOAD, run.study, model, name)
    stream = _zipped(path) if path.is_dir() else path.open("rb")
    return FileResponse(stream, as_attachment=True, filename=f"{slugify(run.study.name)[:60] or 'study'}-{name}")


def _zipped(folder: Path) -> IO[bytes]:
    """Without what is hidden, and without patient-level files unless `folder` is theirs."""
    stream = tempfile.TemporaryFile(dir=settings.FILE_UPLOAD_TEMP_DIR)  # noqa: SIM115  The response closes it.
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in sorted(folder.rglob("*")):
            inner = file.relative_to(folder)
            if file.is_file() and not inner.parts[0].startswith((".", PATIENT_LEVEL)):
                archive.write(file, inner)
    stream.seek(0)
    return stream


def report(request: HttpRequest, run_id: UUID) -> FileResponse:
    run = find_run(request, run_id, shared=True, state=Run.State.FINISHED)
    if not (path := run.folder / "report.html").exists():
        raise Http404
    record(request.user, Action.VIEW, run.study, detail="a report")
    return FileResponse(path.open("rb"), content_type="text/html; charset=utf-8")
