"""The report that sets several rule sets side by side."""

from collections.abc import Iterator
from functools import partial

from riskglass.charts.comparison import forest_plot
from riskglass.charts.rules import use_bars
from riskglass.data.wording import count, join
from riskglass.model.model import Model
from riskglass.report.document import NOTICE, Block, Document, Figure, Paragraph, Section, Table
from riskglass.report.models.rules import measures_table, rule_blocks
from riskglass.report.numbers import ABSENT, number, with_interval
from riskglass.report.outcomes.registry import presentation_of
from riskglass.report.scope import events_title
from riskglass.report.sections.limitations import findings_table
from riskglass.study.caveats import CAVEATS
from riskglass.study.rules.comparison import RuleComparison

MOST_BARS = 30

_ALIKE = "Each interval is for one set alone, so their overlap is no test of a difference between the sets."
_UNLIKE = "Each set was validated in its own cohort. Cohorts differ in difficulty, so this is no ranking of the sets."


def compose_comparison(comparison: RuleComparison) -> Document:
    models = comparison.models
    each = [
        Section(name, rule_blocks(model, f"rules-{place}", f"The rules of {name}."))
        for place, (name, model) in enumerate(models.items(), 1)
    ]
    sections = [
        Section("The rule sets", list(_overview(comparison))),
        Section("The variables that they use", list(_use(comparison))),
        *([Section("Do the rules travel?", list(_transfer(comparison)))] if comparison.transfer else []),
        Section("The rules", each),
        *([Section("Findings", [findings_table(comparison.findings)])] if comparison.findings else []),
    ]
    title = f"Rule sets by {comparison.by}" if comparison.by else "Rule sets compared"
    return Document(title, join(list(models), len(models)), NOTICE, sections)


def _overview(comparison: RuleComparison) -> Iterator[Block]:
    models = comparison.models
    yield from (Paragraph(f.message, "Read with care.", "caveat") for f in comparison.findings if f.code in CAVEATS)
    events = events_title(any(model.provenance.has_repeats for model in models.values()))
    header = ["Rule set", "Predicts", "Validation", "Patients", "Rows", events]
    yield Table("cohorts", "The cohorts.", header, [[name, *_cohort(own)] for name, own in models.items()], "", 3)
    note = _ALIKE if comparison.cohorts_alike else _UNLIKE
    yield measures_table(models, "performance", "Validated performance.", note)


def _cohort(model: Model) -> list[str]:
    outcome, record = model.schema.outcome, model.provenance
    counts = (number(value, ",.0f") for value in (record.patients, record.rows, record.events))
    return [presentation_of(outcome).predicts, record.design or "Not validated", *counts]


def _use(comparison: RuleComparison) -> Iterator[Block]:
    use = comparison.use
    if use.empty:
        yield Paragraph("No set has any rule.")
        return
    common, shared = use.index[use.notna().all(axis=1)], use.index[(use > 0).all(axis=1)].tolist()
    text = f"Every set uses {join(shared, 10)}." if shared else "No variable is used by every set."
    if common.empty:
        text += " The cohorts measured none of these variables in common."
    leads = [f"{name} leans most on {shares.idxmax()}" for name, shares in use.items() if shares.max() > 0]
    yield Paragraph(
        f"{text} {'; '.join(leads)}. Variables that move together stand in for one another, and rules from few "
        "patients are unstable, so a difference here is a lead and not a finding."
    )
    note = f"The {MOST_BARS} most used of {count(len(use), 'variable')} are drawn." if len(use) > MOST_BARS else ""
    yield Figure("use", "How often each set uses each variable.", partial(use_bars, use[:MOST_BARS]), note)
    rows = [[str(title), *(number(share, ".0%") for share in shares)] for title, shares in use.iterrows()]
    note = f"{ABSENT} marks a variable that the cohort does not have."
    yield Table("use", "The share of the rules that use each variable.", ["Variable", *use], rows, note, folded=True)


def _transfer(comparison: RuleComparison) -> Iterator[Block]:
    transfer = comparison.transfer
    tested = list(dict.fromkeys(name for aucs in transfer.values() for name in aucs))
    yield Paragraph(
        "Each group's rules were applied to the patients of the other groups. Where a group's own rules do no better "
        "than those from elsewhere, the data give no sign that it needs rules of its own."
    )
    note = "A group's own rules are cross-validated within it. The AUC says nothing of calibration across groups."
    rows = [
        (f"Tested in {name}", {f"Rules of {source}": aucs[name] for source, aucs in transfer.items() if name in aucs})
        for name in tested
    ]
    yield Figure("transfer", "The AUC of each rule set in each group.", partial(forest_plot, rows, "AUC", 0.5), note)
    cells = [[source, *(with_interval(aucs.get(name), ".3f") for name in tested)] for source, aucs in transfer.items()]
    yield Table("transfer", "The same AUCs, with 95% intervals.", ["Rules of", *tested], cells, note)
