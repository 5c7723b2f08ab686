"""A scorer as plain lists: an intercept, and terms that the page's script looks up one by one."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from riskglass.data.schema import Schema
from riskglass.model.scorers.base import AdditiveScorer
from riskglass.model.scorers.densities import DensityScorer
from riskglass.model.scorers.rule_scorer import OPEN, RuleScorer
from riskglass.model.scorers.splines import SplineScorer
from riskglass.model.scorers.tables import TableScorer

Term = dict[str, Any]


def listed(scorer: Any, schema: Schema) -> dict[str, Any]:
    if isinstance(scorer, RuleScorer):
        return _scorer(scorer, _rules(scorer)) | {"isRuleSet": True}
    if isinstance(scorer, TableScorer):
        return _scorer(scorer, [_table(*parts) for parts in _tables(scorer)])
    return _scorer(scorer, [_main_effect(scorer, place, len(own.levels)) for place, own in enumerate(schema.variables)])


def _scorer(scorer: AdditiveScorer | RuleScorer, terms: list[Term]) -> dict[str, Any]:
    return {"intercept": scorer.intercept.tolist(), "terms": terms}


def _tables(scorer: TableScorer) -> Iterator[tuple[tuple[int, ...], list[np.ndarray], np.ndarray]]:
    for term, variables in enumerate(scorer.terms):
        cuts = [scorer.cuts(term, axis) for axis in range(len(variables))]
        yield variables, cuts, scorer.grid(term).reshape(-1, len(scorer.intercept))


def _table(variables: tuple[int, ...], cuts: list[np.ndarray], cells: np.ndarray) -> Term:
    """`cells` has the shape (cells, outputs)."""
    return {"kind": "table", "variables": variables, "cuts": [own.tolist() for own in cuts], "cells": cells.tolist()}


def _main_effect(scorer: SplineScorer | DensityScorer, variable: int, n_levels: int) -> Term:
    if n_levels:
        codes = np.arange(n_levels, dtype=float)
        return _table((variable,), [codes[1:]], scorer.term_scores(variable, np.append(np.nan, codes)[:, None]))
    term: Term = {"variables": [variable]}
    if isinstance(scorer, SplineScorer):
        knots, curves, missing = scorer.knots[variable], scorer.curves[variable].T, scorer.missing[variable]
        return term | {
            "kind": "spline",
            "knots": knots.tolist(),
            "curves": curves.tolist(),
            "missing": missing.tolist(),
        }
    mixtures = np.stack([scorer.shares[variable].T, scorer.means[variable].T, scorer.spreads[variable].T], axis=-1)
    return term | {"kind": "density", "mixtures": mixtures.tolist(), "slope": scorer.slope.item()}


def _rules(scorer: RuleScorer) -> list[Term]:
    return [
        {
            "kind": "rule",
            "variables": [each.variable for each in rule.conditions],
            # JSON has no infinity, and the form takes no number as large as OPEN.
            "conditions": [
                (*np.clip([each.low, each.high], -OPEN, OPEN).tolist(), each.levels, each.or_missing)
                for each in rule.conditions
            ],
            "points": rule.points,
        }
        for rule in scorer.rules
    ]
