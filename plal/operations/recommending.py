"""The recipe for a wish and the outcome of a recipe, and the samples that come of asking."""

from collections.abc import Iterable, Mapping

from plal.campaign.errors import PlalError
from plal.campaign.findings import Assessment, Proposal
from plal.campaign.models import Frozen
from plal.campaign.quantities import Output, Recipe
from plal.campaign.spec import CampaignSpec
from plal.campaign.wishes import Strategy
from plal.campaign.wording import setting, values_in_words
from plal.operations.advisers import Adviser, campaign_adviser
from plal.operations.campaign import Campaign
from plal.operations.learning import Model
from plal.operations.typed import typed_values
from plal.operations.wishing import goals_of
from plal.recommender.zoo import lookup
from plal.recommender.zoo.fitting import build

FEWEST_VALUES = 3
_REACHABLE = 0.05
"""With less chance than this that any recipe is on target, the wish is called out of reach."""


class Hit(Frozen):
    """The row that a look-up found."""

    values: dict[str, float]
    sample: str | None
    """The one measured run that it is, or None for a prediction."""


class Recommendation(Assessment):
    hit: Hit | None = None


class Recommendations(Frozen):
    wish: dict[str, Output]
    method: Strategy
    recipes: list[Recommendation]
    """Best first. Chances are of meeting the wish."""
    models: dict[str, str]
    """The family behind a look-up's predicted rows, for each output."""
    model_version: int | None
    caution: str | None


class Prediction(Assessment):
    champions: dict[str, tuple[str, float]] = {}
    """Each output's champion, and the mean that it predicts."""


class Recommender:
    """Answers any number of wishes about the same outputs."""

    def __init__(self, adviser: Adviser, outputs: Iterable[str], method: Strategy) -> None:
        self._adviser, self._method = adviser, method
        self.models: dict[str, str] = {}
        datasets = [adviser.datasets[name] for name in outputs]
        for dataset in datasets:
            if len(dataset.values) < FEWEST_VALUES:
                raise PlalError(
                    f"{dataset.output} has {len(dataset.values)} of the {FEWEST_VALUES} results "
                    "that it takes to recommend anything. Measure or import some first."
                )
            if method != "planner" and dataset.shortcoming:
                raise PlalError(dataset.shortcoming)
        if method != "planner":
            found = adviser.champions()
            self.models = {one.output: found[one.output].family for one in datasets}
            models = {name: build(found[name]) for name in self.models}
            self._rows = lookup.database(adviser.spec, lookup.measured_rows(datasets), models)

    def answer(self, goals: Mapping[str, Output], count: int) -> list[Recommendation]:
        planner = self._adviser.planner
        if self._method == "planner":
            return [Recommendation(**dict(one)) for one in planner.recommend(goals, count)]
        return [
            Recommendation(
                **dict(planner.assess(row.recipe, goals)),
                hit=Hit(values=row.values, sample=row.sample),
            )
            for row in lookup.hits(self._rows, goals, self._method, count)
        ]


def recommend(
    adviser: Adviser,
    wish: Mapping[str, str],
    *,
    preset: str | None = None,
    method: Strategy = "planner",
    count: int = 3,
) -> Recommendations:
    """`wish` is as typed, such as {"size": "100", "pdi": "..0.3"}."""
    goals = goals_of(adviser.spec, wish, preset)
    recommender = Recommender(adviser, goals, method)
    recipes, caution = recommender.answer(goals, count), None
    if max(one.chance_on_target for one in recipes) < _REACHABLE:
        caution = "None of these is likely to meet the wish. " + (
            "They are the nearest that the model knows of."
            if method == "planner"
            else "Try the default method, which allows for noise."
        )
    return Recommendations(
        wish=goals,
        method=method,
        recipes=recipes,
        models=recommender.models,
        model_version=adviser.version,
        caution=caution,
    )


def predict(
    adviser: Adviser, settings: Mapping[str, str], *, with_champions: bool = False
) -> Prediction:
    recipe = _whole_recipe(adviser.spec, settings)
    if max(len(dataset.values) for dataset in adviser.datasets.values()) < FEWEST_VALUES:
        raise PlalError(
            f"It takes {FEWEST_VALUES} results to predict anything. Measure or import some first."
        )
    champions = {
        name: (blueprint.family, float(build(blueprint)([recipe])[0]))
        for name, blueprint in (adviser.champions() if with_champions else {}).items()
    }
    return Prediction(**dict(adviser.planner.assess(recipe)), champions=champions)


def _whole_recipe(spec: CampaignSpec, settings: Mapping[str, str]) -> Recipe:
    """It may lie outside the ranges, but not so far that it is surely a slip."""

    given, recipe = typed_values(spec.parameters, settings), {}
    for name, parameter in spec.parameters.items():
        if (value := given.get(name)) is None:
            missing = " ".join(f"{one}=..." for one in spec.parameters if given.get(one) is None)
            raise PlalError(f"Give every setting. Add: {missing}")
        if parameter.is_numeric:
            low, high = parameter.bounds
            least = max(2 * low - high, 0) if low >= 0 else 2 * low - high
            if not least <= float(value) <= 2 * high - low:
                raise PlalError(
                    f"{name} = {setting(value)} is too far outside its range ({low:g} to {high:g}) "
                    "to predict. Check the value and its unit."
                )
        recipe[name] = value
    return recipe


def propose(campaign: Campaign, model: Model, count: int) -> list[Proposal]:
    """The next batch by the campaign's strategy.

    The planner opens any search, since a look-up needs rows, and works through a fixed design.
    """
    spec, proposals = model.spec, model.planner().propose(count)
    if spec.strategy == "planner":
        return proposals
    adviser = campaign_adviser(campaign, model)
    if any(adviser.datasets[name].shortcoming for name in spec.goals):
        return proposals
    planned = [one for one in proposals if one.from_plan]
    if len(planned) == count:
        return planned
    found = Recommender(adviser, spec.goals, spec.strategy).answer(spec.goals, count - len(planned))
    return planned + [
        Proposal(
            recipe=one.recipe,
            purpose="repeat" if one.measured else "search",
            reason=f"Found by the {spec.strategy} look-up: {hit_in_words(spec, one.hit)}.",
            predicted=one.predicted,
            extrapolation=one.extrapolation,
        )
        for one in found
        if one.hit
    ]


def hit_in_words(spec: CampaignSpec, hit: Hit) -> str:
    source = f"one measured run ({hit.sample})" if hit.sample else "a prediction"
    return f"{source} of {values_in_words(spec, hit.values)}"
