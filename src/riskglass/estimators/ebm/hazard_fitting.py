"""The whole fit of a time to an event. For each cause: main effects, pairs, then effects that change with time."""

from dataclasses import replace

import numpy as np

from riskglass.estimators.baseline_hazard import SortedOutcomes
from riskglass.estimators.ebm.assembly import assemble, average
from riskglass.estimators.ebm.bags import Tables, Target, Term
from riskglass.estimators.ebm.fitting import Fit, Request
from riskglass.estimators.ebm.grids import Grid
from riskglass.estimators.ebm.hazard_bags import HazardTarget, period_edges
from riskglass.estimators.losses import Start
from riskglass.estimators.training import TrainingSet
from riskglass.model.scorers.tables import TableScorer

_PERIOD_SHARES = np.arange(1, 7) / 7  # of the events, by the end of each period but the last
_PERIODS_IN_A_UNIT = 3  # of the stored shape, which then runs from about -1 to 1


class Timeline:
    """The periods over which an effect may change. They have equal shares of the events, of whatever cause."""

    def __init__(self, outcomes: SortedOutcomes) -> None:
        times = outcomes.times[outcomes.status > 0]
        self.edges = period_edges(times, _PERIOD_SHARES)
        self.middle = len(self.edges) // 2
        periods = _middle_ranks(times, np.append(self.edges, np.inf))
        places = np.interp(_middle_ranks(times, outcomes.grid), periods, np.arange(len(periods)))
        self.shapes = np.array([np.ones(len(places)), ((places - self.middle) / _PERIODS_IN_A_UNIT).round(2)])


def _middle_ranks(times: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The mean rank of the sorted times in each interval."""
    ranks = np.append(0, np.searchsorted(times, ends, "right"))
    return (ranks[:-1] + ranks[1:]) / 2


class CauseFit(Fit):
    target: HazardTarget

    def tables(self, timeline: Timeline | None) -> tuple[Tables, list[Term]]:
        """The tables, with a second output if any effect changes with time; and the pairs that have a place."""
        styles, tables, pairs = self._with_pairs(self.request.pairs)
        # A trend would undo a monotone effect.
        mains = [term for term in self.request.mains if not self.request.monotone.get(term[0])]
        if timeline is None or not len(timeline.edges) or not mains:
            return tables, pairs
        own_periods = np.searchsorted(timeline.edges, self.target.times[self.target.classes])
        middle = round(own_periods.mean())
        changing = self._each(lambda bags: bags.changing(timeline.edges, middle), styles)
        before = [bags.held_out_losses() for bags in changing]
        added = self._each(lambda bags: bags.boost(mains, {}), changing)
        shares = self._shares(changing)
        gains = sum(
            share * (old - bags.held_out_losses()) for share, old, bags in zip(shares, before, changing, strict=True)
        )
        gains = np.bincount(self.target.patients, gains)
        if not gains.sum() > gains.std() * np.sqrt(len(gains)):
            return tables, pairs
        to_stored = np.array([[1, 0], [timeline.middle - middle, _PERIODS_IN_A_UNIT]])
        tables = {term: np.pad(table, [(0, 0), (0, 1)]) for term, table in tables.items()}
        for term, table in average(added, shares).items():
            tables[term] += table @ to_stored
        return tables, pairs


def fit_hazards(
    grid: Grid,
    training: TrainingSet,
    request: Request,
    n_causes: int,
    timeline: Timeline | None,
    seed: int,
    n_jobs: int | None,
) -> tuple[TableScorer, Tables]:
    """The scorer, with one or two outputs for each cause, and the weight of the training rows in its cells."""
    by_cause: dict[int, Tables] = {}
    pairs: dict[Term, None] = {}
    for cause in training.causes_to_learn():
        # A direction is that of the event of interest. Under the other causes the variable only stays out of pairs.
        own = request if cause == 1 else replace(request, monotone=dict.fromkeys(request.monotone, 0))
        fit = CauseFit(grid, HazardTarget.of_cause(training, cause), own, seed, n_jobs)
        by_cause[cause], kept = fit.tables(timeline)
        pairs |= dict.fromkeys(kept)
    n_shapes = max((tables[request.mains[0]].shape[1] for tables in by_cause.values()), default=1)
    joined = {term: np.zeros((*grid.shape(term), n_causes * n_shapes)) for term in request.mains}
    for cause, tables in by_cause.items():
        for term, table in tables.items():
            outputs = joined.setdefault(term, np.zeros((len(table), n_causes * n_shapes)))
            outputs[:, (cause - 1) * n_shapes :][:, : table.shape[1]] = table
    zeros = np.zeros(n_causes * n_shapes)
    start = Start(zeros, 1.0, zeros, zeros, zeros)
    target = Target(training.loss, start, training.classes, training.weights, training.patients)
    scorer, weights = assemble(grid, target, joined, pairs, request.monotone)
    return replace(scorer, intercept=zeros), weights  # the baseline hazard takes its place
