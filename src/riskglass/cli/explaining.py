"""What `riskglass explain` does."""

from collections.abc import Sequence
from pathlib import Path

from riskglass.cli.console import say, show_findings
from riskglass.data.conform.new_patients import Conformed
from riskglass.data.conform.row_warnings import ROW_CODES, join_warnings
from riskglass.data.wording import count
from riskglass.findings import Finding
from riskglass.model.model import Model
from riskglass.report.bedside.page import MOST_PATIENTS, write_explanations


def explain_patients(
    model: Model, conformed: Conformed, out: Path, rows: Sequence[int], every: bool, target: str | None
) -> None:
    n_explained = write_explanations(model, conformed, out, rows, None if every else MOST_PATIENTS, target)
    _show_warnings(conformed, rows)
    say(f"Explained {count(n_explained, 'row')} in {out}. The page holds their values, so keep it with the records.")
    if not rows and n_explained < len(conformed.matrix):
        say(f"Those are the first of {len(conformed.matrix):,}. Choose others with --row N, or give --all.", "yellow")


def _show_warnings(conformed: Conformed, rows: Sequence[int]) -> None:
    """How the file was read, and what the model cannot vouch for in the chosen rows, or else in any."""
    show_findings(finding for finding in conformed.findings if not (rows and finding.code in ROW_CODES))
    flagged = zip(conformed.row_numbers.tolist(), map(join_warnings, conformed.warnings), strict=True)
    show_findings(Finding("row", "warning", f"Row {row}: {text}") for row, text in flagged if text and row in rows)
