"""What `riskglass inspect` prints."""

from riskglass.cli.console import open_console, plain, plain_table, show_findings
from riskglass.data.inspection import Inspection
from riskglass.data.wording import count
from riskglass.errors import DataError


def show_inspection(inspection: Inspection) -> None:
    """Print the columns and findings. What would stop a fit is then raised, as `fit` would raise it."""
    console = open_console(stderr=False)
    size = f"{count(inspection.n_rows, 'row')}, {count(len(inspection.columns), 'column')}"
    console.print(plain(f"{inspection.source}: {size}\n", "bold"), soft_wrap=True)
    rows = [
        (column.name, column.role, column.kind, column.missing or "", column.detail) for column in inspection.columns
    ]
    console.print(plain_table(["Column", "Role", "Read as", "Missing", "Values"], rows))
    console.print()
    show_findings(inspection.findings, console)
    if inspection.questions:
        raise DataError.asking(*inspection.questions)
