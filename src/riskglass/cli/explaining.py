"""What `riskglass explain` does."""

from collections.abc import Sequence
from pathlib import Path

from riskglass.cli.console import say
from riskglass.cli.prediction import read_patients
from riskglass.data.wording import count
from riskglass.report.patients import MOST_PATIENTS, write_explanations


def explain_patients(
    model_file: Path,
    table: Path,
    out: Path,
    plan_file: Path | None,
    rows: Sequence[int],
    every: bool,
    target: str | None,
) -> None:
    model, conformed = read_patients(model_file, table, out, plan_file)
    n_explained = write_explanations(model, conformed, out, rows, None if every else MOST_PATIENTS, target)
    say(f"Explained {count(n_explained, 'row')} in {out}. The page holds their values, so keep it with the records.")
    if not rows and n_explained < len(conformed.matrix):
        say(f"Those are the first of {len(conformed.matrix):,}. Choose others with --row N, or give --all.", "yellow")
