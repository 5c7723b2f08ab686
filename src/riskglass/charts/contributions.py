"""What each term adds to one prediction, or to two that are set side by side."""

from collections.abc import Sequence
from typing import Any

import altair as alt
import numpy as np

from riskglass.charts import theme
from riskglass.charts.parts import Chart, grid, padded, panel, plot, row_labels, x_axis
from riskglass.charts.text import brief, distinct, printable, shortened
from riskglass.model.explanation import Explanation

CALIBRATION = "Calibration step"
ROW = 21


def contribution_bars(explanation: Explanation, title: str = "", subtitle: str = "", most: int = 12) -> Chart:
    """The largest terms of one prediction, the sum of the rest, and the calibration step if the model has one."""
    terms = _by_name(explanation)
    shown = _largest([terms], most)
    labels = [f"{shortened(name, 38)} = {terms[name][0]}" if terms[name][0] else name for name in shown]
    names, sizes = _rows([explanation], shown, labels)
    layers = _bars(names, sizes[0], [""] * len(names), explanation.scale, padded([0, *sizes[0]], 0.17), labelled=True)
    return _titled(panel(layers, 380, ROW * len(names)), title, subtitle, 76)


def paired_bars(explanations: Sequence[Explanation], titles: Sequence[tuple[str, str]], most: int = 10) -> Chart:
    """The same terms in a panel for each explanation, on one scale where their units are the same."""
    every = [_by_name(explanation) for explanation in explanations]
    shown = _largest(every, most)
    names, sizes = _rows(explanations, shown, [shortened(name, 30) for name in shown])
    panels = []
    for place, (explanation, terms) in enumerate(zip(explanations, every, strict=True)):
        alike = [other.scale == explanation.scale for other in explanations]
        values = [shortened(terms[name][0], 20) if name in terms else "not in this model" for name in shown]
        span = padded([0, *sizes[alike].ravel()], 0.24)
        layers = _bars(names, sizes[place], [*values, "", ""][: len(names)], explanation.scale, span, place == 0)
        panels.append(_titled(panel(layers, 260, ROW * len(names)), *titles[place], 44))
    return grid(panels, columns=len(panels))


def _by_name(explanation: Explanation) -> dict[str, tuple[str, float]]:
    values = (
        [""] * len(explanation.terms) if explanation.rules else map(brief, explanation.values)
    )  # a rule names its own
    parts = zip(values, explanation.contributions.tolist(), strict=True)
    return dict(zip(distinct(explanation.terms, 1000), parts, strict=True))


def _largest(every: Sequence[dict[str, tuple[str, float]]], most: int) -> list[str]:
    """The terms with the largest share of any explanation. One term alone is never called the rest."""
    shares: dict[str, float] = {}
    for terms in every:
        total = sum(abs(size) for _, size in terms.values()) or 1
        shares |= {name: max(abs(size) / total, shares.get(name, 0)) for name, (_, size) in terms.items()}
    return sorted(shares, key=lambda name: -shares[name])[: most + (len(shares) == most + 1)]


def _rows(explanations: Sequence[Explanation], shown: list[str], labels: list[str]) -> tuple[list[str], np.ndarray]:
    """The name of each bar, and its size in each explanation, or NaN where that has no such term."""
    every = [_by_name(explanation) for explanation in explanations]
    sizes = [[terms[name][1] if name in terms else np.nan for terms in every] for name in shown]
    if rest := set().union(*every) - set(shown):
        labels = [*labels, f"{len(rest):,} other terms"]
        sizes.append([sum(size for name, (_, size) in terms.items() if name in rest) for terms in every])
    if any(explanation.calibration is not None for explanation in explanations):
        labels = [*labels, CALIBRATION]
        sizes.append([np.nan if each.calibration is None else each.calibration for each in explanations])
    return distinct(labels, 56), np.reshape(sizes, (len(labels), len(explanations))).T


def _bars(
    names: list[str], sizes: np.ndarray, values: list[str], scale: str, span: tuple[float, float], labelled: bool
) -> list[Chart]:
    """Each bar has its size at its end, and any of `values` across the zero line from it."""
    digits = int(np.clip(2 - np.floor(np.log10(np.nanmax(np.abs([0, *sizes])) or 1)), 0, 9))
    texts = ["" if np.isnan(size) else f"{size:+z,.{digits}f}".replace("-", "−") for size in sizes]
    sizes = np.nan_to_num(sizes)
    hues = np.where([name == CALIBRATION for name in names], theme.GREY, np.where(sizes > 0, theme.ORANGE, theme.BLUE))
    if any(values):  # leave room for them on both sides of zero
        span = (min(span[0], -0.6 * span[1]), max(span[1], -0.6 * span[0]))
    bars = plot(label=names, x=sizes, colour=hues).mark_bar(height=13)
    words = plot(
        label=names * 2,
        x=[*sizes, *np.zeros(len(names))],
        text=[*texts, *map(printable, values)],
        right=[*(sizes >= 0), *(sizes < 0)],
        colour=np.repeat([theme.MUTED, theme.INK], len(names)),
    )
    side: dict[str, Any] = {"align": {"expr": "datum.right ? 'left' : 'right'"}, "dx": {"expr": "datum.right ? 4 : -4"}}
    zero: dict[str, Any] = {"gridColor": {"expr": f"datum.value ? '{theme.GRID}' : '{theme.GREY}'"}}
    place: dict[str, Any] = {
        "x": x_axis(f"Contribution ({scale})", span, **zero),
        "y": row_labels(names, domain=False, labels=labelled),
        "color": alt.Color("colour:N", scale=None),
    }
    return [bars.encode(**place), words.mark_text(**side).encode(text="text:N", **place)]


def _titled(chart: Chart, title: str, subtitle: str, limit: int) -> Chart:
    heading = {"text": shortened(printable(title), limit), "subtitle": shortened(printable(subtitle), limit + 10)}
    if title:
        chart.title = heading
    return chart
