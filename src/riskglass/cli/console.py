"""Progress and findings, on standard error. A user's text is never markup, and never a terminal's control code."""

import logging
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.table import Table
from rich.text import Text

from riskglass.cli.remedies import TERMINAL
from riskglass.findings import Finding
from riskglass.messages import worded

SECONDS_BETWEEN_LINES = 15
WIDTH_OF_A_LOG = 120


def printable(text: str) -> str:
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", lambda code: repr(code[0])[1:-1], text)


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style)


def open_console(stderr: bool = True) -> Console:
    console = Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = WIDTH_OF_A_LOG
    return console


def say(text: str, style: str = "") -> None:
    open_console().print(plain(text, style), soft_wrap=True)


def plain_table(headers: Iterable[str], rows: Iterable[Iterable[object]]) -> Table:
    table = Table(box=None, pad_edge=False)
    for header in headers:
        table.add_column(plain(header), overflow="fold")
    for row in rows:
        table.add_row(*map(plain, row))
    return table


def show_findings(findings: Iterable[Finding], console: Console | None = None) -> None:
    console = console or open_console()
    for finding in findings:
        label = Text("Warning: ", "bold yellow") if finding.severity == "warning" else Text("Note: ", "dim")
        console.print(label + plain(worded(finding.message, TERMINAL)), soft_wrap=True)


@contextmanager
def showing_progress() -> Iterator[Callable[[str, int, int], None]]:
    """A bar with the time remaining on a terminal, and a line now and then in a log."""
    console = open_console()
    handler = _ConsoleHandler(console)
    logging.getLogger("riskglass").addHandler(handler)
    try:
        with _bar(console) if console.is_terminal else _lines() as progress:
            yield progress
    finally:
        logging.getLogger("riskglass").removeHandler(handler)


@contextmanager
def _bar(console: Console) -> Iterator[Callable[[str, int, int], None]]:
    from rich import progress as bars

    columns = [
        bars.SpinnerColumn(),
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(compact=True),
        bars.TextColumn("left"),
    ]
    with bars.Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(task, description=printable(stage), completed=done, total=total)


@contextmanager
def _lines() -> Iterator[Callable[[str, int, int], None]]:
    last_stage, last_time, last_done = "", 0.0, 0

    def progress(stage: str, done: int, total: int) -> None:
        nonlocal last_stage, last_time, last_done
        seconds = time.monotonic() - last_time
        if stage != last_stage:
            say(f"{stage} ({done} of {total} fits done)")
        elif seconds >= SECONDS_BETWEEN_LINES and done > last_done > 0:  # the first fit may include compiling
            remaining = (total - done) * seconds / (done - last_done)
            say(f"{stage} ({done} of {total} fits done, about {remaining:.0f} s left)")
        else:
            return
        last_stage, last_time, last_done = stage, time.monotonic(), done

    yield progress


class _ConsoleHandler(logging.Handler):
    """Prints the library's notices above the bar."""

    def __init__(self, console: Console) -> None:
        super().__init__()
        self.console = console

    def emit(self, record: logging.LogRecord) -> None:
        self.console.print(plain(record.getMessage()), soft_wrap=True)
