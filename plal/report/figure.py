"""A figure: its Plotly description, and the numbers behind it."""

import html
import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from plal.campaign.csv_text import csv_text
from plal.campaign.wording import heading

# Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, VERMILION, SKY, PURPLE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#D55E00",
    "#56B4E9",
    "#CC79A7",
)
GREY = "#6B7280"
TARGET_FILL = "rgba(0, 158, 115, 0.14)"

Trace = dict[str, Any]

_LAYOUT = {
    "font": {"family": "system-ui, 'Segoe UI', sans-serif", "size": 13, "color": "#1F2937"},
    "margin": {"l": 60, "r": 16, "t": 36, "b": 48},
    "height": 360,
    "legend": {"orientation": "h", "x": 0, "y": 1.0, "yanchor": "bottom"},
    "hovermode": "closest",
}


@dataclass(frozen=True)
class Figure:
    title: str
    caption: str
    traces: list[Trace]
    layout: dict[str, Any]
    rows: list[dict[str, Any]]

    @property
    def slug(self) -> str:
        return re.sub(r"\W+", "-", self.title.lower(), flags=re.ASCII).strip("-")[:60]

    @cached_property
    def csv(self) -> str:
        return csv_text(self.rows)

    @property
    def plotly(self) -> dict[str, Any]:
        return {"data": self.traces, "layout": _LAYOUT | self.layout}


def as_text(text: str) -> str:
    """Plotly reads some HTML in its labels, and users' names must stay text."""
    return html.escape(text, quote=False)


def axis(name: str, unit: str = "", **options: Any) -> dict[str, Any]:
    return {
        "title": {"text": as_text(heading(name, unit))},
        "gridcolor": "#E5E7EB",
        "zeroline": False,
        "automargin": True,
        **options,
    }
