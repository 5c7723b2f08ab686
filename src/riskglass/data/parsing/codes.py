"""Numbers that name a thing and do not measure one, such as a diagnosis, a hospital or a marital status."""

import re
from collections.abc import Sequence

import numpy as np

from riskglass.data.parsing.columns import TypedColumn
from riskglass.data.parsing.measurements import word_set
from riskglass.data.parsing.names import words_of
from riskglass.data.wording import quote
from riskglass.messages import Remedy
from riskglass.questions import Answer, Question

MOST_CODES = 100  # more than that leave too few patients to each
_PATIENTS_PER_CODE = 4  # on average; a measurement of three digits or more is seldom shared by so many
_LONG_CODE = 100  # the least number of three digits
_SPARSE = 20  # unused numbers for each one that is used
_PADDED = re.compile(r"0\d+(\.\d+)?")
_SHORTEST_PADDED_CODE = 3  # characters; "05" is how some people write 5
_LETTERED = re.compile(r"[A-Z]\d{2,4}(\.\d{1,3})?")  # as ICD-9's V57 and E850.1
_CODED_THINGS = word_set(
    "hospital hosp clinic ward site centre center region country state county district practice surgeon doctor "
    "physician provider marital race ethnic ethnicity religion occupation employment insurance payer language "
    "nationality type subtype code category diagnosis diag dx icd drg cpt histology cause aetiology etiology location "
    "procedure disposition specialty department arm klinik zentrum familienstand hôpital centro civil"
)
_AMOUNTS = word_set(
    "n no num number count total days day weeks months years hours time age stay stays los length duration size "
    "volume beds score visits admissions since per distance anxiety"
)


def is_padded(text: str) -> bool:
    return bool(_PADDED.fullmatch(text))


def is_padded_code(text: str) -> bool:
    """As "0389", which is another diagnosis than "389"."""
    return len(text) >= _SHORTEST_PADDED_CODE and is_padded(text)


def is_lettered_code(text: str) -> bool:
    return bool(_LETTERED.fullmatch(text))


def names_coded_thing(name: str) -> bool:
    words = words_of(name)
    return not _CODED_THINGS.isdisjoint(words) and _AMOUNTS.isdisjoint(words)


def are_surely_codes(name: str, texts: Sequence[str]) -> bool:
    """The name says so, and so do the cells: some have a letter, or a leading zero that fills no fixed width."""
    if not names_coded_thing(name):
        return False
    longest_padded = max(map(len, filter(is_padded_code, texts)), default=0)
    return any(map(is_lettered_code, texts)) or any(text.isdigit() and len(text) < longest_padded for text in texts)


def why_codes(column: TypedColumn, patients: np.ndarray) -> str:
    """What suggests that a column's numbers are codes. Empty if nothing does."""
    distinct = column.distinct
    if column.unit or len(distinct) <= 2 or distinct[0] < 0:
        return ""
    if column.has_leading_zeros:
        return "numbers with leading zeros"
    if not column.is_whole or len(distinct) > MOST_CODES:
        return ""
    if names_coded_thing(column.name):
        return f"{len(distinct)} different whole numbers"
    is_sparse = distinct[0] >= _LONG_CODE and distinct[-1] - distinct[0] > _SPARSE * len(distinct)
    if is_sparse and not _are_rounded(distinct):
        n_patients = len(np.unique(patients[~np.isnan(column.values)]))
        if n_patients >= _PATIENTS_PER_CODE * len(distinct):
            return f"only {len(distinct)} different numbers, long and far apart"
    return ""


def _are_rounded(distinct: np.ndarray) -> bool:
    """As doses are, or multiples of one step, as titres and weeks counted in days are."""
    return bool(np.mean(distinct % 5 == 0) >= 1 / 2) or np.gcd.reduce(distinct.astype(np.int64)) > 1


def codes_question(name: str, why: str) -> Question:
    answers = (
        Answer.of("Codes, in no order", Remedy("data.kinds", "nominal", name)),
        Answer.of("Amounts", Remedy("data.kinds", "numeric", name)),
        Answer.of("Grades, from least to most", Remedy("data.kinds", "ordinal", name)),
    )
    evidence = f"Column {quote(name)} holds {why}."
    return Question("numbers-or-codes", evidence, "Are they codes or amounts?", answers, name)
