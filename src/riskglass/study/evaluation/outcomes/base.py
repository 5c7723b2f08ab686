"""What a study does differently for each kind of outcome."""

from abc import ABC
from dataclasses import dataclass
from typing import ClassVar

from riskglass.data.schema import Task


@dataclass(frozen=True)
class LeadingMeasures:
    """The names of the few measures that each place has room for, in the order shown."""

    summary: tuple[str, ...]  # the report's key figures
    terminal: tuple[str, ...]
    saved_model: tuple[str, ...]  # beside a model at the bedside
    analyses: tuple[str, ...]  # the table of every analysis and model
    groups: tuple[str, ...]  # sites and subgroups
    other_designs: tuple[str, ...]

    @property
    def headline(self) -> str:
        return self.summary[0]


class Evaluation(ABC):
    task: ClassVar[Task]
    leading: ClassVar[LeadingMeasures]
