"""The prior: what a response surface may look like, for many hyperparameter draws at once.

A surface is a linear trend in bent inputs (a power law, when inputs and output are logged), plus
a curve along each input, plus products of pairs, plus a Matérn 5/2 term for whatever is left.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from plal.recommender.numerics import Floats, Ints
from plal.recommender.space import Space


class Shape(NamedTuple):
    """Each pair is log-normal: (median, standard deviation of the logarithm).

    The trend is in units of the readings' spread. The curves, products and remainder are shares
    of the trend.
    """

    trend: tuple[float, float]
    curves: tuple[float, float]
    products: tuple[float, float]
    remainder: tuple[float, float]
    roughness: tuple[float, float]
    curvature_sd: float
    """How much the inputs differ in their curves and their roughness."""
    unlogged: float
    """Standard deviations by which `POWER` leans towards taking an input as it is."""


GENTLE = Shape((0.8, 0.5), (0.12, 0.9), (0.12, 0.9), (0.45, 1.1), (1.05, 0.7), 0.7, 0.0)
"""For a target, which any one slope leads to."""
RUGGED = Shape((0.6, 0.7), (0.18, 0.9), (0.35, 0.9), (1.6, 1.1), (1.45, 0.45), 0.5, 0.8)
"""For an extreme, which is where the slopes end, and may be one of several."""

# These are log-normal too. The block is in units of the readings' spread.
BLOCK = (0.35, 0.8)
RELATED_NOISE = (1.0, 0.4)
RELEVANCE_SD = 0.7
LEVEL_VARIANCE = 4.0

# The Box-Cox power of an input, by its standard normal draw: flat at "logged" and "as it is".
POWER = ((-2.5, -0.9, 0.1, 0.5, 1.8, 2.5), (-1.2, 0.0, 0.0, 1.0, 1.0, 1.6))
# The same for an input that reaches zero or below, which is bent about a point under its range.
POWER_WITHOUT_LOG = ((-2.5, -0.6, 1.5, 2.5), (-0.5, 1.0, 1.0, 2.0))
_GROWTH_WITHOUT_LOG = 10.0
# The same for an input that was declared to act on a log scale.
POWER_IF_LOGGED = ((-2.5, -1.0, 0.8, 2.5), (-0.5, 0.0, 0.0, 0.7))

# The share of the differences between choices that their properties account for.
DESCRIBED = ((-2.0, -1.0, 0.0, 1.0), (0.0, 0.6, 0.92, 0.99))
PROPERTY_RELEVANCE_SD = 1.0
# A few choices can look alike, or fit their properties, by chance. So one that was never tried has
# an offset of its own: this variance, in units of the readings' spread, over the number tried.
UNTRIED_VARIANCE = 2.5

# The correlation between this process and a related one: mostly either high or absent.
KINSHIP = ((-2.5, -1.5, -1.0, -0.7, 0.0, 1.5), (-0.9, 0.0, 0.3, 0.93, 0.99, 0.999))

# The offset between days, in multiples of the noise within a day. Many labs have none.
DAY = ((0.0, 0.8, 1.8, 3.0), (0.0, 0.5, 1.0, 3.0))

_SHARED = 11
"""Hyperparameters that belong to no one parameter. Each parameter has three more."""


@dataclass(frozen=True)
class NoisePrior:
    median: float
    log_sd: float


@dataclass(frozen=True)
class Features:
    """Points as each draw sees them: draws × columns × points, since numpy likes long rows."""

    trend: Floats
    slopes: Floats
    position: Floats
    remainder: Floats
    """The Matérn term's variance: draws × 1 × 1."""

    def of_draws(self, draws: slice) -> "Features":
        return Features(*(part[draws] for part in vars(self).values()))

    @property
    def variance(self) -> Floats:
        return _squared_norm(self.trend) + _squared_norm(self.slopes) ** 2 + self.remainder[:, 0]

    def covariance(self, others: "Features") -> Floats:
        """Draws × these points × the others."""
        # One product gives the squared distances.
        ours, theirs = (_squared_norm(one.position)[:, None] for one in (self, others))
        left = np.concatenate([self.position, ours, np.ones_like(ours)], axis=1)
        right = [-2 * others.position, np.ones_like(theirs), theirs]
        distance = left.mT @ np.concatenate(right, axis=1)
        # In place throughout: these arrays are where the planner spends its time.
        np.sqrt(np.abs(distance, out=distance), out=distance)
        covariance = distance + 1.5
        covariance *= covariance
        covariance += 0.75
        np.subtract(np.log(self.remainder / 3), distance, out=distance)
        covariance *= np.exp(distance, out=distance)
        # Without the copies, numpy takes a slower way for a matrix times its own transpose.
        np.matmul(self.slopes.mT, others.slopes.copy(), out=distance)
        covariance += np.square(distance, out=distance)
        covariance += np.matmul(self.trend.mT, others.trend.copy(), out=distance)
        return np.asarray(covariance)


def dimensions(space: Space) -> int:
    return _SHARED + 3 * len(space) + sum(_described_widths(space).values())


def _described_widths(space: Space) -> dict[int, int]:
    """A parameter with properties has one more hyperparameter, and one for each of them."""
    widths = {axis: space.properties(axis).shape[1] for axis in space.categories}
    return {axis: 1 + width for axis, width in widths.items() if width}


class Kernel:
    """Covariances under each row of `draws`, whose entries are standard normal a priori."""

    def __init__(
        self, space: Space, draws: Floats, noise: NoisePrior, shape: Shape = GENTLE
    ) -> None:
        self.space, self._noise_prior, self._shape = space, noise, shape
        self.draws = draws
        shared = iter(draws[:, :_SHARED].T)
        widths = _described_widths(space)
        ends = np.cumsum([len(space)] * 3 + list(widths.values()))[:-1]
        power, relevance, curvature, *described = np.split(draws[:, _SHARED:], ends, axis=1)
        self._choices = {
            axis: _choice_vectors(space.properties(axis), its_draws)
            for axis, its_draws in zip(widths, described, strict=True)
        }

        def log_normal(prior: tuple[float, float]) -> Floats:
            return np.asarray(prior[0] * np.exp(prior[1] * next(shared)))

        trend = log_normal(shape.trend)
        curves = trend * log_normal(shape.curves)
        self._products = (trend * log_normal(shape.products))[:, None, None]
        self._remainder = (trend * log_normal(shape.remainder))[:, None, None] ** 2
        roughness = log_normal(shape.roughness)
        surprise = next(shared)
        # The cube fattens the tails, since the noise can be far from what the tolerance suggests.
        log_noise = noise.log_sd * (surprise + 0.04 * surprise**3)
        self.noise: Floats = (noise.median * np.exp(np.clip(log_noise, -8, 8))) ** 2 + 1e-6
        """The variance between replicates of one day."""
        self.day: Floats = self.noise * np.interp(next(shared), *DAY) ** 2
        self.block: Floats = log_normal(BLOCK) ** 2
        self.related_noise: Floats = self.noise * log_normal(RELATED_NOISE) ** 2
        self.kinship: Floats = np.interp(next(shared), *KINSHIP)

        self._growth = np.where(space.positive, space.growth, _GROWTH_WITHOUT_LOG)
        bend = np.where(
            space.positive,
            np.interp(power + shape.unlogged, *POWER),
            np.interp(power, *POWER_WITHOUT_LOG),
        )
        if space.logged.any():
            bend = np.where(space.logged, np.interp(power, *POWER_IF_LOGGED), bend)
        self._power = np.where(np.abs(bend) < 1e-4, 1e-4, bend)
        # Under a power law, an input that spans a factor of ten matters more than one that spans
        # a tenth. Some draws believe that and some do not.
        decades = np.where(space.positive, np.clip(np.log1p(space.growth), 0.05, 3), 1.5)
        power = np.clip(0.5 + 0.7 * next(shared), 0, 1)[:, None]
        weight = np.exp(RELEVANCE_SD * relevance) * decades**power
        weight /= np.sqrt((weight**2).sum(axis=1, keepdims=True))
        wiggle = np.exp(shape.curvature_sd * curvature)
        self._weight = weight
        self._trend = trend[:, None, None]
        self._curves = curves[:, None] * weight * wiggle
        self._inverse_length = roughness[:, None] * np.sqrt(weight * len(space) ** 0.5) * wiggle
        self._inverse_length *= min(1.0, (3 / len(space)) ** 0.5)

    def only(self, chosen: Ints) -> "Kernel":
        return Kernel(self.space, self.draws[chosen], self._noise_prior, self._shape)

    def features(self, points: Floats) -> Features:
        space, numeric = self.space, np.flatnonzero(self.space.numeric)
        share = ((points - space.low) / space.span).T[numeric]
        growth, power = self._growth[numeric, None], self._power[:, numeric, None]
        bent = np.expm1(power * np.log(np.maximum(1 + growth * share, 0.05)))
        bent *= 2 / np.expm1(power * np.log1p(growth))
        bent -= 1
        # Rows far outside today's ranges must not swamp the polynomial terms.
        applies = space.applies(points)
        bent = bent.clip(-12, 12) * applies.T[numeric]
        inside = bent.clip(-1.5, 1.5)
        squared = inside * inside
        curves = self._curves[:, numeric, None]
        bends = [curves * (3.35 * squared - 1.12), curves * inside * (1.3 * squared - 0.8)]
        slopes = [bent * (3**0.5 * self._weight[:, numeric, None])]
        position = [bent * (self._inverse_length[:, numeric, None] / 2)]
        for axis, categories in space.categories.items():
            one_hot = np.arange(len(categories))[:, None] == points[:, axis]
            vectors = (one_hot - 1 / len(categories)) * applies[:, axis]
            if axis in self._choices:
                vectors = self._choices[axis].mT @ vectors
            slopes.append(self._weight[:, axis, None, None] * vectors)
            position.append(self._inverse_length[:, axis, None, None] * vectors * 0.7)
        all_slopes = np.concatenate(slopes, axis=1)
        return Features(
            trend=np.concatenate([all_slopes * self._trend, *bends], axis=1),
            slopes=all_slopes * np.sqrt(self._products),
            position=np.concatenate(position, axis=1) * 5**0.5,
            remainder=self._remainder,
        )


class Untried:
    """The offsets of the choices that no reading has. They add to the doubt, and move no mean."""

    def __init__(self, space: Space, seen: Floats) -> None:
        self._space, applies = space, space.applies(seen)
        tried = {axis: np.unique(seen[applies[:, axis], axis]) for axis in space.categories}
        self._choices = [
            (axis, choice, (UNTRIED_VARIANCE / max(len(tried[axis]), 1)) ** 0.5)
            for axis, choices in space.categories.items()
            for choice in np.setdiff1d(np.arange(len(choices)), tried[axis])
        ]

    def offsets(self, points: Floats) -> Floats:
        """Their SDs: points × untried choices."""
        if not self._choices:
            return points[:, :0]
        axes, choices, sds = map(np.array, zip(*self._choices, strict=True))
        has = (points[:, axes] == choices) & self._space.applies(points)[:, axes]
        return np.asarray(has * sds)


def _choice_vectors(properties: Floats, draws: Floats) -> Floats:
    """Draws × choices × columns: partly a place among the properties, and partly a choice's own."""
    share = np.interp(draws[:, 0], *DESCRIBED)[:, None, None]
    weight = np.exp(PROPERTY_RELEVANCE_SD * draws[:, None, 1:])
    weight /= np.linalg.norm(weight, axis=2, keepdims=True)
    # A choice from the past may have no properties.
    is_described = ~np.isnan(properties[:, :1])
    own = np.sqrt(1 - share * is_described) * np.eye(len(properties))
    return np.concatenate([own, np.sqrt(share) * weight * np.nan_to_num(properties)], axis=2)


def _squared_norm(vectors: Floats) -> Floats:
    return np.asarray(np.einsum("dcp,dcp->dp", vectors, vectors))
