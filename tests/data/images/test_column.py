"""Image columns, through a tiny network with random weights, and on real fundus photographs through a ResNet."""

import json
import shutil
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

from riskglass.data.conform.new_patients import conform
from riskglass.data.images.column import score_image
from riskglass.data.images.networks import Network, find_network
from riskglass.data.reading import read_cohort
from riskglass.data.schema import ImageHead
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError, PlanError
from riskglass.model.storage.file import load_model
from riskglass.study.external.validation import validate_model
from riskglass.study.run import run_study
from tests.study.simulated import small_plan


@pytest.fixture(scope="module")
def clinic(tmp_path_factory, require):
    """A folder with a network and 60 simulated images, which are redder with the disease."""
    require(all(map(find_spec, ("torch", "transformers", "PIL"))), "needs the images extra")
    import torch
    from PIL import Image
    from transformers import ResNetConfig, ResNetModel

    folder, rng = tmp_path_factory.mktemp("clinic"), np.random.default_rng(0)
    torch.manual_seed(0)
    config = ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1], image_size=32)
    ResNetModel(config).save_pretrained(folder / "network")
    (folder / "network/preprocessor_config.json").write_text('{"image_mean": 0.5, "image_std": 0.5}')
    table = pd.DataFrame({"photo": [f"{n}.png" for n in range(60)], "age": rng.integers(40, 80, 60)})
    table["disease"] = np.arange(60) % 2
    for name, ill in zip(table.photo, table.disease, strict=True):
        colour = rng.normal([100 + 40 * ill, 100, 100], 10)
        Image.fromarray(np.uint8(colour + rng.normal(0, 5, (40, 50, 3)))).save(folder / name)
    table.loc[4, "photo"] = None
    table.to_csv(folder / "table.csv", index=False)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RISKGLASS_CACHE", str(folder / "cache"))
        yield folder


def read(clinic, source=None, **more):
    folder = {} if source is None else {"image_folder": str(clinic)}
    source = clinic / "table.csv" if source is None else source
    return read_cohort(source, "disease", images="photo", image_network=str(clinic / "network"), **folder, **more)


@pytest.fixture(scope="module")
def study(clinic):
    return run_study(read(clinic), small_plan({"refits": 3}), n_jobs=1)


@pytest.fixture
def table(clinic):
    return pd.read_csv(clinic / "table.csv")


def test_the_score_acts_as_a_variable_from_fitting_to_prediction(clinic, study, tmp_path):
    assert study.model.performance["auc"].estimate > 0.9
    study.model.save(tmp_path / "model")
    model = load_model(tmp_path / "model")
    predicted = model.predict(clinic / "table.csv")
    assert predicted.risk[1::2].mean() > 0.7 > 0.3 > predicted.risk[::2].mean()
    explanation = model.explain({"photo": str(clinic / "7.png"), "age": 60})
    assert explanation.to_frame().term[0] == "photo score"
    assert model.risk({"photo": explanation.row[1], "age": 60}) == pytest.approx(explanation.risk)
    assert model.explain({"photo": None, "age": 60}).values[1] == "not recorded"
    pd.read_csv(clinic / "table.csv")[20:].to_csv(clinic / "later.csv", index=False)
    assert validate_model(model, clinic / "later.csv").analyses[0].primary.validated.metrics["auc"].estimate > 0.9


def test_a_held_out_risk_does_not_depend_on_the_held_out_outcomes(clinic, table):
    table["part"] = np.where(table.index < 40, "train", "test")
    plan = small_plan({"design": "hold-out", "column": "part", "test_values": ["test"]})
    flipped = table.assign(disease=table.disease.where(table.index < 40, 1 - table.disease))
    results = [
        run_study(read(clinic, own, set_aside="part"), plan, n_jobs=1).analyses[0].primary for own in (table, flipped)
    ]
    assert np.array_equal(results[0].held_out.predictions, results[1].held_out.predictions)


def test_an_image_is_embedded_once(clinic, study, monkeypatch):
    monkeypatch.setattr(Network, "embed", lambda *_: pytest.fail("embedded again"))
    assert np.array_equal(read(clinic).embeddings["photo"], study.cohort.embeddings["photo"], equal_nan=True)


@pytest.mark.parametrize("content", [None, b"", b"not an image", "cut"])
def test_an_unreadable_image_names_its_row_and_not_its_file(clinic, table, study, tmp_path, content):
    path = tmp_path / "Jane Doe.png"
    if content is not None:
        path.write_bytes((clinic / "1.png").read_bytes()[:900] if content == "cut" else content)
    table["photo"] = (str(clinic) + "/" + table.photo).where(table.index != 11, str(path))
    for use in (lambda: read(clinic, table), lambda: study.model.predict(table)):
        with pytest.raises(DataError, match="row 12") as caught:
            use()
        assert "Jane" not in str(caught.value)


def test_deep_greys_are_scaled_and_not_clipped(clinic, study, tmp_path):
    from PIL import Image

    greys = np.arange(256).repeat(4).reshape(32, 32)
    Image.fromarray(np.uint8(greys)).save(tmp_path / "8.png")
    Image.fromarray(np.uint16(greys * 16)).save(tmp_path / "12.png")
    risks = study.model.risk([{"photo": str(tmp_path / name), "age": 60} for name in ("8.png", "12.png")])
    assert risks[0] == pytest.approx(risks[1])


def test_copies_of_an_image_stay_together(clinic, table):
    table.loc[9, "photo"] = "1.png"
    cohort = read(clinic, table[["photo", "disease"]])
    assert cohort.patients[9] == cohort.patients[1] != cohort.patients[4]
    assert "duplicate-rows" in [finding.code for finding in cohort.findings]


def test_several_classes_need_contrasts(clinic, table):
    cohort = read(clinic, table.assign(disease=np.tile(["none", "mild", "none", "severe"], 15)))
    with pytest.raises(PlanError, match="contrasts"):
        run_study(cohort, small_plan(), n_jobs=1)
    study = run_study(cohort, small_plan(contrasts=[{"other": "none", "event": ["mild", "severe"]}]), n_jobs=1)
    assert study.model.performance["auc"].estimate > 0.9


def test_another_network_than_the_fitted_one_is_refused(clinic, study, tmp_path):
    shutil.copytree(clinic / "network", tmp_path / "moved")
    model = replace(study.model, settings=ReadSettings(image_network=str(tmp_path / "moved")))
    assert model.predict(clinic / "table.csv").equals(study.model.predict(clinic / "table.csv"))
    (tmp_path / "moved/preprocessor_config.json").write_text("{}")
    with pytest.raises(DataError, match="not the one that the model was fitted with"):
        model.predict(clinic / "table.csv")


def test_a_models_network_is_never_downloaded(clinic, study, monkeypatch):
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("downloaded"))
    schema = study.model.schema.model_dump()
    schema["variables"][1]["image"]["network"] = "nobody/nothing"
    model = replace(study.model, schema=type(study.model.schema)(**schema))
    with pytest.raises(DataError, match="hf download nobody/nothing"):
        model.predict(clinic / "table.csv")
    with pytest.raises(ValueError, match="network"):
        ImageHead(network=r"\\server\share", fingerprint="")


def test_a_networks_own_code_is_never_run(clinic, tmp_path):
    folder = shutil.copytree(clinic / "network", tmp_path / "network")
    (folder / "own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    config = {"model_type": "own", "auto_map": {"AutoConfig": "own.Config", "AutoModel": "own.Model"}}
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(DataError, match="Cannot use the image network"):
        find_network(str(folder), download=False).embed(np.zeros((32, 32, 3)))
    assert not (tmp_path / "ran").exists()


def test_a_pretrained_network_tells_glaucoma_in_fundus_photographs(shared, clinic):
    folder = shared / "data/fundus_acrima"
    table = pd.read_csv(folder / "labels.csv")[["image", "glaucoma"]].iloc[::15]
    cohort = read_cohort(table, "glaucoma", images="image", image_folder=str(folder))
    assert cohort.embeddings["image"].shape == (47, 2048)
    assert run_study(cohort, small_plan(), n_jobs=1).model.performance["auc"].low > 0.5


def test_an_uploaded_image_gets_its_file_s_score_and_is_not_kept(clinic, study, tmp_path, monkeypatch):
    monkeypatch.setenv("RISKGLASS_CACHE", str(tmp_path))
    schema = study.model.schema
    score = score_image(schema.variables[-1].image, (clinic / "1.png").read_bytes())
    assert not any(tmp_path.iterdir())
    assert conform({"age": 60, "photo": str(clinic / "1.png")}, schema).matrix[0, -1] == pytest.approx(score)
