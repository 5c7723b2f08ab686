"""What the report says of naive Bayes: its densities, its boundaries, and the numbers to work it by hand."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
import pandas as pd

from riskglass.charts.densities import densities_and_posteriors, drawn_boundaries
from riskglass.charts.terms import Terms
from riskglass.data.schema import Schema
from riskglass.model.scorers.densities import DensityScorer
from riskglass.report.document import Block, Figure, Paragraph, Section, Table
from riskglass.report.numbers import number
from riskglass.report.scope import Scope

MOST_VARIABLES, MOST_ROWS = 4, 250


def density_section(scope: Scope, terms: Terms, scorer: DensityScorer) -> Section:
    return Section("Densities and posteriors", list(_blocks(scope, terms, scorer)))


def _blocks(scope: Scope, terms: Terms, scorer: DensityScorer) -> Iterator[Block]:
    shown, threshold = terms.ranked()[:MOST_VARIABLES], scope.primary.model.threshold
    yield Paragraph(
        "A variable's contribution is its log likelihood ratio: how much likelier its value is in one class than in "
        "another. The posterior weighs that against how common the classes are. Naive Bayes takes the variables to be "
        "independent within a class, so related ones are counted more than once and push risks towards 0 and 1."
    )
    rule = "the likeliest class changes" if threshold is None else f"the risk passes the threshold of {threshold:.1%}"
    note = f"Each posterior is for a patient with nothing else recorded. An upright dashed line is where {rule}."
    if len(shown) < scorer.n_variables:
        note += f" The {len(shown)} most important variables are drawn."
    chart = partial(densities_and_posteriors, terms, scorer, shown, threshold)
    yield Figure(scope.name("densities"), "Class densities, and the posterior along each variable.", chart, note)
    yield from _boundary_table(scope, terms, shown, threshold)


def _boundary_table(scope: Scope, terms: Terms, shown: Sequence[int], threshold: float | None) -> Iterator[Table]:
    rules = {"Likeliest class": None} | ({} if threshold is None else {f"Threshold of {threshold:.1%}": threshold})
    classes = scope.outcome.levels
    rows = [
        [terms.titles[variable], name, classes[found.below], classes[found.above], number(found.value, ".4g")]
        for variable in shown
        for name, cut in rules.items()
        for found in drawn_boundaries(terms, variable, cut)
    ]
    if rows:
        header = ["Variable", "Decision", "Below", "Above", "Boundary"]
        note = "From one variable alone, within the range that is drawn."
        yield Table(scope.name("boundaries"), "Decision boundaries.", header, rows, note, text_columns=4)


def density_table(scorer: DensityScorer, schema: Schema, name: str, title: str) -> Table:
    header, parts = ["Variable", "Part", *schema.outcome.levels], list(_parts(scorer, schema))
    rows = [[owner, part, *(number(value, ".8g") for value in values)] for owner, part, values in parts[:MOST_ROWS]]
    against = "the other class's" if len(scorer.intercept) == 1 else "the geometric mean over the classes"
    note = (
        "A level's likelihood is its share of the class. A number's is the normal density with the class's mean and "
        f"SD, or with kernels the sum of each share times its density. A contribution is the log of that over {against}"
        f"{'' if scorer.slope[0] == 1 else f', times {scorer.slope[0]:.8g}'}. A missing value contributes 0."
    )
    if len(parts) > len(rows):
        note += f" The first {len(rows)} of {len(parts):,} rows are shown; the CSV has all."
    data = partial(pd.DataFrame, [[owner, part, *values] for owner, part, values in parts], columns=header)
    return Table(name, f"{title}: the priors and densities.", header, rows, note, 2, folded=True, data=data)


def _parts(scorer: DensityScorer, schema: Schema) -> Iterator[tuple[str, str, np.ndarray]]:
    yield "Intercept", "", np.append(0, scorer.intercept) if len(scorer.intercept) == 1 else scorer.intercept
    for place, variable in enumerate(schema.variables):
        shares = scorer.level_shares[scorer.level_starts[place] : scorer.level_starts[place + 1]]
        yield from ((variable.title, level, row) for level, row in zip(variable.levels, shares, strict=False))
        kernels = [] if variable.levels else np.flatnonzero(scorer.shares[place].any(axis=1)).tolist()
        for kernel in kernels:
            prefix = f"kernel {kernel + 1}: " if len(kernels) > 1 else ""
            if prefix:
                yield variable.title, f"{prefix}share", scorer.shares[place, kernel]
            yield variable.title, f"{prefix}mean", scorer.means[place, kernel]
            yield variable.title, f"{prefix}SD", scorer.spreads[place, kernel]
