import ast
import pickle
import re
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import riskglass as rg
from riskglass.cli.remedies import InTerminal
from riskglass.messages import Advice, Hint, InPython, Message, Remedy, WithoutAdvice, toml, worded

MESSAGE = "Note: " + Message(
    "Choose the event",
    Hint(Remedy("data.event", "a b")),
    ".",
    Advice("Or give ", Remedy("data.missing", ["?"], "IOP"), "."),
)


@pytest.mark.parametrize(
    ("style", "expected"),
    [
        (InPython(), "Note: Choose the event (event='a b'). Or give missing={'IOP': ['?']}."),
        (WithoutAdvice(), "Note: Choose the event (--event 'a b')."),
        (
            InTerminal(frozenset({"--event"})),
            """Note: Choose the event (--event 'a b'). Or give the setting missing."IOP" = ["?"] ([data] in a plan).""",
        ),
    ],
)
def test_each_interface_words_a_remedy_in_its_own_terms(style, expected):
    assert worded(MESSAGE, style) == expected


def test_an_error_keeps_its_remedies_as_data_also_from_another_process():
    error = pickle.loads(pickle.dumps(rg.DataError(MESSAGE)))
    assert str(error) == worded(MESSAGE, InPython())
    assert [remedy.to_json() for remedy in error.remedies] == [
        {"setting": "data.event", "value": "a b", "column": None},
        {"setting": "data.missing", "value": ["?"], "column": "IOP"},
    ]


@given(st.dictionaries(st.text(), st.one_of(st.text(), st.booleans(), st.lists(st.integers(0, 9))), min_size=1))
def test_a_value_is_written_as_a_plan_reads_it(value):
    assert tomllib.loads(f"key = {toml(value)}")["key"] == value


def test_no_layer_below_the_interfaces_writes_a_flag_or_a_line_of_a_plan():
    typed, source, found = re.compile(r"(^|[ (])--[a-z]{3}|in a plan\)|\] in the plan"), Path(rg.__file__).parent, []
    for layer in ("stats", "data", "model", "estimators", "study", "synthesis"):
        for path in (source / layer).rglob("*.py"):
            tree = ast.parse(path.read_text("utf-8"))
            docstrings = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
            texts = [node for node in ast.walk(tree) if isinstance(node, ast.Constant) and id(node) not in docstrings]
            found += [(path.name, node.lineno) for node in texts if typed.search(str(node.value))]
    assert found == []
