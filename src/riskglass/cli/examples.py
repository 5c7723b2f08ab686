"""The published studies that `riskglass example` reruns. Each is a plan in `plans/`, and has no code of its own."""

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from riskglass.errors import RiskglassError

if TYPE_CHECKING:
    from riskglass.data.cohort import Cohort
    from riskglass.study.planning.plan import Plan

PLANS = Path(__file__).with_name("plans")
ON_PPMI = ("ppmi", "putamen")  # whose data may not be passed on, so that a simulated cohort stands in


def plan_file(name: str) -> Path:
    files = {path.stem: path for path in sorted(PLANS.glob("*.toml"))}
    if name not in files:
        raise RiskglassError(f"There is no example {name!r}. Choose from {', '.join(files)}.")
    return files[name]


def example_cohort(name: str, plan: "Plan", data: Path | None) -> "Cohort":
    if data is None and name not in ON_PPMI:
        raise RiskglassError(
            f"This example needs its data: give the file with --data. {plan.context.data_availability}"
        )
    from riskglass.data.reading import read_cohort

    if data is not None:
        return read_cohort(data, settings=plan.read_settings)
    from riskglass.data.ppmi.simulation import simulate_ppmi

    with tempfile.TemporaryDirectory() as scratch:
        return read_cohort(simulate_ppmi(Path(scratch, "simulated PPMI-shaped cohort")), settings=plan.read_settings)
