"""Where samples must have looked before a target may be called unreachable, or a search done.

A smooth model cannot vouch for a gap, so this asks of the samples alone.
"""

import math

import numpy as np

from plal.recommender.gp.posterior import Posterior
from plal.recommender.numerics import Floats, distinct
from plal.recommender.search.objective import Criterion, Extreme, Objective
from plal.recommender.space import Space

_PROBES = 480
_AS_GOOD_AS = 15
"""The ranges are surveyed once the samples cover them as well as this many random ones would."""
_AS_GOOD_AS_FOR_AN_EXTREME = 20
_AS_GOOD_AS_IF_FLAT = 80
_WIDEST_GAP = 0.24
"""At this distance, a peak a third of the ranges wide still shows a quarter of its height."""
_SMALLEST_ISLAND = 0.05
"""A category has no flank to give it away, so no round gap may take up this share of the ranges."""
_MOST_SIGHTINGS = 4
_RINGS = (0.2, 0.11, 0.32)
"""The distances at which a possible peak is surrounded. A mere flank gets only the first."""
# An output is flat if its middle half spans less than these shares of its shortfall and its level.
_FLAT = (0.15, 0.35)
# The best reading may be on a peak's flank if it rises this many times further above the usual
# than the worst fall below it, and the goal lies this share of the readings' span beyond it.
_FLANK = (2.0, 0.33)


class _Survey:
    """Gathers up to `count` recipes that are still to be looked at, starting with any choices."""

    def __init__(
        self, posterior: Posterior, outputs: list[str], base: Floats, underway: Floats, count: int
    ) -> None:
        self._space, self._count = posterior.space, count
        self.probes = self._space.sample(_PROBES, np.random.default_rng(0))
        # A sample that was set aside, or that lacks the output in question, has shown nothing.
        has_shown = np.all([posterior.sound(name) for name in outputs], axis=0)
        self._seen = np.vstack([posterior.rows.points[has_shown | posterior.failed], underway])
        self.wanted = _untried(self._space, base, self._seen, count)

    def fill(self, among: Floats, widest: float, as_good_as: int | None) -> None:
        seen, left = np.vstack([self._seen, self.wanted]), self._count - len(self.wanted)
        more = _fill_gaps(self._space, among, seen, left, widest, as_good_as)
        self.wanted = np.vstack([self.wanted, more])

    def cover(self, as_good_as: int) -> None:
        self.fill(self.probes[: _PROBES // 2], 0, as_good_as)

    def surround(self, centre: Floats, radius: float) -> None:
        self.fill(_around(self._space, centre, radius), min(0.7 * radius, 0.15), None)

    def comb(self) -> None:
        # A threshold is likeliest to be passed at the ends of the ranges.
        to_the_ends = self._space.sample(_PROBES, np.random.default_rng(0), overshoot=0.1)
        self.fill(to_the_ends, _WIDEST_GAP, _AS_GOOD_AS_IF_FLAT)

    def seek_islands(self) -> None:
        space = self._space
        half = max(space.numeric.sum(), 1) / 2
        radius = (_SMALLEST_ISLAND * math.gamma(half + 1) / math.pi**half) ** (0.5 / half)
        # One that is centred on the end of a range reaches further, so combing finds it.
        inland = np.abs(space.to_unit(self.probes) - 0.5)[:, space.numeric] < 0.5 - radius / 2
        if radius < _WIDEST_GAP and len(centres := self.probes[inland.all(axis=1)]):
            self.fill(centres, radius, _AS_GOOD_AS_IF_FLAT)


def survey(objective: Objective, nearest: Floats, underway: Floats, count: int) -> Floats:
    """Up to `count` recipes that are still to be looked at. `nearest` is the nearest miss."""
    missed = [g for g in objective.criteria if g.excess(g.surrogate.moments(nearest[None])[0]) > 0]
    outputs = [goal.name for goal in missed or objective.criteria]
    looks = _Survey(objective.posterior, outputs, nearest, underway, count)
    looks.cover(_AS_GOOD_AS)
    flat = [goal for goal in missed if _is_flat(goal, looks.probes)]
    for flank in _flank(missed[0]) if len(missed) == 1 else ():
        looks.surround(flank, _RINGS[0])
    if any(_stands_out(goal, nearest, looks.probes) for goal in flat):
        for radius in _RINGS:
            looks.surround(nearest, radius)
    for goal in (goal for goal in missed if goal.output.choices):
        for sighting in _sightings(goal, objective):
            looks.surround(sighting, _RINGS[1])
        looks.seek_islands()
    if flat:
        looks.comb()
    return looks.wanted


def survey_for_better(objective: Objective, best: Floats, underway: Floats, count: int) -> Floats:
    """The same, before `best` may be called the extreme."""
    looks = _Survey(objective.posterior, objective.measured, best, underway, count)
    looks.cover(_AS_GOOD_AS_FOR_AN_EXTREME)
    if any(_is_featureless(goal, looks.probes[: _PROBES // 3]) for goal in objective.extremes):
        looks.comb()
    return looks.wanted


def survey_the_ranges(
    posterior: Posterior, outputs: list[str], underway: Floats, count: int
) -> Floats:
    """The same, before the ranges may be called mapped."""
    anywhere = posterior.space.sample(1, np.random.default_rng(0))[0]
    looks = _Survey(posterior, outputs, anywhere, underway, count)
    looks.cover(_AS_GOOD_AS_FOR_AN_EXTREME)
    return looks.wanted


def _sightings(goal: Criterion, objective: Objective) -> Floats:
    """Recipes that gave the wanted category and suit the other goals. Each may be on a shore."""
    evidence = goal.surrogate.evidence
    points = distinct(evidence.groups.points[(evidence.sides > 0) & ~evidence.related])
    points = points[objective.space.allows(points)]
    for other in (other for other in objective.criteria if not other.output.choices):
        points = points[other.excess(other.surrogate.moments(points)[0]) <= 0]
    return points[np.argsort(-goal.surrogate.moments(points)[0])[:_MOST_SIGHTINGS]]


def _is_featureless(goal: Extreme, probes: Floats) -> bool:
    """Readings that are all much alike, or mostly at a floor, may be hiding a peak."""
    surrogate = goal.surrogate
    means = surrogate.moments(probes)[0]
    usual = float(np.median(means))
    is_alike = np.ptp(np.quantile(means, [0.05, 0.95])) < 3 * np.sqrt(surrogate.noise) + goal.step(
        usual
    )
    return bool(is_alike or (surrogate.evidence.sides == -goal.output.sign).mean() > 0.5)


def _untried(space: Space, nearest: Floats, seen: Floats, count: int) -> Floats:
    """The nearest miss with each choice that no sample has had."""
    applies = space.applies(seen)
    lacking = {
        axis: np.setdiff1d(space.levels(axis, 0), seen[applies[:, axis], axis])
        for axis in space.categories
        if axis not in space.held
    }
    points = np.tile(nearest, (min(max(map(len, lacking.values()), default=0), count), 1))
    for axis, choices in lacking.items():
        points[: len(choices), axis] = choices[:count]
    if space.allows(points).all():
        return points
    # With rules, a choice may call for other changes too, or not be possible at all.
    allowed = space.sample(4 * _PROBES, np.random.default_rng(0))
    allowed = allowed[space.distances(allowed, nearest[None])[:, 0].argsort()]
    has = np.where(space.applies(allowed), allowed, np.nan)
    firsts = [
        np.flatnonzero(has[:, axis] == choice)[:1] for axis in lacking for choice in lacking[axis]
    ]
    return allowed[np.unique(np.concatenate(firsts))[:count]]


def _is_flat(goal: Criterion, probes: Floats) -> bool:
    """Readings at a floor, or all much alike, say nothing of what lies between them."""
    surrogate = goal.surrogate
    means = surrogate.in_unit(surrogate.moments(probes)[0])
    # The half that lies furthest from the goal, less its tail, so that a peak does not count.
    is_above = np.median(means) > goal.output.band[1]
    low, usual, high = np.quantile(means, [0.4, 0.7, 0.9] if is_above else [0.1, 0.3, 0.6])
    shortfall = max(goal.output.band[0] - usual, usual - goal.output.band[1])
    is_alike = high - low < min(_FLAT[0] * shortfall, max(_FLAT[1] * abs(usual), 0.02 * shortfall))
    return bool(is_alike or (surrogate.evidence.sides != 0).mean() > 0.25)


def _stands_out(goal: Criterion, nearest: Floats, probes: Floats) -> bool:
    surrogate = goal.surrogate
    if surrogate.evidence.sides.all():
        return False
    rise = surrogate.moments(nearest[None])[0][0] - np.median(surrogate.moments(probes)[0])
    return bool(abs(rise) > 2 * np.sqrt(surrogate.noise + surrogate.day))


def _flank(goal: Criterion) -> Floats:
    """The recipe of the best reading, if a smooth model may be flattening a peak beside it."""
    evidence = goal.surrogate.evidence
    own = ~evidence.related
    shortfall = goal.excess(evidence.means[0][own])
    if not own.any():
        return evidence.groups.points[:0]
    best, usual, poor = np.quantile(shortfall, [0, 0.5, 0.9])
    is_flank = usual - best > _FLANK[0] * (poor - usual) and best > _FLANK[1] * (poor - best)
    return np.asarray(evidence.groups.points[own][[shortfall.argmin()]][: int(is_flank)])


def _around(space: Space, point: Floats, radius: float) -> Floats:
    """Recipes a short way from this one in every direction, with the same choices."""
    rng = np.random.default_rng(0)
    steps = rng.standard_normal((60, len(space))) * space.numeric
    steps *= radius / np.maximum(np.linalg.norm(steps, axis=1, keepdims=True), 1e-9)
    moved = np.where(space.numeric, space.from_unit(space.to_unit(point[None]) + steps), point)
    # With many parameters, no affordable number of samples would surround it.
    return distinct(np.vstack([point, space.repair(moved, rng)]))[:16]


def _fill_gaps(
    space: Space, probes: Floats, seen: Floats, count: int, widest: float, as_good_as: int | None
) -> Floats:
    """Until no probe is further than `widest`, or as many random samples would do no better."""
    if count < 1:
        return probes[:0]
    apart = space.distances(probes, probes)

    def exposure(gaps: Floats) -> Floats:
        return np.asarray(np.maximum(gaps - widest, 0).mean(axis=-1))

    enough = 0.0
    if as_good_as is not None and len(probes) > as_good_as:
        designs = np.array_split(apart, len(probes) // as_good_as, axis=1)
        enough = float(np.mean([exposure(design.min(axis=1)) for design in designs]))
    gap = space.distances(probes, seen).min(axis=1, initial=np.inf)
    chosen: list[int] = []
    while len(chosen) < count and exposure(gap) > enough:
        chosen.append(int(exposure(np.minimum(apart, gap)).argmin()))
        gap = np.minimum(gap, apart[chosen[-1]])
    return probes[np.array(chosen, dtype=np.intp)]
