"""What a model cannot vouch for in one new patient's values. A warning stays data until it is shown."""

from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class RowWarning:
    """A warning about one row.

    Attributes
    ----------
    code : str
        Stable, such as "out-of-range".
    variable : str or None
        The name of the variable, or None for a warning about the whole row.
    text : str
        Whole sentences for a clinician, with no flag or plan key. They may quote the row's value.
    withholds : bool
        Whether the row gets no prediction.
    """

    code: str
    variable: str | None
    text: str
    withholds: bool = False


def join_warnings(warnings: Iterable[RowWarning]) -> str:
    """A row's warnings as one text, as in the `warnings` column of `Model.predict`."""
    return " ".join(warning.text for warning in warnings)
