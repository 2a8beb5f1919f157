"""The kinds of Plotly trace that the figures of models share."""

from collections.abc import Iterable, Sequence
from typing import Any

from plal.report.figure import BLUE, GREY, Trace, as_text

MOST_DOTS = 2000
"""More are thinned evenly. A figure's rows keep them all."""


def dots(
    x: Sequence[Any], y: Sequence[Any], labels: Sequence[str], name: str = "", colour: str = BLUE
) -> Trace:
    step = len(labels) // MOST_DOTS + 1
    return {
        "name": name,
        "x": list(x[::step]),
        "y": list(y[::step]),
        "text": [as_text(label) for label in labels[::step]],
        "mode": "markers",
        "marker": {"color": colour, "size": 7 if len(labels) < 300 else 4, "opacity": 0.7},
        "showlegend": bool(name),
    }


def line(x: Iterable[Any], y: Iterable[Any], name: str, colour: str = BLUE, **style: Any) -> Trace:
    return {
        "name": name,
        "x": list(x),
        "y": list(y),
        "mode": "lines",
        "line": {"color": colour, "width": 2, **style},
        "showlegend": bool(name),
    }


def guide(x: Iterable[Any], y: Iterable[Any], name: str = "", colour: str = GREY) -> Trace:
    return line(x, y, name, colour, dash="dash", width=1.5) | {"hoverinfo": "skip"}


def levels(across: Sequence[float], heights: Iterable[float], name: str = "") -> Trace:
    """Horizontal guides, as one trace."""
    ends = [(x, height) for height in heights for x in (min(across), max(across), None)]
    return guide((x for x, _ in ends), (None if x is None else y for x, y in ends), name)


def diagonal(values: Sequence[float], name: str) -> Trace:
    ends = [min(values), max(values)]
    return guide(ends, ends, name)


def as_rows(**columns: Iterable[Any]) -> list[dict[str, Any]]:
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]
