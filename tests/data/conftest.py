import itertools

import pandas as pd
import pytest

from riskglass.data.reading import read_cohort
from tests.data.tables import CLEAN


@pytest.fixture
def table():
    """The made-up clean cohort, with every cell as the text that the file has."""
    return pd.read_csv(CLEAN, dtype=object)


@pytest.fixture(scope="session")
def clean():
    return read_cohort(CLEAN, "diagnosis")


@pytest.fixture
def saved(tmp_path):
    """Write text, bytes or a frame to a new file."""
    numbers = itertools.count()

    def save(content, **options):
        path = tmp_path / f"table-{next(numbers)}.csv"
        if isinstance(content, pd.DataFrame):
            content.to_csv(path, index=False, **options)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
