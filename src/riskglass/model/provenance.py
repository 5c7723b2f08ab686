"""Where a model came from."""

from pydantic import BaseModel, ConfigDict, Field


class Provenance(BaseModel):
    """Where a model came from. It has no path or time, so the same study gives the same file.

    `design` says how `Model.performance` was measured, and `optimistic` that a patient could be on both sides.
    `caveats` has a sentence for each doubt about those figures, and `changes` one for each change since fitting.
    `fingerprint` is a few coarse bits of the whole development cohort, by which a validation recognises it.
    """

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    versions: dict[str, str] = {}
    seed: int | None = None
    rows: int | None = None
    patients: int | None = None
    events: int | None = None
    fingerprint: str = Field(default="", pattern=r"^[01]{0,64}$")
    target_prevalence: float | None = None
    design: str = ""
    optimistic: bool = False
    simulated: bool = False  # whether it was fitted on simulated data
    intended_use: str = ""
    caveats: tuple[str, ...] = ()
    changes: tuple[str, ...] = ()
