"""Values that a person types, such as time=90s."""

from collections.abc import Mapping

from plal.campaign.errors import PlalError, suggest_from
from plal.campaign.quantities import Output, Parameter, Recipe, Setting
from plal.campaign.spec import CampaignSpec
from plal.campaign.wording import setting
from plal.drivers.tables.typed import typed_value


def typed_values(
    quantities: Mapping[str, Parameter | Output], typed: Mapping[str, str]
) -> dict[str, Setting | None]:
    """By the spec's names and in its units. An empty value is None."""
    by_folded_name = {name.casefold(): name for name in quantities}
    values = {}
    for typed_name, text in typed.items():
        name = by_folded_name.get(typed_name.strip().casefold())
        if name is None:
            raise PlalError(f"Unknown name '{typed_name}': {suggest_from(typed_name, quantities)}")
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
    return {name: recipe[name] for name in spec.parameters}
