import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def eyes() -> pd.DataFrame:
    """A simulated table with terse names and coded levels."""
    rng = np.random.default_rng(0)
    psd, grade = rng.gamma(3, 1.5, 200).round(2), rng.integers(1, 4, 200)
    return pd.DataFrame(
        {
            "xpsd": psd,
            "xiop": rng.normal(17, 3, 200).round(1),
            "xsex": rng.integers(1, 3, 200),
            "xgrade": grade,
            "xdx": (psd + grade + rng.normal(0, 2, 200) > 7).astype(int),
        }
    )


@pytest.fixture
def dictionary_file(tmp_path):
    path = tmp_path / "dictionary.csv"
    path.write_text(
        "Column,Label,Unit,Role,Kind,Levels,Missing codes,Minimum,Maximum\n"
        "xpsd,Pattern standard deviation,dB,,,,,0,40\n"
        "xiop,Intraocular pressure,mmHg,,,,777,1,80\n"
        "xsex,Sex,,,,1 = Man | 2 = Woman,,,\n"
        "xgrade,Angle,,,ordinal,3 = Open | 2 = Narrow | 1 = Closed,,,\n"
        "xdx,Glaucoma,,outcome,,,,,\n"
    )
    return path
