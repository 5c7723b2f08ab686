"""Writing files so that a failure or Ctrl-C leaves earlier output whole."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from riskglass.errors import RiskglassError


@contextmanager
def whole_file(path: str | Path) -> Iterator[Path]:
    """Yield a draft path to write, which takes the place of `path` only if the block finishes."""
    path = Path(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".draft-") as folder:
            draft = Path(folder, path.name)
            yield draft
            draft.replace(path)
    except OSError as error:
        raise RiskglassError(f"Cannot write {str(path)!r}: {error.strerror}. Choose another place.") from error
