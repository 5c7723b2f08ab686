"""From the form to a plan."""

import pytest

from riskglass.study.planning.plan import Plan
from tests.web.made import make_study, simulated_table, small_plan


def plan_of(study):
    study.refresh_from_db()
    return study.load_plan()


def models_on_offer(answer):
    return set(dict(answer.context["form"].fields["main"].choices))


def test_an_outcome_alone_gives_the_default_plan(me):
    study = me.upload(simulated_table())
    me.send("choose", study, outcome="relapse")
    me.send("choose", study)
    assert plan_of(study) == Plan(data={"outcome": "relapse"})


def test_saving_the_form_keeps_all_that_the_plans_text_gave(me):
    plan = Plan(
        models=("bayes", "regression", "ebm"),
        thresholds=(0.07, 0.29),
        subgroups=("sex",),
        data={"outcome": "relapse", "event": "no", "patient": "patient_id", "missing": {"age": ["1"]}},
        validation={"design": "hold-out", "column": "smoker", "test_values": ["yes"]},
        context={"population": "Two\nlines"},
        settings={"ebm": {"interactions": 0}},
    )
    study = make_study(me.user, plan=plan)
    assert not me.send("choose", study).context["form"].errors
    assert plan_of(study) == plan


def test_another_outcome_brings_its_own_models_and_does_not_run_unseen(me):
    study = make_study(me.user, plan=small_plan(("rules",), data={"outcome": "relapse", "event": "yes"}))
    assert {"rules", "least-squares"} & models_on_offer(me.get("choose", study)) == {"rules"}
    answer = me.send("choose", study, outcome="age", threshold="20", run="")
    assert {"rules", "least-squares"} & models_on_offer(answer) == {"least-squares"}
    assert not study.runs.exists()
    me.send("choose", study)
    plan = plan_of(study)
    assert (plan.data.event, plan.thresholds, plan.models) == (None, (), ("ebm", "regression"))


def test_a_question_of_the_readers_holds_the_run_back(me):
    study = make_study(me.user, table=simulated_table().assign(relapse=["A", "B"] * 100))
    answer = me.send("choose", study, run="")
    assert [problem.code for problem in answer.context["asked"]] == ["event"]
    assert not study.runs.exists()


def test_a_design_by_site_needs_its_column(me):
    study = make_study(me.user)
    assert list(me.send("choose", study, design="site").context["form"].errors) == ["column"]
    me.send("choose", study, design="site", column="sex")
    assert plan_of(study).read_settings.set_aside == ("sex",)
    me.send("choose", study, design="bootstrap", refits=None)
    assert plan_of(study).read_settings.set_aside == ()


@pytest.mark.parametrize("key", ["dictionary", "image_folder", "image_network", "patient_pattern"])
def test_a_plan_names_no_path_and_no_pattern(me, key, tmp_path):
    study = make_study(me.user)
    answer = me.post("plan", study, plan=f"[data]\n{key} = '{tmp_path}'")
    assert f"Delete the line `{key}`" in answer.context["form"].errors["plan"][0]
    assert plan_of(study) == small_plan()


def test_a_part_of_the_code_can_be_the_patient(me):
    table = simulated_table().assign(patient_id=[f"P{row // 2}{'LR'[row % 2]}" for row in range(200)])
    study = make_study(me.user, table=table.drop(columns=["age", "sex"]))
    me.send("choose", study, patient="patient_id")
    me.send("choose", study, patient_pattern=r"^(\D*\d+)")
    assert me.get("table", study).context["reading"].n_patients == 100


def test_subgroups_are_chosen_among_the_categories_and_cleared(me):
    study = make_study(me.user)
    assert set(dict(me.get("choose", study).context["form"].fields["subgroups"].choices)) == {"sex", "smoker"}
    me.send("choose", study, subgroups=["sex"])
    assert plan_of(study).subgroups == ("sex",)
    me.send("choose", study, subgroups=[])
    assert plan_of(study).subgroups == ()
