"""`plal recommend --validate`: samples that test the recommender on random wishes."""

from plal.campaign.errors import PlalError
from plal.campaign.rig import RigSpec
from plal.campaign.samples import Sample
from plal.campaign.wishes import Strategy, Wanted
from plal.campaign.wording import figure, values_in_words
from plal.operations.advisers import Adviser, campaign_adviser
from plal.operations.campaign import Campaign
from plal.operations.planning import refuse_what_the_rig_cannot_do
from plal.operations.recommending import Recommender
from plal.recommender.zoo.lookup import random_recipes

_DRAWS_FOR_A_WISH = 4


def plan_validation(
    campaign: Campaign, rig: RigSpec, wishes: int, method: Strategy
) -> list[Sample]:
    """A sample for each wish, outside the search budget."""
    adviser = campaign_adviser(campaign)
    spec = adviser.spec
    recommender = Recommender(adviser, spec.goals, method)
    with campaign.read() as ledger:
        seed = spec.seed + len(ledger.samples())
    planned = []
    for asked in _reachable_wishes(adviser, wishes, seed):
        goals = {name: Wanted(target=value).of(spec.outputs[name]) for name, value in asked.items()}
        answer = recommender.answer(goals, 1)[0]
        reason = f"Validates the {method} method's recipe for {values_in_words(spec, asked)}."
        proposal = answer.model_dump(include={"predicted", "extrapolation"})
        planned.append((answer.recipe, proposal | {"reason": reason, "asked": asked}))
    refuse_what_the_rig_cannot_do(rig, spec, [recipe for recipe, _ in planned])
    with campaign.write() as ledger:
        if ledger.spec != spec:
            raise PlalError("campaign.toml changed just now. Give the command again.")
        return ledger.add_batch("validate", planned, model_version=adviser.version)


def _reachable_wishes(adviser: Adviser, count: int, seed: int) -> list[dict[str, float]]:
    """What random recipes are expected to give, those among the measured ones first."""
    recipes = random_recipes(adviser.spec, _DRAWS_FOR_A_WISH * count, seed)
    assessed = sorted(map(adviser.planner.assess, recipes), key=lambda one: one.extrapolation)
    return [
        {
            name: float(figure(assessed[index % len(assessed)].predicted[name].mean))
            for name in adviser.spec.goals
        }
        for index in range(count)
    ]
