"""Numbers, recipes and goals in words, the same wherever they are shown."""

from collections.abc import Sequence

from plal.campaign.quantities import Output, Recipe, Setting
from plal.campaign.spec import CampaignSpec
from plal.campaign.units import unit_spelt


def figure(value: float) -> str:
    """A measured or predicted number, to the three figures that its noise allows."""
    return f"{value:.0f}" if 100 <= abs(value) < 1e7 else f"{value:.3g}"


def with_unit(text: str, unit: str) -> str:
    return f"{text} {unit}".rstrip()


def setting(value: Setting) -> str:
    return value if isinstance(value, str) else f"{value:g}"


def heading(name: str, unit: str) -> str:
    return f"{name} ({unit})" if unit else name


def recipe_in_words(spec: CampaignSpec, recipe: Recipe) -> str:
    return ", ".join(
        f"{name} {with_unit(setting(recipe[name]), parameter.unit)}"
        for name, parameter in spec.parameters.items()
    )


def conditions_in_words(spec: CampaignSpec) -> str:
    return ", ".join(_condition(name, value) for name, value in spec.conditions.items())


def _condition(name: str, value: bool | Setting) -> str:
    """A unit at the end of the name, as in pulse_width_ns, goes after the number."""
    words = name.split("_")
    for length in (2, 1) if isinstance(value, float) else ():
        if words[:-length] and unit_spelt("_".join(words[-length:])):
            return f"{' '.join(words[:-length])} {value:g} {'/'.join(words[-length:])}"
    return f"{' '.join(words)} {value if isinstance(value, bool) else setting(value)}"


def values_in_words(spec: CampaignSpec, values: dict[str, float]) -> str:
    return ", ".join(
        f"{name} {with_unit(figure(values[name]), output.unit)}"
        for name, output in spec.outputs.items()
        if name in values
    )


def with_interval(mean: float, low: float, high: float) -> str:
    return f"{figure(mean)} ({figure(low)} to {figure(high)})"


def goal_in_words(output: Output) -> str:
    low, high = output.band
    if not output.has_goal:
        return "tracked"
    if output.target is not None:
        return with_unit(f"{output.target:g} ± {figure(high - output.target)}", output.unit)
    if output.max is None:
        return with_unit(f"at least {low:g}", output.unit)
    if output.min is None:
        return with_unit(f"at most {high:g}", output.unit)
    return with_unit(f"{low:g} to {high:g}", output.unit)


def listed(names: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def count(number: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith("ch") else f"{noun}s"
    return f"{number:,} {noun if number == 1 else plural}"


def clock(seconds: float) -> str:
    minutes, rest = divmod(max(round(seconds), 0), 60)
    return f"{minutes}:{rest:02}"


def chance(probability: float) -> str:
    """A model's probability, which is never shown as a certainty."""
    if probability > 0.99:
        return "over 99%"
    return "under 1%" if probability < 0.01 else f"{probability:.0%}"
