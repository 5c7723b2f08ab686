"""C5.0's trees, printed so that they can be followed by hand."""

from collections.abc import Iterator

import numpy as np

from riskglass.charts.text import titles
from riskglass.data.schema import FEWEST_PATIENTS, Schema
from riskglass.data.wording import count
from riskglass.model.scorers.c50 import Branch, C50Scorer
from riskglass.report.document import Block, Paragraph, Section, Table

MOST_LINES = 400


def tree_section(scorer: C50Scorer, schema: Schema, name: str) -> Section:
    """`name` starts the names of the tables."""
    text = (
        "Start at the top, and at each depth follow the line that holds. A missing value, or a level that no line "
        "names, follows every line in proportion to its training rows. The risks that the model gives are calibrated, "
        "so they differ from a leaf's share."
    )
    if scorer.n_trees > 1:
        text += f" Boosting made {scorer.n_trees} trees, which vote; rows are weighted after the first."
    return Section("The tree", [Paragraph(text), *_tables(scorer, schema, name)], ["22"])


def _tables(scorer: C50Scorer, schema: Schema, name: str) -> Iterator[Block]:
    names, levels = titles(schema.variables), [variable.levels for variable in schema.variables]
    for root in range(scorer.n_trees):
        branches = list(scorer.branches(root, names, levels))
        rows = [["│\u00a0" * each.depth + (each.condition or "Always"), *_leaf(each, schema)] for each in branches]
        n_leaves = sum(each.counts is not None for each in branches)
        caption = f"Tree {root + 1}, with {n_leaves:,} {'leaf' if n_leaves == 1 else 'leaves'}."
        header = ["Condition", "Commonest class", "Training rows", "Its share"]
        whole = Table("", "", header, rows)
        note = f"The CSV has all {count(len(rows), 'line')}." if len(rows) > MOST_LINES else ""
        folded = root > 0 or len(rows) > 60
        yield Table(
            f"{name}-{root + 1}", caption, header, rows[:MOST_LINES], note, 2, folded=folded, data=whole.to_frame
        )


def _leaf(branch: Branch, schema: Schema) -> list[str]:
    if branch.counts is None:
        return ["", "", ""]
    weight, level = branch.counts.sum(), schema.outcome.levels[int(np.argmax(branch.counts))]
    if weight < FEWEST_PATIENTS:
        return [level, f"under {FEWEST_PATIENTS}", ""]
    return [level, f"{weight:,.0f}", f"{branch.counts.max() / weight:.0%}"]
