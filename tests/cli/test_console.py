import logging
import re

from riskglass.cli import console


def test_a_terminal_gets_a_bar_with_the_time_left_and_the_library_s_notices(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")
    monkeypatch.setenv("TERM", "xterm")
    with console.showing_progress() as progress:
        logging.getLogger("riskglass").warning("Compiling [/once]")
        progress("[/red]: Validating", 1, 10)
        progress("[/red]: Validating", 2, 10)
    shown = re.sub(r"\x1b\[[\d;?]*\w", "", capsys.readouterr().err)
    assert "Compiling [/once]" in shown
    assert re.search(r"\[/red\]: Validating.* 2/10 \d\d:\d\d left", shown)


def test_a_log_gets_a_line_for_each_stage_and_now_and_then(monkeypatch, capsys):
    monkeypatch.setenv("TTY_COMPATIBLE", "0")
    with console.showing_progress() as progress:
        for done, now in enumerate([0, 100, 100, 110, 120, 130]):
            monkeypatch.setattr(console.time, "monotonic", lambda now=now: now)
            progress("Validating" if done >= 2 else "Fitting", done, 10)
    assert capsys.readouterr().err.splitlines() == [
        "Fitting (0 of 10 fits done)",
        "Validating (2 of 10 fits done)",
        "Validating (4 of 10 fits done, about 60 s left)",
    ]
