import pandas as pd
import pytest

from riskglass import Plan, read_cohort, run_study
from riskglass.cli.explaining import explain_patients


@pytest.mark.parametrize(
    ("rows", "said", "unsaid"),
    [
        ([2], [], ["impossible"]),
        ([3], ["Row 3: The value of age is impossible"], ["1 row of 3"]),
        ([], ["1 row of 3", "impossible"], []),
    ],
)
def test_the_warnings_are_those_of_the_chosen_rows(tmp_path, capsys, rows, said, unsaid):
    frame = pd.DataFrame(
        {"age": [40 + row * 7 % 31 for row in range(80)], "pulse": [60 + row * 5 % 23 for row in range(80)]}
    )
    cohort = read_cohort(frame.assign(ill=(frame.age + frame.index % 20 > 64).astype(int)), "ill")
    plan = Plan(models=["regression"], validation={"folds": 2, "repeats": 1, "refits": 0})
    model = run_study(cohort, plan, n_jobs=1).model
    (tmp_path / "new.csv").write_text("age,pulse\n50,70\n600,70\n50,\n")
    explain_patients(model, model.conform(tmp_path / "new.csv"), tmp_path / "a.html", rows, False, None)
    printed = "".join(line for line in capsys.readouterr().err.splitlines() if line.startswith("Warning"))
    assert [words for words in (*said, *unsaid) if words in printed] == said
