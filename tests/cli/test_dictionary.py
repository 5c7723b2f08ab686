import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from riskglass.cli.app import app
from riskglass.data.dictionary.reading import read_dictionary
from riskglass.errors import RiskglassError


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def test_inspect_drafts_a_dictionary_whose_questions_stay_open_and_never_writes_over_it(tmp_path):
    rng = np.random.default_rng(0)
    table, draft = tmp_path / "simulated.csv", tmp_path / "draft.xlsx"
    pd.DataFrame({"x": rng.normal(size=60).round(2), "arm": rng.choice(["A", "B"], 60)}).to_csv(table, index=False)
    assert run("inspect", table, "--outcome", "arm", "--write-dictionary", draft).exit_code == 0
    assert [each.question.code for each in read_dictionary(draft).questions] == ["event"]
    for command in (["inspect"], ["fit", "--out", tmp_path / "out"], ["synthesize", "--out", tmp_path / "s.csv"]):
        with pytest.raises(RiskglassError, match="nothing says which is the event"):
            run(*command, table, "--dictionary", draft)
    with pytest.raises(RiskglassError, match="may have been filled in"):
        run("inspect", table, "--write-dictionary", draft)
