"""What answers questions about recipes: a campaign's models, or models of any table."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

import pandas as pd
from pydantic import ValidationError

from plal.campaign.errors import PlalError
from plal.campaign.quantities import Output
from plal.campaign.spec import CampaignSpec
from plal.operations.campaign import Campaign
from plal.operations.datasets import campaign_datasets
from plal.operations.learning import Model, retrain
from plal.operations.registry import champions
from plal.operations.table_datasets import TableData
from plal.recommender.planner import Planner
from plal.recommender.zoo.dataset import Blueprint, Dataset
from plal.recommender.zoo.leaderboard import GAUSSIAN_PROCESS
from plal.recommender.zoo.lookup import measured_rows


@dataclass(frozen=True)
class Adviser:
    spec: CampaignSpec
    planner: Planner
    datasets: dict[str, Dataset]
    champions: Callable[[], dict[str, Blueprint]]
    """For each output that has enough data."""
    version: int | None = None
    """The planner's, in a campaign."""


def campaign_adviser(campaign: Campaign, model: Model | None = None) -> Adviser:
    current = model or retrain(campaign)
    return Adviser(
        current.spec,
        current.planner(),
        campaign_datasets(current),
        lambda: {name: one for name, (one, _) in champions(campaign, current).items()},
        current.version,
    )


def table_adviser(path: Path, data: TableData) -> Adviser:
    """A table has no registry, so the planner's Gaussian process is its champion."""
    datasets = data.datasets
    inputs = next(iter(datasets.values())).inputs
    # A spec must have a goal. One that half the rows meet tells the planner nothing false.
    outputs = {name: Output(min=median(one.values)) for name, one in datasets.items()}
    try:
        spec = CampaignSpec(name=path.name, parameters=inputs, outputs=outputs)
    except ValidationError as error:
        raise PlalError(f"{path.name}: {error.errors()[0]['ctx']['error']}.") from None
    planner = Planner(spec)
    planner.tell(pd.DataFrame(row.recipe | row.values for row in measured_rows(datasets.values())))
    stand_ins = {
        name: Blueprint(dataset=one, family=GAUSSIAN_PROCESS) for name, one in datasets.items()
    }
    return Adviser(spec, planner, datasets, lambda: stand_ins)
