"""A leaderboard as a part of a page."""

from plal.campaign.wording import figure
from plal.recommender.zoo.leaderboard import TITLES, Leaderboard
from plal.report.figure import BLUE, GREY, ORANGE, Figure, axis
from plal.report.leaderboard import (
    conclusions,
    hyperparameters_in_words,
    leaderboard_grid,
    method_in_words,
)
from plal.report.pages import Part
from plal.report.traces import guide


def leaderboard_part(board: Leaderboard, serving: str | None = None) -> Part:
    """`serving` is the registry's champion, which keeps its place unless beaten by a margin."""
    marked = serving or board.champion
    paragraphs = [" ".join(conclusions(board)), method_in_words(board)]
    if marked != board.champion:
        winner, holder = TITLES[board.champion], TITLES[marked]
        paragraphs.append(f"Since {winner} has not won by the margin, {holder} still serves.")
    if hyperparameters := board[marked].hyperparameters:
        paragraphs.append(
            f"Hyperparameters of {marked}: {hyperparameters_in_words(hyperparameters)}."
        )
    return Part(
        f"Models of {board.output}",
        paragraphs,
        [leaderboard_grid(board, marked)],
        [_ranking(board, marked)],
    )


def _ranking(board: Leaderboard, marked: str) -> Figure:
    names, errors = [one.name for one in board.models], [one.rmse for one in board.models]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": errors,
        "y": names,
        "text": [figure(error) for error in errors],
        "textposition": "inside",
        "insidetextanchor": "start",
        "marker": {"color": [ORANGE if name == marked else BLUE for name in names]},
        "showlegend": False,
    }
    # One model that has gone wild must not flatten the rest.
    reach = 1.05 * min(errors[-1], 2 * board["mean"].rmse)
    traces = [bars]
    if (floor := board.noise_floor) is not None:
        traces.append(guide([floor] * 2, [names[0], names[-1]], "replicate noise", colour=GREY))
        reach = max(reach, 1.05 * floor)
    return Figure(
        "Error on rows not seen",
        f"Shorter is better. Orange is {TITLES[marked]}.",
        traces,
        {
            "xaxis": axis(f"RMSE of {board.output}", board.unit, range=[0, reach]),
            "yaxis": axis("", type="category", autorange="reversed", dtick=1),
            "showlegend": True,
        },
        [{"model": name, "rmse": error} for name, error in zip(names, errors, strict=True)],
    )
