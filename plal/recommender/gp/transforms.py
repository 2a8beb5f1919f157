"""The scales that an output can be modelled on, from logarithmic to linear."""

import math
from dataclasses import dataclass

import numpy as np

from plal.recommender.numerics import Floats

# Where each scale turns from linear to logarithmic, as a multiple of the output's usual level,
# with its prior probability when all values are positive and when they are not.
_KNEES = ((1e-6, 0.65, 0.0), (0.15, 0.15, 0.1), (0.6, 0.1, 0.15), (1e4, 0.1, 0.75))


@dataclass(frozen=True)
class Focus:
    """The values of an output that matter most. It only guides the priors."""

    low: float = -math.inf
    high: float = math.inf
    sign: int = 0
    """1 if the highest values matter most, and -1 if the lowest do."""
    everywhere: bool = False
    """Whether the question is about all recipes, as an extreme's or a map's is."""
    least_gain: float = math.inf
    """For an extreme, its tolerance at the usual value."""

    @property
    def centre(self) -> float | None:
        """The middle, or the only finite end."""
        ends = [end for end in (self.low, self.high) if math.isfinite(end)]
        return sum(ends) / len(ends) if ends else None

    @property
    def half_width(self) -> float | None:
        return (self.high - self.low) / 2 if math.isfinite(self.high - self.low) else None


@dataclass(frozen=True)
class Scale:
    """`asinh(value / knee)`, standardised. Unlike a logarithm it takes zero and negative values."""

    knee: float
    centre: float
    spread: float
    log_prior: float

    def forward(self, values: Floats | float) -> Floats:
        return np.asarray((np.arcsinh(values / self.knee) - self.centre) / self.spread)

    def back(self, scaled: Floats | float) -> Floats:
        return np.asarray(self.knee * np.sinh(np.clip(scaled * self.spread + self.centre, -80, 80)))

    def slope(self, values: Floats | float) -> Floats:
        return np.asarray(1 / (np.hypot(self.knee, values) * self.spread))

    def mean_shift(self, scaled: Floats, variance: Floats) -> Floats:
        """How far the arithmetic mean of noisy values lies above their median, on this scale."""
        return variance * self.spread / 2 * np.tanh(scaled * self.spread + self.centre)


def plausible_scales(values: Floats, focus: Focus) -> list[Scale]:
    """The likeliest comes first."""
    centre = focus.centre
    landmarks = values if centre is None else np.append(values, centre)
    tolerance = focus.half_width or 0.0
    level = max(abs(centre or 0.0), tolerance) or float(np.abs(values).mean()) or 1.0
    positive = bool(landmarks.min() > 0)
    scales = []
    for multiple, if_positive, otherwise in _KNEES:
        prior = if_positive if positive else otherwise
        if prior:
            knee = multiple * level
            bent = np.arcsinh(landmarks / knee)
            least = 2 * tolerance or min(0.01 * level, 2 * focus.least_gain or math.inf)
            least /= math.hypot(knee, level)
            spread = math.hypot(np.ptp(bent) / 3, least)
            scales.append(Scale(knee, float(bent.mean()), spread, math.log(prior)))
    return sorted(scales, key=lambda scale: -scale.log_prior)
