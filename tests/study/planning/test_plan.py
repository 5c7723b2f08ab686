import pytest
from hypothesis import given
from hypothesis import strategies as st

from riskglass.errors import PlanError
from riskglass.study.planning.plan import Plan

texts = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=12)


@given(
    name=texts,
    seed=st.integers(0, 2**32 - 1),
    thresholds=st.lists(st.floats(0.001, 0.999), max_size=3),
    refits=st.none() | st.integers(0, 500),
)
def test_a_plan_survives_toml(name, seed, thresholds, refits):
    plan = Plan(
        seed=seed,
        thresholds=thresholds,
        data={"outcome": name, "missing": {name: ["999"]}},
        context={"population": name},
        validation={"refits": refits},
        contrasts=[{"other": name, "event": [1, "b"]}],
        variable_sets=[{"name": name, "exclude": [name]}],
        settings={"ebm": {"monotone": {name: 1}, "interactions": [[name, "b"]]}},
        search={"regression": {"setting": "splines", "values": [False, True]}},
    )
    assert Plan.from_toml(plan.to_toml()) == plan


@pytest.mark.parametrize(
    ("toml", "expected"),
    [
        ("sed = 1", ["`sed`", "Did you mean `seed`", "thresholds"]),
        ("[validation]\nfold = 3", ["`validation.fold`", "Did you mean `folds`", "repeats"]),
        ("[data]\npatinet = 'id'", ["`data.patinet`", "`patient`"]),
        ("[[contrasts]]\nother = 'a'\nevent = 'b'\nlabel = 'c'", ["`contrasts[1].label`", "name, other, event"]),
        ("[search.ebm]\nsetting = 'a'\nvalues = [1, 2]\nfold = 2", ["`search.ebm.fold`", "measure"]),
        ("[[contrasts]]\nother = 'a'", ["needs", "`contrasts[1].event`"]),
        ("[validation]\ndesign = 'kfold'", ["`validation.design`", "'kfold'", "'cross-validation'", "'site'"]),
        ("[validation]\nfolds = 1", ["`validation.folds`", "2"]),
        ("[validation]\ndesign = 'site'", ["`validation`", "`column`"]),
        ("[validation]\ncolumn = 'site'", ["`column`", "'hold-out', 'time', 'site'"]),
        ("[validation]\ndesign = 'hold-out'\ncolumn = 'part'", ["`test_values`"]),
        ("[validation]\ndesign = 'bootstrap'\nrefits = 0", ["`refits`", "20"]),
        ("thresholds = [20]", ["`thresholds[1]`", "less than 1"]),
        ("prevalence = nan", ["`prevalence`"]),
        ("models = ['gbm']", ["`models`", "'gbm'", "ebm", "regression"]),
        ("models = []", ["`models`", "at least 1"]),
        ("existing_score = 'score'", ["`existing_score`", "column"]),
        ("[[variable_sets]]\nname = 'a'\n[[variable_sets]]\nname = 'a'", ["`variable_sets`", "same name"]),
        ("seed = ", ["not valid TOML"]),
    ],
)
def test_a_wrong_plan_names_its_key_and_what_is_allowed(toml, expected):
    with pytest.raises(PlanError) as error:
        Plan.from_toml(toml)
    assert [part for part in expected if part not in str(error.value)] == []


def test_a_plan_file_may_have_a_byte_order_mark_but_must_be_there(tmp_path):
    with pytest.raises(PlanError, match="Cannot read the plan"):
        Plan.load(tmp_path / "plan.toml")
    (tmp_path / "plan.toml").write_text("seed = 4", encoding="utf-8-sig")
    assert Plan.load(tmp_path / "plan.toml").seed == 4


def test_the_comparator_is_always_fitted_and_the_first_model_stays_first():
    assert Plan(models=["ebm"]).model_names == ("ebm", "regression")
    assert Plan(models=["regression", "ebm", "ebm"]).model_names == ("regression", "ebm")


def test_quick_is_one_five_fold_cross_validation_but_keeps_a_split_by_site():
    quick = Plan(validation={"design": "bootstrap", "folds": 10}).quick().validation
    assert (quick.design, quick.folds, quick.repeats, quick.refits) == ("cross-validation", 5, 1, 0)
    assert Plan(validation={"design": "site", "column": "centre"}).quick().validation.design == "site"


def test_a_test_share_is_refused_by_a_design_that_would_ignore_it():
    with pytest.raises(PlanError, match="`test_share` needs design 'hold-out'"):
        Plan(validation={"test_share": 0.3})


def test_one_threshold_needs_no_list():
    assert Plan(thresholds=0.2) == Plan(thresholds=[0.2])


def test_a_plan_shows_only_what_was_chosen():
    assert repr(Plan(seed=3, validation={"folds": 7})) == "Plan(seed=3, validation=Validation(folds=7))"
