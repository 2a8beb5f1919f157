"""Values that a person types, such as time=90s."""

from collections.abc import Collection, Mapping

from plal.campaign.errors import PlalError, suggest_from
from plal.campaign.quantities import Output, Parameter, Recipe, Setting
from plal.campaign.spec import CampaignSpec
from plal.campaign.text import squeeze
from plal.campaign.wording import listed, setting
from plal.drivers.tables.headings import split_unit
from plal.drivers.tables.typed import typed_value


def name_among(typed: str, names: Collection[str]) -> str:
    """Despite case and spacing, or a unit in a table's heading."""
    for spelt in (str, squeeze, lambda name: squeeze(split_unit(name)[0])):
        found = [name for name in names if spelt(name) == spelt(typed)]
        if len(found) == 1:
            return found[0]
    raise PlalError(f"Unknown name '{typed}': {suggest_from(typed, names)}")


def typed_values(
    quantities: Mapping[str, Parameter | Output], typed: Mapping[str, str]
) -> dict[str, Setting | None]:
    """By the spec's names and in its units. An empty value is None."""
    values = {}
    for typed_name, text in typed.items():
        name = name_among(typed_name, quantities)
        try:
            values[name] = typed_value(text, quantities[name]) if text.strip() else None
        except PlalError as error:
            raise PlalError(f"{name}: {error}") from None
    return values


def typed_recipe(spec: CampaignSpec, typed: Mapping[str, str], defaults: Recipe) -> Recipe:
    """A whole recipe, within the campaign's ranges."""
    given = typed_values(spec.parameters, typed)
    recipe = defaults | {name: value for name, value in given.items() if value is not None}
    for name, parameter in spec.parameters.items():
        if name not in recipe:
            raise PlalError(
                f"There is no best recipe yet, so give every setting, such as {name}=..."
            )
        value = recipe[name]
        if parameter.choices is None:
            low, high = parameter.bounds
            if not low <= float(value) <= high:
                raise PlalError(
                    f"{name} = {setting(value)} is outside the campaign's range ({low:g} to "
                    f"{high:g}). Correct it, or widen the range in campaign.toml."
                )
    for constraint in spec.constraints:
        total = sum(weight * float(recipe[name]) for name, weight in constraint.weights.items())
        rounding = 1e-9 * max(abs(total), 1)
        too_low = constraint.min is not None and total < constraint.min - rounding
        if too_low or (constraint.max is not None and total > constraint.max + rounding):
            raise PlalError(
                f"That recipe breaks the constraint on {listed(list(constraint.weights))}: their "
                f"weighted sum would be {total:g}. Change them, or the constraint in campaign.toml."
            )
    return {name: recipe[name] for name in spec.parameters}
