"""Answering the reader's questions with a click, and changing the answers."""

from dataclasses import replace

import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from riskglass.data.inspection import inspect_table
from riskglass.data.settings import ReadSettings
from riskglass.errors import DataError
from riskglass.findings import Finding
from riskglass.messages import Message, Remedy
from riskglass.questions import Answer
from riskglass.web.studies import reading
from riskglass.web.studies.answers import give, given_answers, take_back
from riskglass.web.studies.models import Study
from riskglass.web.studies.problems import Problem, problems_of
from riskglass.web.studies.work import Result, write_summary
from tests.web.made import make_run, make_study, simulated_table, small_plan

NO_VALUE, ALL_LIKELIEST = "There is no value", "Take all 2 likeliest answers"


def unclear_table(text="forty", row=3):
    """It raises two questions: a word among the ages, and which of A and B is the event. A is the rarer."""
    table = simulated_table().astype({"age": object})
    table.loc[row, "age"] = text
    return table.assign(relapse=table["relapse"].map({"yes": "A", "no": "B"}))


@pytest.fixture
def study(me):
    return make_study(me.user, table=unclear_table())


def settings_of(study):
    study.refresh_from_db()
    return study.load_plan().data


def test_all_questions_are_on_one_page_and_each_takes_one_click(me, study):
    page = me.text("questions", study)
    assert "'forty'" in page
    assert "nothing says which is the event" in page
    assert page.count("Likeliest") == 2
    assert "There are 2 questions" in me.text("table", study)
    assert "has not started" in me.send("choose", study, run="").text
    assert me.post("stand-in", study).url.endswith("/questions/")
    me.press(study, NO_VALUE)
    me.press(study, "B")
    assert me.problems(study) == []
    cohort = study.cohort()
    assert cohort.schema.outcome.event == "B"
    assert np.isnan(cohort.matrix[3, cohort.names.index("age")])
    assert me.text("questions", study).count("Your answer<") == 2


def test_one_click_takes_all_the_likeliest(me, study):
    me.press(study, ALL_LIKELIEST)
    assert settings_of(study) == ReadSettings(outcome="relapse", event="A", missing={"age": ["forty"]})


def test_an_answer_can_be_changed_or_taken_back(me, study):
    me.press(study, ALL_LIKELIEST)
    me.press(study, "B")
    assert (settings_of(study).event, me.problems(study)) == ("B", [])
    for given in given_answers(study):
        me.post("answer", study, given=given.token)
    assert settings_of(study) == ReadSettings(outcome="relapse")
    assert len(me.problems(study)) == 2


def test_a_second_click_on_an_old_page_changes_nothing(me, study):
    shown = me.buttons(study)
    for words in ("B", "B", "A", ALL_LIKELIEST):
        me.post("answer", study, **shown[words][0])
        assert settings_of(study) == ReadSettings(outcome="relapse", event="B")
    assert "nothing was saved" in me.text("questions", study)


@pytest.mark.parametrize("words", [NO_VALUE, ALL_LIKELIEST])
@pytest.mark.parametrize("now", [unclear_table("fifty"), unclear_table(row=9)], ids=["text", "evidence"])
def test_a_click_on_a_question_that_has_changed_saves_nothing(me, study, now, words):
    shown = me.buttons(study)
    me.post("files", study, table=SimpleUploadedFile("new.csv", now.to_csv(index=False).encode()))
    me.post("answer", study, **shown[words][0])
    assert settings_of(study) == ReadSettings(outcome="relapse")


def test_an_answer_that_a_form_overruled_is_no_longer_listed(me, study):
    me.press(study, "A")
    me.send("choose", study, event="B")
    assert "Your answer<" not in me.text("questions", study)


def test_a_question_without_answers_links_to_the_place(me):
    study = me.upload(b"%PDF-1.4", "results.pdf")
    ((problem, mends),) = me.get("questions", study).context["open"]
    assert problem.answers == ()
    assert dict(mends)["Upload a corrected file"] == f"/studies/{study.pk}/files/"


def test_a_clean_table_meets_no_question(me):
    study = me.upload(simulated_table())
    assert '/questions/"' not in me.text("table", study)
    assert '/questions/"' not in me.send("choose", study, outcome="relapse").text
    assert "/runs/" in me.send("choose", study, run="").url


def test_a_plan_that_accepts_the_likeliest_runs_until_its_outcome_changes(me):
    plan = small_plan(data={"outcome": "relapse", "event": "A", "accept_likeliest": True})
    study = make_study(me.user, table=unclear_table(), plan=plan)
    assert "gets its likeliest answer" in me.text("choose", study)
    assert "/runs/" in me.send("choose", study, run="").url
    me.send("choose", study, outcome="smoker")
    assert not settings_of(study).accept_likeliest


def test_a_complete_remedy_of_a_finding_or_an_error_is_a_button(me, colleague, monkeypatch):
    remedies = (
        Remedy("data.exclude", ["sex"]),
        Remedy("data.missing", [...], "age"),
        Remedy("data.outcome", "relapse"),
    )

    def with_finding(*given):
        return replace(inspect_table(*given), findings=(Finding("test", "warning", Message("Give ", *remedies)),))

    monkeypatch.setattr(reading, "inspect_table", with_finding)
    study = make_study(me.user)
    assert me.buttons(study, "table").keys() == me.buttons(study, "choose").keys() == {"Leave out 'sex'"}
    run = make_run(study)
    write_summary(run, Result("", [], with_finding(study.source.table).findings), run.folder)
    study.shared_with.add(colleague.user)
    assert me.buttons(run, "run") == me.buttons(study, "table")
    assert colleague.buttons(run, "run") == {}
    me.press(study, "Leave out 'sex'", "table")
    assert settings_of(study).exclude == ("sex",)
    me.post("answer", study, given=given_answers(study)[0].token)
    assert settings_of(study).exclude == ()
    (problem,) = problems_of(DataError(Message("Give ", *remedies)), study.source, settings_of(study))
    assert [(button.text, button.is_likeliest) for button in problem.buttons] == [("Leave out 'sex'", False)]


def answering(*remedies):
    return Problem("test", repr(remedies), answers=(Answer("Yes", remedies),)), 0


@pytest.mark.parametrize("first", [0, 1])
def test_taking_an_answer_back_leaves_all_else(me, first):
    own = {"exclude": ["sex"], "missing": {"age": ["999"]}, "levels": {"smoker": ["no", "yes"]}, "decimal": ","}
    study = make_study(me.user, plan=small_plan(data=own))
    answers = [
        answering(
            Remedy("data.exclude", ["sex", "age"]),
            Remedy("data.missing", ["-1"], "age"),
            Remedy("data.levels", ["yes", "no"], "smoker"),
            Remedy("data.recode", {"m": "male"}, "sex"),
        ),
        answering(
            Remedy("data.exclude", ["smoker"]),
            Remedy("data.missing", ["-2"], "age"),
            Remedy("data.decimal", "."),
            Remedy("data.recode", {"f": "female"}, "sex"),
        ),
    ]
    give(study, answers)
    take_back(study, given_answers(study)[first])
    assert settings_of(study) == ReadSettings(**own).answered(answers[1 - first][0].answers)
    take_back(study, given_answers(study)[0])
    assert settings_of(study) == ReadSettings(**own)


def test_of_two_clicks_at_once_only_the_first_is_saved(me, study):
    as_the_second_read_it = Study.objects.get(pk=study.pk)
    assert give(study, [answering(Remedy("data.event", "A"))])
    assert not give(as_the_second_read_it, [answering(Remedy("data.event", "B"))])
    assert settings_of(study).event == "A"
