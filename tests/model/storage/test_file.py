import io
import json
import pickle
import struct
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from fuzz.model_file import PATIENTS, as_npy, random_model, run_case, unzipped, valid_files, zipped
from riskglass import ModelFileError, ReadSettings, load_model
from riskglass.model.storage import archive


@pytest.fixture
def path(tmp_path):
    random_model("tables", "binary").save(tmp_path / "model.riskglass")
    return tmp_path / "model.riskglass"


def with_part(path, name, content):
    return io.BytesIO(zipped(unzipped(path.read_bytes()) | {name: content}))


def with_manifest(path, **changes):
    manifest = json.loads(unzipped(path.read_bytes())["model.json"])
    return with_part(path, "model.json", json.dumps(manifest | changes).encode())


@pytest.mark.parametrize("kind", ["splines", "tables"])
@pytest.mark.parametrize("task", ["binary", "multiclass", "continuous"])
@pytest.mark.parametrize("intervals", [False, True])
def test_a_loaded_model_predicts_the_same_and_saves_to_the_same_bytes(tmp_path, kind, task, intervals):
    model = random_model(kind, task, intervals=intervals)
    model.save(tmp_path / "first")
    loaded = load_model(tmp_path / "first")
    pd.testing.assert_frame_equal(loaded.predict(PATIENTS), model.predict(PATIENTS), check_exact=True)
    assert (loaded.performance, loaded.provenance, loaded.schema) == (model.performance, model.provenance, model.schema)
    loaded.save(tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


def test_the_file_holds_no_time_and_no_path(path):
    replace(load_model(path), settings=ReadSettings(dictionary="/home/someone/codes.csv")).save(path)
    assert {entry.date_time for entry in zipfile.ZipFile(path).infolist()} == {(1980, 1, 1, 0, 0, 0)}
    assert b"someone" not in unzipped(path.read_bytes())["model.json"]


def test_a_missing_file_or_a_folder_says_what_to_give(tmp_path):
    for wrong in (tmp_path / "absent", tmp_path):
        with pytest.raises(ModelFileError, match="Give the path of a model"):
            load_model(wrong)


def test_a_later_format_asks_for_an_upgrade(path):
    with pytest.raises(ModelFileError, match=r"format 3.*Upgrade"):
        load_model(with_manifest(path, format=3, unknown="key"))


@pytest.mark.parametrize(
    "changes",
    [{"scorer": "os.system"}, {"threshold": 7}, {"n_refits": 2}, {"format": "1"}, {"settings": {"dictionary": "x"}}],
)
def test_a_wrong_manifest_is_refused(path, changes):
    with pytest.raises(ModelFileError, match="fit the model again"):
        load_model(with_manifest(path, **changes))


def test_a_file_cut_short_or_with_one_byte_changed_never_gives_another_answer(path):
    content, expected = path.read_bytes(), load_model(path).predict(PATIENTS)
    for at in range(0, len(content), 23):
        with pytest.raises(ModelFileError):
            load_model(io.BytesIO(content[:at]))
        try:
            model = load_model(io.BytesIO(content[:at] + bytes([content[at] ^ 4]) + content[at + 1 :]))
        except ModelFileError:
            continue
        assert model.predict(PATIENTS).equals(expected)


def test_a_pickle_is_refused_and_never_run(path):
    marker = path.with_name("ran")

    class Touches:
        def __reduce__(self):
            return Path.touch, (marker,)

    inside = with_part(path, "scorer/values.npy", as_npy(np.array([Touches()], object)))
    for stream in (io.BytesIO(pickle.dumps(Touches())), inside):
        with pytest.raises(ModelFileError):
            load_model(stream)
    assert not marker.exists()


def test_an_index_outside_its_array_is_refused(path):
    with pytest.raises(ModelFileError, match="unknown variable"):
        load_model(with_part(path, "scorer/term_variables.npy", as_npy(np.array([[0, -1], [1, -1], [2, -1], [0, 99]]))))


def test_an_array_that_claims_terabytes_is_refused(path):
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (2**40,)})
    with pytest.raises(ModelFileError, match="wrong type or size"):
        load_model(with_part(path, "scorer/edges.npy", header.getvalue()))


def test_a_file_that_declares_too_much_is_refused_before_it_is_unpacked(path):
    content = bytearray(path.read_bytes())
    struct.pack_into("<I", content, content.rindex(b"PK\x01\x02") + 24, 2**31)
    with pytest.raises(ModelFileError, match="over the limit of 1024 MB"):
        load_model(io.BytesIO(content))


def test_a_model_too_large_to_load_is_not_saved_over_an_earlier_one(path, monkeypatch):
    earlier = path.read_bytes()
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 2_000)
    with pytest.raises(ModelFileError, match="fewer variables"):
        random_model("tables", "binary").save(path)
    assert path.read_bytes() == earlier


def test_a_model_whose_numbers_would_not_load_is_not_saved(path):
    with pytest.raises(ModelFileError, match="Cannot save"):
        load_model(path).recalibrated(1e200).save(path)


def test_damaged_files_are_refused_or_predict_soundly():
    files = valid_files()
    outcomes = Counter(run_case(files, 0, case) for case in range(300))
    assert outcomes["refused"] > 100
    assert outcomes["predicted"] > 20
