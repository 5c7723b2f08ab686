"""Columns that may say how long each patient was followed. As predictors they would give the outcome away."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import permutations

import numpy as np
import pandas as pd

from riskglass.data.audit.patient_ids import rank_correlation
from riskglass.data.audit.roles import leave_out_or_keep
from riskglass.data.outcomes.continuous import ContinuousReader
from riskglass.data.outcomes.time_to_event import TimeToEventReader, means_censored
from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.names import has_two_meanings, names_age, names_follow_up, names_last_date, names_status
from riskglass.data.schema import FEWEST_PATIENTS
from riskglass.data.settings import ReadSettings
from riskglass.data.wording import join, listing, quote
from riskglass.findings import Finding
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

_MOST_CLASSES = 4  # no event, and up to three that compete
MODEL_THE_TIME = "Model the time to the event"
_FEWEST_TIMES = 6  # distinct values; fewer are the numbers of visits
_MOST_SCORE_POINTS = 21  # a scale of 0 to 20 on which the well have full marks has the shape of a time
_MOST_BLANK = 0.05  # everyone with an outcome was followed for some time
_TOP = 0.98  # the quantile that stands for the end of the study
_FIRST_EVENTS = 0.05  # the quantile that stands for the first events
_EARLY = 0.1  # of the study's length: the first events come sooner than that
_LATE = 0.4  # of the study's length: the last events come later than that
_TYPICAL = 0.25  # of the study's length: most patients with no event are followed for longer
_MOST_ZEROS = 0.1  # of rows; a count or a dose has more
_LEAST_AUC = 0.55  # of no event against an event, by time alone
_LEAST_Z = 2.5  # of that AUC, where one column is tried
_FEWEST_DAYS = 100  # the length of a study that counts in whole days
_TYPICAL_DAYS = 0.15  # in place of `_TYPICAL`: an exponential time's median is 0.18 of its top
_FROM_THE_START = 0.125  # first events to the median one: 0.07 at a steady hazard, and over 0.2 for most assays
_LONGEST_TAIL = 1.2  # from the upper quartile to the top, in interquartile ranges: 0.5 if even, 2.3 if exponential
_LONGEST_TAIL_DAYS = 1.5  # whole numbers in the hundreds are more often days than anything else of that shape
_MOST_TIMES = 5  # where more columns have the shape, it is that of the table's measurements
_MOST_DATES = 12  # columns, whose pairs are tried
_TELLING = 0.2  # a rank correlation with the outcome that bears out a name
_KIN = 0.75  # a rank correlation with another measurement that shows the column to be one of a family


def follow_up_evidence(columns: Sequence[TypedColumn], outcome: TypedColumn) -> dict[str, str]:
    """For each column that may be follow-up time, why. The name need not say so, and alone it is not enough."""
    numbers = [column for column in columns if column.form == "number" and len(column.distinct) >= _FEWEST_TIMES]
    spans = [column for column in numbers if column.distinct[0] >= 0 and not names_age(column.name)]
    # The largest of so many chance deviations grows as the root of twice the logarithm of their number.
    least_z = max(_LEAST_Z, np.sqrt(2 * np.log(max(len(spans), 1))))
    shaped = [column for column in spans if _is_cut_short(column, outcome, least_z)]
    if len(shaped) > _MOST_TIMES:
        shaped = [column for column in shaped if _is_named(column, outcome)]
    others = [column for column in numbers if column not in shaped]
    named = [column for column in spans if _is_named(column, outcome)]
    # Once one time is known by both its name and its values, any other would rise and fall with it.
    known = [c for c in named if c in shaped or abs(rank_correlation(c, outcome)) >= _TELLING]
    unnamed = [c for c in shaped if c not in named and not _has_kin(c, others) and (not known or _has_kin(c, known))]
    return {
        column.name: "it starts near zero, and is shorter in one class" if column in shaped else "it is named as such"
        for column in (*named, *unnamed)
    }


def follow_up_question(times: Mapping[str, str], outcome: TypedColumn, settings: ReadSettings) -> Question:
    named = join(f"{quote(name)} ({why})" for name, why in times.items())
    evidence = (
        f"The time for which each patient was followed may be in {named}. That time is not known when a prediction "
        "is made, and as a predictor it would make the results far too good."
    )
    answers = leave_out_or_keep(list(times), "It is follow-up time: leave it out", "It is known at the start: keep it")
    if settings.time is None and len(outcome.levels) <= _MOST_CLASSES:
        modelled = tuple(_modelling(outcome.name, time, list(times), settings) for time in list(times)[:_MOST_TIMES])
        answers = (*modelled, *answers) if _is_status(outcome, settings) else (*answers, *modelled)
    return Question("possible-follow-up", evidence, "Is it follow-up time?", answers, next(iter(times)))


def follow_up_finding(names: Sequence[str]) -> Finding:
    message = f"The model ignores how long each patient was followed, which seems to be in {listing(names)}."
    return Finding("follow-up-time", "warning", message)


def follow_up_dates(columns: Sequence[TypedColumn], outcome: TypedColumn) -> list[tuple[str, str]]:
    """Pairs of dates on which follow-up may have begun and ended. The shortest spans come first."""
    dates = [c for c in columns if c.form == "date" and not c.problem and c.n_missing <= _MOST_BLANK * len(c.values)]
    lengths = {}
    for start, end in permutations(dates[:_MOST_DATES], 2):
        days = replace(end, form="number", values=end.values - start.values)
        if len(days.distinct) < _FEWEST_TIMES or np.mean(days.values < 0) > _MOST_BLANK:
            continue
        starts_early = days.distinct[0] <= _EARLY * days.distinct[-1]
        if (starts_early and names_last_date(end.name)) or _is_cut_short(days, outcome, _LEAST_Z):
            lengths[start.name, end.name] = float(np.nanmedian(days.values))
    return sorted(lengths, key=lengths.__getitem__) if len(outcome.levels) <= _MOST_CLASSES else []


def dates_question(pairs: Sequence[tuple[str, str]], outcome: TypedColumn, settings: ReadSettings) -> Question:
    start, end = pairs[0]
    evidence = (
        f"The time for which each patient was followed may run from {quote(start)} to {quote(end)}. A model of "
        f"{quote(outcome.name)} alone would take those who were followed only briefly as free of the event."
    )
    modelled = [
        Answer.of(
            f"{MODEL_THE_TIME}, from {quote(start)} to {quote(end)}",
            Remedy("data.start", start),
            *_modelling(outcome.name, end, [], settings).remedies,
        )
        for start, end in pairs[:_MOST_TIMES]
    ]
    left_out = Answer.of("Go on without it", Remedy("data.exclude", list(dict.fromkeys(end for _, end in pairs))))
    answers = (*modelled, left_out) if _is_status(outcome, settings) else (left_out, *modelled)
    return Question("possible-follow-up", evidence, "Is it follow-up time?", answers, pairs[0][1])


def _is_status(outcome: TypedColumn, settings: ReadSettings) -> bool:
    """Whether a time to an event is the likeliest reading. It is not where the settings state another task."""
    return settings.task is None and (len(outcome.levels) == 2 or any(map(means_censored, outcome.levels)))


def status_columns(columns: Sequence[TypedColumn], outcome: TypedColumn) -> list[str]:
    """Those that may say whether each value of a continuous outcome is a time to an event, or a censored one."""
    if outcome.distinct[0] < 0:
        return []
    few = [c for c in columns if c.form != "date" and not c.problem and 1 < len(c.distinct) <= _MOST_CLASSES]
    statuses = [c if c.form == "category" else c.with_numbers_as_levels() for c in few if names_status(c.name)]
    return [each.name for each in statuses if _is_named(outcome, each) or _is_cut_short(outcome, each, _LEAST_Z)]


def censored_time_question(time: str, statuses: Sequence[str], settings: ReadSettings) -> Question:
    evidence = (
        f"The outcome {quote(time)} looks like a follow-up time, with its status in {listing(statuses)}. Where "
        "follow-up ended before the event, the true time is longer, and a model of the number would be too short."
    )
    modelled = tuple(_modelling(status, time, statuses, settings) for status in statuses[:_MOST_TIMES])
    as_number = Remedy("data.task", ContinuousReader.task)
    others = (
        Answer.of("Predict the number, and leave the status out", as_number, Remedy("data.exclude", list(statuses))),
        Answer.of("That is no status, and is known at the start: keep it", Remedy("data.include", list(statuses))),
    )
    answers = (*modelled, *others) if settings.task is None else (*others, *modelled)
    return Question("possible-censoring", evidence, "Are some of the times censored?", answers, statuses[0])


def censoring_finding(time: str, statuses: Sequence[str]) -> Finding:
    message = f"The model takes every {quote(time)} as complete, though {listing(statuses)} may mark some as censored."
    return Finding("censoring-ignored", "warning", message)


def _modelling(status: str, time: str, candidates: Sequence[str], settings: ReadSettings) -> Answer:
    """One of the `candidates` is the status or the time. The others belong to other events, and are left out."""
    remedies = [Remedy("data.time", time)]
    if status != settings.outcome:
        remedies.insert(0, Remedy("data.outcome", status))
    if settings.task is not None:
        remedies.append(Remedy("data.task", TimeToEventReader.task))
    if not (others := [name for name in candidates if name not in (status, time)]):
        return Answer.of(MODEL_THE_TIME, *remedies)
    text = f"{MODEL_THE_TIME}, from {quote(time)} and {quote(status)}"
    return Answer.of(text, *remedies, Remedy("data.exclude", others))


def _is_named(column: TypedColumn, outcome: TypedColumn) -> bool:
    """OS is overall survival if some patients died early, and otherwise it may be the pressure in the left eye."""
    starts_early = column.distinct[0] <= _TYPICAL * column.distinct[-1]
    return names_follow_up(column.name, outcome.name) and (starts_early or not has_two_meanings(column.name))


def _is_cut_short(column: TypedColumn, outcome: TypedColumn, least_z: float) -> bool:
    """Whether events fall all through a study, and the patients of one class are followed on towards its end."""
    if len(outcome.levels) > _MOST_CLASSES or column.n_missing > _MOST_BLANK * len(column.values):
        return False
    if len(column.distinct) <= _MOST_SCORE_POINTS and not _is_named(column, outcome):
        return False
    present = ~np.isnan(column.sample)
    times, classes = column.sample[present], outcome.sample[present]
    if column.distinct[0] > _EARLY * column.distinct[-1] or np.mean(times == 0) > _MOST_ZEROS:
        return False
    ranks = pd.Series(times).rank().groupby(classes).mean()
    is_censored = classes == ranks.idxmax()
    censored, events = times[is_censored], times[~is_censored]
    if min(len(censored), len(events)) < FEWEST_PATIENTS:
        return False
    auc = (ranks.max() - (len(censored) + 1) / 2) / len(events)
    z = (auc - 0.5) / np.sqrt((len(times) + 1) / (12 * len(censored) * len(events)))  # Mann and Whitney's
    lower, median, upper, end = np.quantile(censored, [0.25, 0.5, 0.75, _TOP])
    first, middle, last = np.quantile(events, [_FIRST_EVENTS, 0.5, _TOP])
    # A study ends, where a concentration tails off. Days may tail off too, but then events come from the very start.
    is_in_days = column.is_whole and end >= _FEWEST_DAYS
    longest_tail = (_LONGEST_TAIL_DAYS if is_in_days else _LONGEST_TAIL) * (upper - lower)
    has_end = end - upper <= longest_tail and last >= _LATE * end and median >= _TYPICAL * end
    # Death in hospital, say, comes within days, beside survivors who are followed for years.
    is_soon = first <= _FROM_THE_START * middle or middle <= _EARLY * median
    has_start = is_in_days and median >= _TYPICAL_DAYS * end and is_soon
    return bool(first <= _EARLY * end and (has_end or has_start) and auc >= _LEAST_AUC and z >= least_z)


def _has_kin(column: TypedColumn, others: Sequence[TypedColumn]) -> bool:
    complete = (other for other in others if other.n_missing <= _MOST_BLANK * len(other.values))
    return any(rank_correlation(column, other) >= _KIN for other in complete)
