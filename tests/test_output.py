import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from riskglass.errors import RiskglassError
from riskglass.output import RECORD, OutputFolder, whole_file


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text()
        for path in folder.rglob("*")
        if path.is_file() and path.name != RECORD
    }


def write(folder, files, stop=None):
    output = OutputFolder(folder)
    with output.replacing() as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(exist_ok=True)
            (draft / name).write_text(text)
        if stop:
            raise stop
    return output


def test_an_interrupted_file_leaves_the_earlier_one(tmp_path):
    def interrupted():
        with whole_file(tmp_path / "a.txt") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "a.txt").write_text("whole")
    with pytest.raises(KeyboardInterrupt):
        interrupted()
    assert contents(tmp_path) == {"a.txt": "whole"}


def test_a_run_removes_the_last_run_s_files_and_no_others(tmp_path):
    write(tmp_path, {"report": "1", "figures/roc": "1", "patient-level/rows": "1"})
    (tmp_path / "notes").write_text("mine")
    (tmp_path / "figures/drawing").write_text("mine")
    write(tmp_path, {"report": "2"})
    assert contents(tmp_path) == {"report": "2", "notes": "mine", "figures/drawing": "mine"}
    assert not (tmp_path / "patient-level").exists()


def test_a_file_that_the_user_wrote_or_edited_is_kept(tmp_path):
    write(tmp_path, {"report.docx": "1"})
    (tmp_path / "report.docx").write_text("edited")
    (tmp_path / "plan.toml").write_text("mine")
    output = write(tmp_path, {"report.docx": "2", "plan.toml": "2"})
    assert contents(tmp_path) == {
        "report.docx": "2",
        "plan.toml": "2",
        "report.kept-1.docx": "edited",
        "plan.kept-1.toml": "mine",
    }
    assert len(output.set_aside) == 2


def test_an_interrupted_run_changes_nothing_and_makes_no_folder(tmp_path):
    write(tmp_path / "out", {"report": "1"})
    for folder in ("out", "new/out"):
        with pytest.raises(KeyboardInterrupt):
            write(tmp_path / folder, {"report": "2"}, KeyboardInterrupt)
    assert sorted(path.name for path in tmp_path.rglob("*")) == [RECORD, "out", "report"]
    assert contents(tmp_path) == {"out/report": "1"}


def test_a_locked_file_undoes_the_moves_before_it(tmp_path, monkeypatch):
    write(tmp_path, {"a": "1", "b": "1"})
    replace = Path.replace

    def locked(source, target):
        if source == tmp_path / "b":
            raise PermissionError(13, "In use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(RiskglassError, match="In use"):
        write(tmp_path, {"a": "2", "b": "2"})
    assert contents(tmp_path) == {"a": "1", "b": "1"}


def test_a_record_cannot_remove_a_file_outside_its_folder(tmp_path):
    write(tmp_path / "out", {"report": "same"})
    (tmp_path / "outside").write_text("same")
    record = tmp_path / "out" / RECORD
    record.write_text(json.dumps({"../outside": json.loads(record.read_text())["report"]}))
    write(tmp_path / "out", {"other": "2"})
    assert (tmp_path / "outside").read_text() == "same"


def test_an_input_or_a_file_in_the_folder_s_place_is_refused_before_any_work(tmp_path):
    write(tmp_path, {"model": "1"})
    with pytest.raises(RiskglassError, match="would replace the input"):
        OutputFolder(tmp_path, inputs=[tmp_path / "model"])
    with pytest.raises(RiskglassError, match="Cannot write"):
        OutputFolder(tmp_path / "model")


# Writes a run whose every file holds its name. It kills itself at the given rename, or at 0 before the draft is whole.
WRITER = """
import os, signal, sys, time
from pathlib import Path
from riskglass.output import OutputFolder

folder, run, last_move, n_runs = Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), int(sys.argv[4])
moves, replace = [], Path.replace

def slow_replace(source, target):
    moves.append(source)
    if len(moves) == last_move:
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.002)
    return replace(source, target)

Path.replace = slow_replace
for _ in range(n_runs):
    with OutputFolder(folder).replacing(patient_level=True) as draft:
        (draft / "patient-level").mkdir()
        for name in ("model", f"only-{run}", "report"):
            (draft / name).write_text(run)
        (draft / "patient-level/rows").write_text(f"patients of {run}")
        if last_move == 0:
            os.kill(os.getpid(), signal.SIGKILL)
"""


def start_writer(folder, run, last_move=-1, n_runs=1):
    return subprocess.Popen([sys.executable, "-c", WRITER, str(folder), run, str(last_move), str(n_runs)])


def whole_run(run):
    return {"model": run, f"only-{run}": run, "report": run, "patient-level/rows": f"patients of {run}"}


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")
@pytest.mark.parametrize("last_move", range(11))
def test_a_kill_at_any_step_hides_no_patient_and_mixes_no_runs(tmp_path, last_move):
    write(tmp_path, whole_run("a"))
    assert start_writer(tmp_path, "b", last_move).wait() == -signal.SIGKILL
    left = contents(tmp_path)
    for name in (name for name, text in left.items() if text.startswith("patients")):
        assert name.startswith("patient-level/")
        assert "/." not in name
    assert len({text for name, text in left.items() if "/" not in name and text}) <= 1
    OutputFolder(tmp_path)
    assert contents(tmp_path) == whole_run("b" if last_move else "a")
    write(tmp_path, {"report": "c"})
    assert sorted(path.name for path in tmp_path.rglob("*")) == [RECORD, "report"]


def test_writers_at_once_leave_one_whole_run(tmp_path):
    writers = [start_writer(tmp_path / "out", run, n_runs=10) for run in "abc"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert contents(tmp_path / "out") in map(whole_run, "abc")


def test_a_hidden_draft_of_the_first_release_is_removed(tmp_path):
    (tmp_path / ".draft-k3j_x9ab/patient-level").mkdir(parents=True)
    (tmp_path / ".draft-k3j_x9ab/patient-level/rows").write_text("patients")
    write(tmp_path, {"report": "1"})
    assert contents(tmp_path) == {"report": "1"}
