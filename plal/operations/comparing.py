"""`plal compare`: the leaderboard of a table or a campaign, and its page."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from plal.campaign.errors import PlalError
from plal.operations.campaign import Campaign
from plal.operations.datasets import campaign_datasets
from plal.operations.learning import retrain
from plal.operations.typed import name_among
from plal.recommender.zoo.comparison import Progress, compare
from plal.recommender.zoo.dataset import Blueprint, Dataset
from plal.recommender.zoo.diagnostics import diagnose
from plal.recommender.zoo.leaderboard import Leaderboard, Method
from plal.report.diagnostics import diagnostic_parts
from plal.report.leaderboard_page import leaderboard_part
from plal.report.pages import Part, write_parts


@dataclass(frozen=True)
class Comparison:
    dataset: Dataset
    leaderboard: Leaderboard

    def parts(self) -> list[Part]:
        board = self.leaderboard
        champion = Blueprint(
            dataset=self.dataset,
            family=board.champion,
            hyperparameters=board[board.champion].hyperparameters,
            seed=board.method.seed,
        )
        return [leaderboard_part(board), *diagnostic_parts(diagnose(champion, board.method))]


def chosen_datasets(campaign: Campaign, outputs: Sequence[str]) -> tuple[int, list[Dataset]]:
    """The campaign's seed, and the outputs named, or else all with enough data, goals first."""
    model = retrain(campaign)
    datasets = campaign_datasets(model)
    if outputs:
        return model.spec.seed, [datasets[name_among(typed, datasets)] for typed in outputs]
    ordered = sorted(datasets.values(), key=lambda dataset: not dataset.quantity.has_goal)
    if enough := [dataset for dataset in ordered if not dataset.shortcoming]:
        return model.spec.seed, enough
    raise PlalError(str(ordered[0].shortcoming))


def compare_all(
    datasets: Sequence[Dataset],
    method: Method,
    families: Collection[str] = (),
    progress: Progress | None = None,
) -> list[Comparison]:
    return [Comparison(one, compare(one, method, families, progress)) for one in datasets]


def write_comparison(
    path: Path,
    name: str,
    account: Sequence[str],
    comparisons: Sequence[Comparison],
    *,
    simulated: bool,
) -> Path:
    parts = [part for comparison in comparisons for part in comparison.parts()]
    return write_parts(path, f"Models of {name}", " ".join(account), parts, simulated=simulated)
