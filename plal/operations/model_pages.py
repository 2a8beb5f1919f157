"""A campaign's models, as plain data, as tables and as parts of its report."""

from collections.abc import Sequence

from plal.campaign.spec import CampaignSpec
from plal.campaign.wording import count, figure, with_unit
from plal.operations.campaign import Campaign
from plal.operations.drift import Scrutiny, scrutinise
from plal.operations.learning import retrain
from plal.operations.registry import Version, champions, history, refit_champions
from plal.report.answer import Grid
from plal.report.forecasts import asked_against_got, drift_figure
from plal.report.leaderboard import hyperparameters_in_words, score_cells
from plal.report.leaderboard_page import leaderboard_part
from plal.report.pages import Part

_VERSIONS_SHOWN = 10


class Overview(Scrutiny):
    champions: dict[str, Version]
    """Each with the leaderboard that chose it."""
    versions: list[Version]
    """Every promotion, oldest first."""


def overview(campaign: Campaign) -> Overview:
    model = retrain(campaign)
    refit_champions(campaign, model)
    versions = history(campaign)
    serving = {version.output: version for version in versions}
    return Overview(
        **dict(scrutinise(campaign, model)),
        champions={name: serving[name] for name in model.spec.outputs if name in serving},
        versions=versions,
    )


def versions_grid(current: Overview, output: str) -> Grid:
    """The latest promotions of one output, newest first."""
    versions = [one for one in reversed(current.versions) if one.output == output]
    rows = [
        [str(one.version), _when(one), one.family, str(one.rows), _rmse(one), one.why]
        for one in versions[:_VERSIONS_SHOWN]
    ]
    if more := len(versions[_VERSIONS_SHOWN:]):
        rows.append(["", "", "", "", "", f"and {more} earlier, which --json lists"])
    return Grid(["version", "since", "model", "samples", "RMSE", "why"], rows)


def side_by_side(versions: Sequence[Version]) -> Grid:
    columns = [
        {
            "output": one.output,
            "model": one.family,
            "hyperparameters": hyperparameters_in_words(one.hyperparameters),
            "samples": str(one.rows),
            "data": one.fingerprint[:12],
            "scored on": count(one.leaderboard.rows, "sample"),
            **score_cells(one.leaderboard[one.family]),
            "seed": str(one.seed),
            "libraries": ", ".join(f"{name} {number}" for name, number in one.libraries.items()),
            "registered": _when(one),
            "why": one.why,
        }
        for one in versions
    ]
    return Grid(
        ["", *(f"version {one.version}" for one in versions)],
        [[key, *(column[key] for column in columns)] for key in columns[0]],
    )


def validation_grid(scrutiny: Scrutiny) -> Grid:
    rows = [
        [
            one.sample,
            one.output,
            figure(one.asked),
            "not yet" if one.got is None else figure(one.got),
        ]
        for one in scrutiny.validation
    ]
    return Grid(["sample", "output", "asked", "got"], rows)


def _when(version: Version) -> str:
    return f"{version.at.astimezone():%Y-%m-%d %H:%M}"


def _rmse(version: Version) -> str:
    """A refit is not scored anew, so it shows the score of the comparison that chose it."""
    board = version.leaderboard
    rmse = with_unit(figure(board[version.family].rmse), board.unit)
    return rmse if version.compared == version.fingerprint else f"{rmse}, on {board.rows}"


def model_parts(campaign: Campaign) -> list[Part]:
    """Leaderboards, the diagnostics of each goal's champion, and predictions against samples."""
    from plal.recommender.zoo.diagnostics import diagnose
    from plal.report.diagnostics import diagnostic_parts

    model, parts = retrain(campaign), []
    for name, (blueprint, version) in champions(campaign, model).items():
        if version:
            parts.append(leaderboard_part(version.leaderboard, serving=version.family))
        if name in model.spec.goals:
            parts += diagnostic_parts(diagnose(blueprint))
    return parts + forecast_parts(model.spec, scrutinise(campaign, model))


def forecast_parts(spec: CampaignSpec, scrutiny: Scrutiny) -> list[Part]:
    figures = [
        drift_figure(name, drift.forecasts, drift.shift)
        for name, drift in scrutiny.drift.items()
        if drift.forecasts and (drift.shift or name in spec.goals)
    ]
    for name, output in spec.outputs.items():
        rows = [one for one in scrutiny.validation if one.output == name and one.got is not None]
        if rows:
            figures.append(asked_against_got(name, output.unit, [one.model_dump() for one in rows]))
    return [Part("Samples against their predictions", figures=figures)] if figures else []
