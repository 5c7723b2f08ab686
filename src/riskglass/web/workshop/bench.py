"""One open workshop: the forests behind a saved model, and the rule set that any choices give."""

import json
from dataclasses import asdict, dataclass, replace
from functools import lru_cache, partial

from riskglass.data.cohort import Cohort
from riskglass.model.scorers.rules import Condition, Rule
from riskglass.report.document import Figure
from riskglass.study.fitting.jobs import make_jobs
from riskglass.study.planning.analyses import list_analyses, without_design_columns
from riskglass.study.planning.completion import complete_plan
from riskglass.study.planning.plan import Plan
from riskglass.study.rules.candidates import candidate_rules
from riskglass.study.rules.folds import RULES, SIZES, RuleFolds, RuleSet, first_repeat
from riskglass.study.rules.workshop import with_struck_described
from riskglass.web.studies.models import SavedModel
from riskglass.web.workshop import limits
from riskglass.web.workshop.choices import Choices
from riskglass.web.workshop.figures import size_figure


@dataclass(frozen=True, eq=False)
class InHand:
    """The rule set on the screen. `offered` are the rules before any was struck."""

    choices: Choices
    rule_set: RuleSet
    offered: tuple[Rule, ...]
    struck: tuple[tuple[Condition, ...], ...]
    figure: Figure


class Bench:
    """It holds patients' rows, and no choice: those are in the database. Making one takes seconds."""

    def __init__(self, saved: SavedModel) -> None:
        cohort, self._asked, plan = _question_of(saved)
        limits.check_forests(plan, len(first_repeat(cohort, plan)[1]))
        folds, self._settings = RuleFolds(cohort, plan, n_jobs=1), plan.settings[RULES]
        self.start = folds.validate(self._settings, plan.steered)
        self.schema, self.n_forest_rules = self.start.model.schema, folds.final.forest_.n_rules
        self.forest_auc, self.candidates = folds.forest_auc(), candidate_rules(folds)
        self.starting_choices = _choices_of(self.start, cohort.names)
        self.largest = max(*SIZES, min(self._settings["max_rules"], limits.MOST_RULES), len(self.start.table))
        sizes = tuple(sorted({*SIZES, self.largest, self.size(self.starting_choices)}))
        curve = folds.curve(self._settings, sizes, (self._settings["reduction"],))
        figure = partial(size_figure, curve, self.forest_auc, self.start)
        # Not a method: a cycle would keep the patients' rows in memory after the bench is dropped.
        self._in_hand = lru_cache(maxsize=16)(partial(_in_hand, folds, self.start, self.starting_choices, figure))

    def in_hand(self, choices: Choices) -> InHand:
        return self._in_hand(choices.to_json())

    def size(self, choices: Choices) -> int:
        """Where the slider stands."""
        return min(max(len(self.start.table), 1) if choices.percent else choices.max_rules, self.largest)

    def plan(self, choices: Choices) -> Plan:
        """The plan whose run fits these very rules, as it has the same rows, seed and settings."""
        settings = {name: value for name, value in (self._settings | asdict(choices)).items() if value is not None}
        return self._asked.changed(settings=self._asked.settings | {RULES: settings}, steered=True)


def _question_of(saved: SavedModel) -> tuple[Cohort, Plan, Plan]:
    """The model's own rows and variables; its run's plan for those alone; and that plan completed."""
    plan = saved.run.load_plan()
    if plan.data.accept_likeliest:  # Today's likeliest answer may be to model a time, which that run did not.
        results = json.loads((saved.run.folder / "results.json").read_bytes())
        plan = plan.changed(data=plan.data.updated(task=results["cohort"]["task"]))
    cohort = without_design_columns(saved.run.source.cohort(plan.read_settings), plan)
    question = list_analyses(cohort, plan)[saved.analysis]
    asked = plan.changed(
        models=RULES,
        contrasts=[contrast for contrast in plan.contrasts if contrast.title == question.contrast],
        variable_sets=[variables for variables in plan.variable_sets if variables.name == question.variable_set],
    )
    completed = with_struck_described(complete_plan(asked, cohort)[0], cohort)
    settings = make_jobs(question.cohort, completed)[RULES].spec.settings  # less any on variables that it lacks
    return question.cohort, asked, completed.changed(settings=completed.settings | {RULES: settings})


def _choices_of(rule_set: RuleSet, names: list[str]) -> Choices:
    wishes = rule_set.estimator.wishes()
    preferred, forbidden = ([names[place] for place in places] for places in (wishes.preferred, wishes.forbidden))
    struck = [list(rule) for rule in rule_set.settings["struck"]]
    return Choices(wishes.max_rules, wishes.percent, preferred, forbidden, struck)


def _in_hand(folds: RuleFolds, start: RuleSet, starting: Choices, figure: partial[Figure], text: str) -> InHand:
    choices = Choices.from_json(text)
    rule_set = start if choices == starting else folds.validate(start.settings | asdict(choices), exploratory=True)
    unstruck = folds.final.reduced(**asdict(replace(choices, struck=[]))) if choices.struck else rule_set.estimator
    return InHand(choices, rule_set, unstruck.rules_, rule_set.estimator.wishes().struck, figure(rule_set))
