import numpy as np
import pytest

from riskglass.errors import DataError
from riskglass.stats import calibration_curve
from riskglass.stats.targets.registry import TARGETS


@pytest.mark.parametrize(("task", "n_classes"), [("binary", 2), ("multiclass", 4)])
def test_the_counts_of_some_rows_are_those_of_a_plain_loop(task, n_classes):
    rng = np.random.default_rng(0)
    y, patients, rows = rng.integers(n_classes, size=60), rng.integers(25, size=60), rng.permutation(60)[:30]
    taken = TARGETS[task](y, n_classes).take(rows)
    by_class = [[row for row in rows if y[row] == code] for code in range(n_classes)]
    assert taken.class_sizes.tolist() == [len(own) for own in by_class]
    assert taken.patients_by_class(patients[rows]) == [len({patients[row] for row in own}) for own in by_class]
    assert taken.n_events == (len(by_class[1]) if task == "binary" else None)


def test_an_unknown_kind_of_outcome_is_refused():
    with pytest.raises(DataError, match="The task is 'survival'"):
        calibration_curve([0, 1, 0, 1], [0.1, 0.8, 0.3, 0.6], task="survival")
