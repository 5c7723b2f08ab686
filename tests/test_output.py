import json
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
