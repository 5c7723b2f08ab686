"""Doubts and decisions that do not stop the work."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    """One decision or doubt, shown alike in the terminal, `results.json` and the report.

    `code` is stable, such as "constant-column". The message is shared with the report, so it names columns and
    row numbers, never a patient.
    """

    code: str
    severity: Literal["note", "warning"]
    message: str
