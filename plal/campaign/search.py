"""Options that shape the search: constraints and a fixed opening design."""

from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from plal.campaign.models import Section


class Constraint(Section):
    """A weighted sum of parameters that must stay within `min` and `max`."""

    weights: dict[str, float] = Field(min_length=1)
    min: float | None = None
    max: float | None = None

    @model_validator(mode="after")
    def _check_limits(self) -> Self:
        if self.min is None and self.max is None:
            raise ValueError("give `min`, `max` or both (equal, for a fixed sum)")
        if self.min is not None and self.max is not None and self.min > self.max:
            raise ValueError("`min` must not be above `max`")
        return self


class Design(Section):
    """A fixed plan that is worked through before the planner chooses freely."""

    kind: Literal["factorial", "space_filling"]
    levels: int = Field(default=3, ge=2)
    """Values of each parameter in a factorial design."""
    recipes: PositiveInt = 12
    """Size of a space-filling design."""
    replicates: PositiveInt = 1
