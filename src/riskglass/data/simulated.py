"""The mark that a simulated table carries in every row, so that it stays labelled wherever it is taken."""

from dataclasses import replace

import pandas as pd

from riskglass.data.io.cells import Cells
from riskglass.findings import Finding

COLUMN, MARK = "simulated_data", "simulated"
SIMULATED = Finding(
    "simulated-data",
    "warning",
    f"The data are simulated, as the column {COLUMN!r} says. Nothing found in them is evidence about real patients.",
)


def marked(table: pd.DataFrame) -> pd.DataFrame:
    return table.assign(**{COLUMN: MARK})


def noting_mark(cells: Cells) -> Cells:
    """The cells with a finding in place of the mark's column, if they have one."""
    if COLUMN not in cells.names or MARK not in (cells[COLUMN].texts or ()):
        return cells
    return replace(cells, columns=[column for column in cells.columns if column.name != COLUMN]).noting(SIMULATED)
