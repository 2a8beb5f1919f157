"""A campaign's parameters and outputs."""

import math
import re
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, PositiveFloat, field_validator, model_validator

from plal.campaign.errors import suggest_from
from plal.campaign.instruments import SOURCE_UNITS
from plal.campaign.models import Section
from plal.campaign.units import conversion_factor

Setting = float | str
Recipe = dict[str, Setting]


def _refuse_booleans(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("should be a number, not true or false")
    return value


Number = Annotated[float, BeforeValidator(_refuse_booleans)]


class Earlier(Section):
    """What the samples from before an edit to the spec had."""

    name: str | None = None
    """The old name, after a renaming."""
    value: Setting | None = None
    """The value that they all had, after a parameter is added."""
    factor: PositiveFloat | None = None
    """What old values are multiplied by, after a change of unit."""


class Parameter(Section):
    """Something that is set: a range of numbers, or a list of choices."""

    low: Number | None = None
    high: Number | None = None
    step: PositiveFloat | None = None
    """Settable values are `low`, `low + step` and so on, up to `high`."""
    choices: tuple[Setting, ...] | None = None
    unit: str = ""
    earlier: Earlier | None = None

    @model_validator(mode="after")
    def _check_range_or_choices(self) -> Self:
        if self.choices is not None:
            if (self.low, self.high, self.step) != (None, None, None):
                raise ValueError("give either `choices`, or `low` and `high`, not both")
            distinct = {str(choice).casefold() for choice in self.choices}
            if not self.choices or len(distinct) < len(self.choices):
                raise ValueError("`choices` must list at least one value, and none twice")
        elif self.low is None or self.high is None:
            raise ValueError("give both `low` and `high`, or a list of `choices`")
        elif self.low >= self.high:
            raise ValueError(
                f"`low` ({self.low:g}) must be below `high` ({self.high:g}); "
                "a value that never changes belongs in [conditions]"
            )
        elif self.step is not None and self.step > (self.high - self.low) * (1 + 1e-9):
            raise ValueError(f"`step` ({self.step:g}) is wider than the range; make it smaller")
        return self

    @property
    def is_numeric(self) -> bool:
        return all(not isinstance(choice, str) for choice in self.choices or ())

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and greatest value of a numeric parameter."""
        values = [
            float(value) for value in self.choices or (self.low, self.high) if value is not None
        ]
        return min(values), max(values)


class Output(Section):
    """Something that is measured, with its goal if it has one."""

    target: Number | None = None
    tolerance: float | str | None = None
    min: Number | None = None
    max: Number | None = None
    unit: str = ""
    source: str | None = None
    """The instrument result that it is read from. Without one, it is typed in."""
    wavelength_nm: PositiveFloat | None = None
    """Replaces the wavelength in `[uvvis]`, for this output."""
    earlier: Earlier | None = None

    @field_validator("tolerance", mode="before")
    @classmethod
    def _check_tolerance(cls, tolerance: Any) -> Any:
        if tolerance is None:
            return None
        match = re.fullmatch(r"\s*±?\s*(\d*\.?\d+(?:e[-+]?\d+)?)\s*(%?)\s*", str(tolerance))
        if match is None or not 0 < float(match[1]) < math.inf:
            raise ValueError(
                f'should be a positive number or a share like "15%", not {tolerance!r}'
            )
        return f"{match[1]}%" if match[2] else float(match[1])

    @field_validator("source")
    @classmethod
    def _check_source(cls, source: str | None) -> str | None:
        if source is not None and source not in SOURCE_UNITS:
            raise ValueError(f"unknown source '{source}': {suggest_from(source, SOURCE_UNITS)}")
        return source

    @model_validator(mode="after")
    def _check_goal(self) -> Self:
        if (self.target is None) != (self.tolerance is None):
            raise ValueError("`target` and `tolerance` go together; give both or neither")
        if self.target is not None and (self.min, self.max) != (None, None):
            raise ValueError("give either a `target`, or `min` and `max`, not both")
        if self.target == 0 and isinstance(self.tolerance, str):
            raise ValueError("a share of a zero target is zero; give `tolerance` as a number")
        if self.band[0] >= self.band[1]:
            raise ValueError("`min` must be below `max`")
        native = SOURCE_UNITS.get(self.source or "")
        if native and self.unit and conversion_factor(native, self.unit) is None:
            raise ValueError(f"{self.source} is in {native}, not {self.unit}; change `unit`")
        return self

    @property
    def has_goal(self) -> bool:
        return (self.target, self.min, self.max) != (None, None, None)

    @property
    def band(self) -> tuple[float, float]:
        """The values that count as in spec. An open side is infinite."""
        if self.target is None or self.tolerance is None:
            return (
                -math.inf if self.min is None else self.min,
                math.inf if self.max is None else self.max,
            )
        if isinstance(self.tolerance, str):
            half_width = abs(self.target) * float(self.tolerance.removesuffix("%")) / 100
        else:
            half_width = self.tolerance
        return self.target - half_width, self.target + half_width

    @property
    def from_source(self) -> float:
        """What the instrument's value is multiplied by to give this output's unit."""
        return conversion_factor(SOURCE_UNITS.get(self.source or "", ""), self.unit) or 1.0
