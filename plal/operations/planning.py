"""Planning the next batch of the search."""

from collections.abc import Iterable

from plal.campaign.errors import PlalError
from plal.campaign.findings import Proposal
from plal.campaign.quantities import Recipe
from plal.campaign.rig import RigSpec
from plal.campaign.samples import Sample
from plal.campaign.spec import CampaignSpec
from plal.campaign.wording import recipe_in_words
from plal.operations.campaign import Campaign
from plal.operations.learning import Model, retrain


def plan_batch(
    campaign: Campaign, rig: RigSpec, *, size: int | None = None, another: bool = False
) -> list[Sample]:
    """The open samples, after planning a batch if there were none or `another` is wanted.

    Empty once there is a verdict or the budget is spent.
    """
    while True:
        model = retrain(campaign)
        samples = model.samples
        still_open = [sample for sample in samples if sample.is_open]
        if still_open and not another:
            return still_open
        room = model.spec.max_samples - sum(sample.spends_budget for sample in samples)
        if model.findings.verdict.status != "searching" or room <= 0:
            return still_open
        proposals = _propose(campaign, model, still_open, min(size or model.spec.batch_size, room))
        refuse_what_the_rig_cannot_do(rig, model.spec, [one.recipe for one in proposals])
        with campaign.write() as ledger:
            # Proposing is too slow to do under the lock, so see that nobody got there first.
            if ledger.spec != model.spec or len(ledger.samples()) != len(samples):
                continue
            recipes = [(one.recipe, one.model_dump(exclude={"recipe"})) for one in proposals]
            return still_open + ledger.add_batch("search", recipes, model_version=model.version)


def _propose(campaign: Campaign, model: Model, pending: list[Sample], size: int) -> list[Proposal]:
    import pandas as pd

    from plal.operations.recommending import propose

    model.planner().add_pending(pd.DataFrame([sample.recipe for sample in pending]))
    return propose(campaign, model, size)


def refuse_what_the_rig_cannot_do(
    rig: RigSpec, spec: CampaignSpec, recipes: Iterable[Recipe]
) -> None:
    for recipe in recipes:
        if refusals := rig.refusals(spec, recipe):
            raise PlalError(
                f"The rig cannot make {recipe_in_words(spec, recipe)}. {' '.join(refusals)}"
            )
