"""Checks of the method on held-out patients. Each makes a stand-in of its own from the rest of the cohort."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskglass.data.cohort import Cohort
from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.data.wording import count
from riskglass.errors import DataError
from riskglass.messages import Hint, Message, Remedy
from riskglass.stats.measures.summary import point_measures
from riskglass.stats.splitting import split_by_patient
from riskglass.stats.targets.base import Target
from riskglass.stats.targets.registry import TARGETS
from riskglass.synthesis.disclosure import Disclosure, Ruler, measure_disclosure
from riskglass.synthesis.generator import Draw, Generator
from riskglass.synthesis.likeness import Gap, correlation_gap, distances
from riskglass.synthesis.margins import n_patients, patients_by_code
from riskglass.synthesis.outcomes import SIMULATED_OUTCOMES
from riskglass.synthesis.smoothing import SMOOTHINGS, Smoothing

N_FOLDS = 5
ENOUGH_ROWS, ENOUGH_IN_CLASS = 20_000, 1000
ENOUGH_HELD_OUT = 4000  # rows; further folds would not change the answer
# The share of simulated rows that may lie nearer to their source than to held-out patients. Chance gives 0.5, and
# the share is measured to about 0.02, so a true 0.6 seldom passes.
TOO_NEAR = 0.58
ENOUGH_COMPARED, MOST_HALVINGS = 2000, 8  # a cohort of fewer patients is halved several times, for that precision
FEWEST_DRAWN = 200  # patients in one trial, for the same reason


@dataclass(frozen=True)
class Trials:
    """`distributions` and `correlations` are distances from held-out patients, of a stand-in and of its source.

    `performance` is the `measure`, on held-out real patients, of a regression fitted to each of those two.
    """

    distributions: Gap
    correlations: Gap
    measure: str
    performance: Gap
    disclosure: Disclosure


def choose_smoothing(cohort: Cohort, rng: np.random.Generator) -> tuple[Smoothing, Disclosure]:
    """The least smoothing under which simulated rows do not lean towards their source, and the evidence for that.

    Each trial learns from half of the patients, who show more in a stand-in than all of them would.
    """
    cohort = _enough_of(cohort, rng)
    n_halvings = min(-(-ENOUGH_COMPARED // cohort.n_patients), MOST_HALVINGS)
    cohort, pairs = _halves(cohort, n_halvings, rng)
    for smoothing in SMOOTHINGS if cohort.names else ():
        trials = [
            (Generator(source, smoothing).draw(max(source.n_patients, FEWEST_DRAWN), rng).matrix, source.matrix, held)
            for source, held in pairs
        ]
        if not all(len(simulated) for simulated, _, _ in trials):
            break
        disclosure = measure_disclosure(Ruler(cohort), trials)
        if disclosure.nearer_to_source <= TOO_NEAR:
            return smoothing, disclosure
    message = (
        f"{count(cohort.n_patients, 'patient')} are too few for a stand-in with these variables. However much it is "
        "smoothed, it cannot be shown to lie no nearer to them than to other patients, so it might tell who took "
        "part. Use more patients, or exclude some variables"
    )
    raise DataError(Message(message, Hint(Remedy("data.exclude")), "."))


def _halves(
    cohort: Cohort, n_halvings: int, rng: np.random.Generator
) -> tuple[Cohort, list[tuple[Cohort, np.ndarray]]]:
    """The cohort with the variables that every half has, and each half with the other half's matrix."""
    halvings = [split_by_patient(cohort.patients, 2, rng, _target(cohort).strata()) for _ in range(n_halvings)]
    sides = [halves == side for halves in halvings for side in (0, 1)]
    cohort = _usable(cohort, sides)
    return cohort, [(cohort.subset(side), cohort.matrix[~side]) for side in sides]


def run_trials(cohort: Cohort, rng: np.random.Generator, smoothing: Smoothing, disclosure: Disclosure) -> Trials | None:
    """None where half of the patients are too few to make a stand-in from."""
    cohort, pairs = _halves(_enough_of(cohort, rng), 1, rng)
    if not cohort.names:
        return None
    trials = [(_draw(source, rng, smoothing).matrix, source.matrix, held) for source, held in pairs]
    if not all(len(simulated) for simulated, _, _ in trials):
        return None
    variables = cohort.schema.variables
    shapes = np.nanmean([[distances(variables, each, held) for each in both] for *both, held in trials], axis=(0, 2))
    links = np.mean([[correlation_gap(variables, each, held) for each in both] for *both, held in trials], axis=0)
    return Trials(
        Gap(*shapes.tolist()),
        Gap(*links.tolist()),
        SIMULATED_OUTCOMES[cohort.schema.outcome.task].measure,
        held_out_performance(cohort, rng, smoothing),
        disclosure,
    )


def held_out_performance(cohort: Cohort, rng: np.random.Generator, smoothing: Smoothing, estimator: Any = None) -> Gap:
    """The AUC or R² on held-out real patients, after training on a stand-in for the others and on those themselves."""
    from sklearn.base import clone

    task = cohort.schema.outcome.task
    outcome = SIMULATED_OUTCOMES[task]
    estimator = estimator or outcome.regression()
    folds = split_by_patient(cohort.patients, N_FOLDS, rng, _target(cohort).strata())
    n_folds = min(N_FOLDS, -(-ENOUGH_HELD_OUT * N_FOLDS // len(cohort)))
    cohort = _usable(cohort, [folds != fold for fold in range(n_folds)])
    predictions: tuple[list[np.ndarray], ...] = ([], [])
    for fold in range(n_folds):
        real, test = cohort.subset(folds != fold), cohort.subset(folds == fold)
        drawn = _draw(real, rng, smoothing)
        stand_in = replace(real, matrix=drawn.matrix, outcome=drawn.outcome, patients=drawn.patients)
        if not _target(stand_in).can_teach:
            return Gap(np.nan, np.nan)
        for own, training in zip(predictions, (stand_in, real), strict=True):
            model = clone(estimator).fit(training.predictors, training.outcome, groups=training.patients)
            own.append(outcome.predictions(model, test))
    tested, name = folds < n_folds, outcome.measure
    places = np.argsort(np.argsort(folds[tested], kind="stable"))  # of each row, when the folds lie end to end
    pooled = [np.concatenate(own)[places] for own in predictions]
    observed, horizon = cohort.outcome[tested], next(iter(cohort.schema.outcome.horizons), None)
    return Gap(*(point_measures(task, observed, each, names=[name], horizon=horizon)[name] for each in pooled))


def _enough_of(cohort: Cohort, rng: np.random.Generator) -> Cohort:
    """A share of a very long cohort. With fewer patients, a stand-in tends to look less alike and less safe."""
    classes = SIMULATED_OUTCOMES[cohort.schema.outcome.task].classes(cohort.outcome)
    n_shares = min(len(cohort) // ENOUGH_ROWS, patients_by_code(classes, cohort.patients).min() // ENOUGH_IN_CLASS)
    if n_shares < 2:
        return cohort
    return cohort.subset(split_by_patient(cohort.patients, n_shares, rng, _target(cohort).strata()) == 0)


def _target(cohort: Cohort) -> Target:
    return TARGETS[cohort.schema.outcome.task].of(cohort.outcome)


def _draw(cohort: Cohort, rng: np.random.Generator, smoothing: Smoothing) -> Draw:
    return Generator(cohort, smoothing).draw(cohort.n_patients, rng)


def _usable(cohort: Cohort, parts: list[np.ndarray]) -> Cohort:
    """The cohort with the variables that enough patients have in each of these sets of rows."""
    return cohort.with_variables(
        [
            name
            for name, values in zip(cohort.names, cohort.matrix.T, strict=True)
            if all(n_patients(cohort.patients[rows & ~np.isnan(values)]) >= FEWEST_PATIENTS for rows in parts)
        ]
    )
