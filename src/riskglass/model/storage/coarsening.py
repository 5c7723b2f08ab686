"""Moving the cuts of a format 1 model onto a round grid that ignores individuals.

Those cuts lie between two neighbouring patients, to as many digits as the gap needed. The training rows are gone,
so the grid comes from what the file may show: each variable's rounded range and percentiles.
"""

import math
from dataclasses import replace

import numpy as np

from riskglass.data.schema import FEWEST_PATIENTS, Schema, Variable
from riskglass.model.reference import Reference
from riskglass.model.scorers.base import Scorer
from riskglass.model.scorers.c50 import C50Scorer
from riskglass.model.scorers.rule_scorer import OPEN, RuleScorer
from riskglass.model.scorers.tables import TableScorer
from riskglass.model.scorers.trees import LEAF, TreeScorer

# Across a variable's usual range. Fewer would merge the grades of a short scale, and more would change no prediction.
FEWEST_STEPS, MOST_STEPS = 10, 200
_TIE = 1e-6  # in steps: a cut this close to halfway is halfway, whatever its last bits


def coarsened(scorer: Scorer, schema: Schema, reference: Reference | None, n_patients: int | None) -> Scorer | None:
    """The same model with each cut at the nearest point of its variable's grid, or None if it cannot be made safe.

    Only a value between an old cut and its new place is scored otherwise. No table entry is averaged, as the
    average's digits would give the old cut back. Leaves and rules already held five patients or more, knots were
    round, and each density stood on five patients or more.
    """
    if scorer.holds_rows:
        return None
    if not isinstance(scorer, TableScorer | TreeScorer | C50Scorer | RuleScorer):
        return scorer
    steps = [_grid_step(variable, reference, n_patients or 0) for variable in schema.variables]
    if None in steps:
        return None
    step_of = np.array(steps)
    if isinstance(scorer, TableScorer):
        return _coarse_tables(scorer, step_of)
    if isinstance(scorer, RuleScorer):
        return _coarse_rules(scorer, step_of)
    node_steps = np.where(scorer.variables == LEAF, 0.0, step_of[scorer.variables])
    return replace(scorer, thresholds=_snapped(scorer.thresholds, node_steps, ties_up=isinstance(scorer, TreeScorer)))


def _grid_step(variable: Variable, reference: Reference | None, n_patients: int) -> float | None:
    """1, 2 or 5 times a power of ten, with about five patients to a step where they are densest.

    It is 0 for a category, whose cuts lie between codes, and None for a number whose range is not known.
    """
    if variable.levels:
        return 0.0
    boxes = [box for box in reference.boxes[variable.name] if box is not None] if reference else []
    # The middle half of the patients, at its density, would fill twice its width.
    usual_range = 2 * (max(box.q3 for box in boxes) - min(box.q1 for box in boxes)) if boxes else 0.0
    if not usual_range:
        if variable.low is None or variable.high is None:
            return None
        usual_range = variable.high - variable.low or 1.0
    wanted = usual_range / np.clip(n_patients / FEWEST_PATIENTS, FEWEST_STEPS, MOST_STEPS)
    power = math.floor(math.log10(wanted))
    return min((float(f"{digit}e{power}") for digit in (1, 2, 5, 10)), key=lambda step: abs(math.log(step / wanted)))


def _snapped(cuts: np.ndarray, steps: np.ndarray | float, ties_up: bool) -> np.ndarray:
    """The nearest multiples of `steps`. A cut stays where its step is 0, or where it stands for no bound.

    A cut halfway between two whole numbers must leave each on its side. So it goes up if a value on a cut belongs
    above it, and otherwise down.
    """
    snapped, steps = cuts.copy(), np.broadcast_to(steps, cuts.shape)
    moves = (steps > 0) & (np.abs(cuts) < OPEN)
    multiples = np.floor(cuts[moves] / steps[moves] + 0.5 + (_TIE if ties_up else -_TIE))
    snapped[moves] = [float(f"{cut:.15g}") for cut in multiples * steps[moves]]  # 0.3, not 0.30000000000000004
    return snapped


def _coarse_tables(scorer: TableScorer, steps: np.ndarray) -> TableScorer:
    """A bin whose two edges meet is dropped, and the others keep their entries."""
    edges, kept_bins, kept_runs, pair_bins = [], [], [], []
    for variable, step in enumerate(steps):
        first, end = scorer.edge_starts[variable : variable + 2]
        moved = _snapped(scorer.edges[first:end], step, ties_up=True)
        edges.append(np.unique(moved))
        # The bin for missing, the lowest bin, and the bin above each edge.
        kept_bins.append(np.concatenate([[0, 1], 1 + np.searchsorted(moved, edges[-1], side="right")]))
        runs, renumbered = np.unique(scorer.pair_bins[first + 2 * variable + kept_bins[-1]], return_inverse=True)
        kept_runs.append(runs)
        pair_bins.append(renumbered)
    tables = {}
    for term, variables in enumerate(scorer.terms):
        kept = kept_bins if len(variables) == 1 else kept_runs
        tables[variables] = scorer.grid(term)[np.ix_(*(kept[variable] for variable in variables))]
    return TableScorer.from_tables(scorer.intercept, edges, pair_bins, tables)


def _coarse_rules(scorer: RuleScorer, steps: np.ndarray) -> RuleScorer:
    """A range keeps a width of one step or more, as an empty one would ask for a missing value."""
    old_low, old_high = scorer.bounds.T
    steps = np.where(old_low < old_high, steps[scorer.variables], 0.0)
    low, high = (_snapped(bound, steps, ties_up=False) for bound in (old_low, old_high))
    high = np.where(low < high, high, _snapped(high + steps, steps, ties_up=False))
    return replace(scorer, bounds=np.column_stack([low, high]))
