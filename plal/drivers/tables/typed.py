"""One value as a person types it, in a cell or on the command line."""

import re
from datetime import date

from plal.campaign.errors import PlalError, suggest_from
from plal.campaign.quantities import Output, Parameter, Setting
from plal.campaign.text import fold
from plal.campaign.units import conversion_factor
from plal.drivers.tables.dates import parse_date, settle
from plal.drivers.tables.numbers import doubtful_mark, parse_number

_WITH_UNIT = re.compile(r"([-+−\d.,]*\d(?:[eE][-+]?\d+)?)\s*([^\d\s.,].{0,15})")


def scaled(value: float, factor: float) -> float:
    # Rounded, so that 150 s is exactly 2.5 min.
    return value if factor == 1 else float(f"{value * factor:.14g}")


def with_own_unit(text: str, unit: str) -> tuple[str, float] | None:
    """The number in a text such as "90 s", and the factor that converts it to `unit`."""
    parts = _WITH_UNIT.fullmatch(text) if unit and len(text) < 60 else None
    factor = conversion_factor(parts[2], unit) if parts else None
    return (parts[1], factor) if parts and factor else None


def matching_choice(text: str, choices: tuple[Setting, ...]) -> Setting | None:
    """The one choice that is meant, despite case and spacing."""
    near = [choice for choice in choices if fold(str(choice)) == fold(text)] or [
        choice
        for choice in choices
        if _without_spacing(str(choice)) == _without_spacing(text) or choice == parse_number(text)
    ]
    return near[0] if len(near) == 1 else None


def _without_spacing(text: str) -> str:
    return "".join(fold(text).replace("_", " ").split())


def typed_value(text: str, quantity: Parameter | Output) -> Setting:
    """A choice, or a number in the quantity's unit: "1,4" and "90 s" are both fine."""
    text = text.strip()
    if isinstance(quantity, Parameter) and quantity.choices and not quantity.is_numeric:
        if (choice := matching_choice(text, quantity.choices)) is None:
            advice = suggest_from(text, map(str, quantity.choices))
            raise PlalError(f"'{text}' is not a choice: {advice}")
        return choice
    number, factor = with_own_unit(text, quantity.unit) or (text, 1.0)
    if (value := parse_number(number)) is None:
        in_unit = f" in {quantity.unit}" if quantity.unit else ""
        raise PlalError(f"'{text}' is not a number{in_unit}. Write it like 1.5.")
    if doubtful_mark(number) == ",":
        raise PlalError(
            f"'{text}' could be {value:g} or {number.replace(',', '')}. Write the one you mean."
        )
    return scaled(value, factor)


def typed_date(text: str) -> date:
    (moment,) = settle([parse_date(text)])
    if moment is None:
        raise PlalError(f"'{text}' is not clearly one date. Write it as year-month-day.")
    return moment.date()
