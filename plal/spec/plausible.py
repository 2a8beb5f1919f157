"""Numbers that cannot be true, or are far more likely a slip of the finger."""

from collections.abc import Collection

from plal.core.errors import PlalError
from plal.core.units import conversion_factor
from plal.core.worded import is_empty, sign_of
from plal.spec.instruments import SOURCES
from plal.spec.outputs import Output
from plal.spec.parameters import Parameter, Setting

_NEVER_NEGATIVE_UNITS = ("nm", "s", "mg", "mL", "mg/mL", "mg/h", "Hz", "mJ", "W", "J/cm2")
_NEVER_NEGATIVE_NAMES = ("size", "diameter", "pdi")
# A baseline that drifts can take an absorbance a little below zero.
_LOWEST_AMOUNT = -0.1
# Light scattering measures up to about 10 µm.
_LARGEST_NM = 20_000
# Nanometres and micrometres are a thousand apart, and a result is seldom half that from its goal.
_WRONG_PREFIX = 500


def doubt_of_result(name: str, output: Output, value: float) -> str | None:
    if sign_of(value) and value >= 0:
        return None
    return _impossible(name, output, value) or _in_another_unit(output, value)


def _in_another_unit(output: Output, value: float) -> str | None:
    if not (value > 0 and output.unit and conversion_factor(output.unit, "nm")):
        return None
    low, high = output.band
    is_near = low / _WRONG_PREFIX < value and not 0 < high * _WRONG_PREFIX < value
    return None if is_near else f"is so far from its goal that it may not be in {output.unit}"


def _impossible(name: str, output: Output, value: float) -> str | None:
    if output.source is None:
        by_unit = any(conversion_factor(output.unit, one) for one in _NEVER_NEGATIVE_UNITS)
        is_positive = (output.unit and by_unit) or name.casefold() in _NEVER_NEGATIVE_NAMES
        return "is below zero" if is_positive and value < 0 else None
    source, native = SOURCES[output.source], value / output.from_source
    if native < (_LOWEST_AMOUNT if source.is_amount else 0) and (
        source.positive or source.is_amount
    ):
        return "is below zero"
    if source.unit == "nm" and not 0 < native <= _LARGEST_NM:
        return f"is beyond what can be measured as a {source.meaning}"
    return "is above 1" if output.source == "dls.pdi" and native > 1 else None


def refuse_impossible_goal(name: str, output: Output) -> None:
    """A lower limit that any result would pass is harmless, and is let through."""
    lowest = output.min if (output.min or 0) > 0 else None
    highest = output.max if (output.max or 0) < 0 else None
    for value in (output.target, lowest, highest):
        if isinstance(value, float) and (doubt := doubt_of_result(name, output, value)):
            raise PlalError(f"No sample can meet that goal, since {name} = {value:g} {doubt}.")


def doubt_of_setting(parameter: Parameter, value: Setting) -> str | None:
    """For a sample that was planned within today's range, and may have overshot it a little."""
    if isinstance(value, str) or is_empty(value) or not parameter.is_numeric:
        return None
    low, high = parameter.bounds
    beyond = max(low - value, value - high)
    is_near = beyond <= high - low or (low > 0 and low / 2 <= value <= high * 2)
    return _negative(parameter, value) or (None if is_near else _outside(low, high))


def doubt_of_history(parameter: Parameter, value: Setting, others: Collection[float]) -> str | None:
    """Past experiments may lie anywhere, unless one alone has its decimal point out of place."""
    if isinstance(value, str) or not parameter.is_numeric:
        return None
    low, high = parameter.bounds
    if negative := _negative(parameter, value):
        return negative
    # In a wide range, almost any number is some power of ten from one that is inside.
    if not 0 < high < 2 * low or low <= value <= high:
        return None
    slipped = any(low <= round(value * 10.0**power, 12) <= high for power in (-3, -2, -1, 1, 2, 3))
    if slipped and sum(value / 3 <= other <= value * 3 for other in others) <= 1:
        return f"{_outside(low, high)}, as if its decimal point had slipped"
    return None


def _negative(parameter: Parameter, value: float) -> str | None:
    low, high = parameter.bounds
    # A temperature or an offset may have been below zero, whatever its range is today.
    is_timed_or_fired = parameter.unit and any(
        conversion_factor(parameter.unit, one) for one in (*_NEVER_NEGATIVE_UNITS[1:], "mm/s")
    )
    may_be = low < 0 or parameter.unit.endswith(("C", "F")) or (low == 0 and not is_timed_or_fired)
    return "is below zero" if value < 0 < high and not may_be else None


def _outside(low: float, high: float) -> str:
    return f"is far outside its range of {low:g} to {high:g}"
