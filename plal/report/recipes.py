"""What was measured at each recipe."""

from collections.abc import Sequence
from statistics import fmean, stdev

from plal.campaign.findings import Measured
from plal.campaign.quantities import Setting
from plal.campaign.samples import Sample
from plal.campaign.spec import CampaignSpec
from plal.campaign.wording import heading, setting
from plal.report.answer import Grid, mean_and_spread


def recipe_grid(spec: CampaignSpec, samples: Sequence[Sample]) -> Grid:
    """The most repeated recipes come first."""
    groups: dict[tuple[Setting, ...], list[dict[str, float]]] = {}
    for sample in samples:
        recipe = sample.recipe
        groups.setdefault(tuple(recipe[name] for name in spec.parameters), []).append(sample.values)
    rows = [
        [*map(setting, recipe), *(_summary(name, replicates) for name in spec.outputs)]
        for recipe, replicates in sorted(groups.items(), key=lambda group: -len(group[1]))
    ]
    headings = [heading(name, one.unit) for name, one in spec.parameters.items()]
    return Grid(headings + [heading(name, one.unit) for name, one in spec.outputs.items()], rows)


def _summary(output: str, replicates: Sequence[dict[str, float]]) -> str:
    values = [replicate[output] for replicate in replicates if output in replicate]
    if not values:
        return ""
    spread = stdev(values) if len(values) > 1 else None
    return mean_and_spread(Measured(mean=fmean(values), sd=spread, n=len(values)))
