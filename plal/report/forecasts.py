"""Figures of samples against what was said of them beforehand."""

from collections.abc import Sequence
from typing import Any

from plal.recommender.zoo.drift import Z90, Forecast, Shift
from plal.report.figure import VERMILION, Figure, axis
from plal.report.traces import as_rows, diagonal, dots, levels


def drift_figure(output: str, forecasts: Sequence[Forecast], shift: Shift | None) -> Figure:
    names, surprises = [one.sample for one in forecasts], [one.surprise for one in forecasts]
    order = range(1, len(names) + 1)
    start = names.index(shift.since) if shift else len(names)
    traces = [
        levels([0.5, len(names) + 0.5], [-Z90, Z90], "90% band"),
        dots(order[:start], surprises[:start], names[:start], "samples"),
        dots(order[start:], surprises[start:], names[start:], "since the shift", VERMILION),
    ]
    return Figure(
        f"Drift in {output}",
        "Each sample against the prediction made before it. A run on one side is a shift.",
        traces,
        {"xaxis": axis("samples, in the order made"), "yaxis": axis("measured − predicted", "SDs")},
        as_rows(
            sample=names,
            measured=[one.value for one in forecasts],
            predicted=[one.predicted.mean for one in forecasts],
            surprise=surprises,
        ),
    )


def asked_against_got(output: str, unit: str, rows: list[dict[str, Any]]) -> Figure:
    """Each row has `sample`, `asked` and `got`."""
    names, asked, got = ([row[key] for row in rows] for key in ("sample", "asked", "got"))
    return Figure(
        f"Asked against got: {output}",
        "Samples of the recipes recommended for random wishes.",
        [diagonal(asked + got, "as asked"), dots(asked, got, names, "samples")],
        {"xaxis": axis(f"{output} asked", unit), "yaxis": axis(f"{output} got", unit)},
        rows,
    )
