"""The plan's `[selection]` table."""

from typing import Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

MOST_FOR_EXHAUSTIVE = 12


class Selection(BaseModel):
    """Choose variables within each training fold: drop the correlated, filter by chi-square, then search."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    max_correlation: float | None = Field(default=None, gt=0, le=1)
    keep: int = Field(default=10, ge=0, le=200)  # after the chi-square filter; 0 is no filter
    search: Literal["auto", "exhaustive", "forward", "none"] = "auto"
    judge: Literal["additive", "model"] = "additive"  # what is fitted to score a combination
    folds: int = Field(default=5, ge=2, le=20)

    @model_validator(mode="before")
    @classmethod
    def _correlation_alone_does_no_more(cls, given: Any) -> Any:
        alone = isinstance(given, dict) and set(given) == {"max_correlation"}
        return given | {"keep": 0, "search": "none"} if alone else given

    @model_validator(mode="after")
    def _can_finish(self) -> Self:
        if self.search != "none" and not self.keep:
            raise ValueError("a search needs `keep`, the number of variables to search among, from 1 to 200")
        if self.search == "exhaustive" and self.keep > MOST_FOR_EXHAUSTIVE:
            raise ValueError(f"search 'exhaustive' needs `keep` of {MOST_FOR_EXHAUSTIVE} or less. Or choose 'forward'")
        return self
