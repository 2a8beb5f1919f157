"""The recipes that are, or might be, the best for one extreme or along a front of several."""

from dataclasses import dataclass, fields
from functools import cached_property, reduce
from typing import Self

import numpy as np

from plal.recommender.gp.posterior import Stream
from plal.recommender.numerics import Floats, Ints, Mask, distinct, distinct_rows, normal_cdf
from plal.recommender.search.candidates import spread_out
from plal.recommender.search.objective import Objective

SAFE = 0.92
"""The chance of keeping every limit that an answer is chosen for. It is above what confirming
takes, since the best-looking recipe is often the one whose limits were overrated."""
SCATTERED = 200
RADII = (0.2, 0.1, 0.05, 0.025, 0.012)
CHILDREN = 40
HOPE = 2.0
"""How many standard deviations of luck a recipe may need, to be worth a look."""
SHORTLIST = (18, 42)
_DIRECTIONS = 14
_AT_EACH_END = 0.15
_MOST_MADE = 100
_MARGIN = 0.15
"""How far past its worst corner the front is measured from, as a share of its extent."""
_BARRED = 1e3


@dataclass(frozen=True)
class Ratings:
    """What the model makes of some recipes. `merit` and `doubt` have a column for each extreme."""

    points: Floats
    merit: Floats
    doubt: Floats
    chance: Floats
    """Of keeping every target and limit, and of not failing."""
    breach: Floats
    """By how much the limits may be missed, on the models' scales."""

    @classmethod
    def of(cls, objective: Objective, points: Floats) -> Self:
        outputs = objective.surrogates
        moments = {name: surrogate.moments(points) for name, surrogate in outputs.items()}
        breach = objective.posterior.chance_of_failure(points)
        chance = 1 - np.maximum(2 * breach - 0.5, 0).clip(max=1)
        for limit in objective.criteria:
            mean, sd = moments[limit.name][0], np.sqrt(moments[limit.name][1])
            chance *= normal_cdf((limit.high - mean) / sd) - normal_cdf((limit.low - mean) / sd)
            breach = breach + np.maximum(limit.excess(mean) * limit.tolerance + sd, 0)
        # The model's word is not taken for a recipe whose only reading went against it.
        chance *= 1 - 0.5 * objective.posterior.is_in_dispute(outputs, points)
        cost = objective.space.log_cost(points)
        merit = [goal.merit(moments[goal.name][0], cost) for goal in objective.extremes]
        doubt = np.sqrt([moments[goal.name][1] for goal in objective.extremes])
        return cls(points, np.transpose(merit), doubt.T, chance, breach)

    def __add__(self, other: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(np.concatenate([getattr(self, n), getattr(other, n)]) for n in names))

    def __getitem__(self, chosen: Ints | Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True)
class Frame:
    """Turns the merits of several extremes into one number for each direction along the front.

    A direction's number is how far the merits reach along a ray from the front's worst corner.
    Its power, averaged over directions, is the hypervolume.
    """

    corner: Floats
    extent: Floats

    @classmethod
    def about(cls, ratings: Ratings) -> Self:
        merit = ratings.merit[ratings.chance >= min(0.5, ratings.chance.max())]
        # A little of the others settles ties, such as on a plateau.
        ends = merit[(merit + 0.02 * merit.sum(axis=1, keepdims=True)).argmax(axis=0)]
        extent = np.maximum(np.ptp(ends, axis=0), 1.0)
        corner = ends.min(axis=0) - _MARGIN * extent
        return cls(corner, ends.max(axis=0) - corner)

    def reach(self, merit: Floats, directions: Floats) -> Floats:
        """The extremes are the first axis of `merit` and the last of `directions`."""
        if len(merit) == 1:
            return np.asarray(merit[0] + np.zeros_like(directions[..., 0]))
        reaches = []
        for index, shares in enumerate(np.moveaxis(directions, -1, 0)):
            above = (merit[index] - float(self.corner[index])) / float(self.extent[index])
            # At an end of the front, the other extremes do not count.
            reaches.append(np.where(shares > 0, above / np.maximum(shares, 1e-6), np.inf))
        return np.asarray(reduce(np.minimum, reaches))

    def volume(self, reach: Floats) -> Floats:
        return reach if len(self.corner) == 1 else np.maximum(reach, 0) ** len(self.corner)


def directions(extremes: int, count: int) -> Floats:
    """Count × extremes: first to the ends of the front, then between. One extreme has just one."""
    if extremes == 1:
        return np.ones((1, 1))
    ends = np.tile(np.eye(extremes), (max(int(count * _AT_EACH_END), 1), 1))
    return np.vstack([ends, _between(extremes, count - len(ends))])


def _between(extremes: int, count: int) -> Floats:
    share = (np.arange(count) + 0.5) / count
    if extremes == 2:
        return np.column_stack([np.cos(share * np.pi / 2), np.sin(share * np.pi / 2)])
    turn = ((np.arange(count) + 0.5) * (5**0.5 - 1) / 2 % 1) * np.pi / 2
    ring = np.sqrt(1 - share**2)
    return np.column_stack([share, ring * np.cos(turn), ring * np.sin(turn)])


def _worth_another_look(objective: Objective) -> Floats:
    """The recipes made so far or, of very many, the latest and those that read best."""
    posterior = objective.posterior
    if len(posterior.repeatable) <= 3 * _MOST_MADE:
        return posterior.repeatable
    groups = [(goal.surrogate.evidence, goal.output.sign) for goal in objective.extremes]
    best = [
        one.groups.points[np.argsort(-sign * one.means[0])[:_MOST_MADE]] for one, sign in groups
    ]
    points = distinct(np.vstack([posterior.rows.points[-_MOST_MADE:], *best]))
    return points[objective.space.allows(points)]


class Prospects:
    """Scatters recipes, then breeds from those that look best and from those that might be."""

    def __init__(self, objective: Objective) -> None:
        self.objective, space = objective, objective.space
        rng = objective.posterior.rng(Stream.CANDIDATES)
        self._directions = directions(len(objective.extremes), _DIRECTIONS)
        self.is_front = len(objective.extremes) > 1
        effort = 3 if self.is_front else 1
        made = _worth_another_look(objective)
        scattered = space.sample(effort * SCATTERED, rng, overshoot=0.2)
        self.rated = Ratings.of(objective, distinct(np.vstack([made, scattered])))
        self.made = np.arange(len(made))
        """The places in `rated` of the recipes that have been made."""
        for radius in RADII:
            self.frame = Frame.about(self.rated)
            parents = np.concatenate([self.leaders(), self._spread(4, radius, 4, 0.25)])
            count = effort * CHILDREN
            radii = radius * np.exp(0.5 * rng.standard_normal(count))
            children = space.near(self.rated.points[np.resize(parents, count)], radii, rng)
            known = len(self.rated.points)
            fresh = distinct(np.vstack([self.rated.points, children]))[known:]
            self.rated += Ratings.of(objective, fresh)
        self.frame = Frame.about(self.rated)

    def worth(self, rated: Ratings, along: Floats) -> Floats:
        """As an answer: directions × recipes. No merit makes up for a limit in doubt."""
        reach = self.frame.reach(rated.merit.T, along[:, None])
        return np.where(self.is_safe(rated), reach, -_BARRED * (2 - rated.chance) - rated.breach)

    def is_safe(self, rated: Ratings) -> Mask:
        """Where none is safe yet, those that are nearly the safest count as safe."""
        safest = float(self.rated.chance.max())
        return rated.chance >= max(min(SAFE, 0.98 * safest), 1e-6)

    def scores(self, points: Floats) -> Floats:
        """For one extreme. The least is the best."""
        return np.asarray(-self.worth(Ratings.of(self.objective, points), self._directions)[0])

    def leaders(self) -> Ints:
        """The best answer in each direction."""
        return np.asarray(self.worth(self.rated, self._directions).argmax(axis=1))

    def _spread(self, good: int, apart: float, hopeful: int, further_apart: float) -> Ints:
        """So many that look good, and so many that might be, shared among the directions."""
        rated, along = self.rated, self._directions[:, None]
        expected = self.frame.reach(rated.merit.T, along)
        lucky = self.frame.reach((rated.merit + HOPE * rated.doubt).T, along)
        usual = expected[:, rated.chance >= min(0.5, rated.chance.max())].max(axis=1, keepdims=True)
        # Roughly the log of the expected improvement, with the limits' chance.
        sd = (lucky - expected) / HOPE + 1e-9
        z = (expected - usual) / sd
        promise = np.log(sd * (np.maximum(z, 0) + 0.4) * (rated.chance + 1e-12))
        promise -= np.minimum(z, 0) * (0.37 * z - 1.3)
        near_safe = expected - 5 * rated.breach - _BARRED * (rated.chance < 0.5)
        space, chosen = self.objective.space, []
        for scores, count, gap in ((near_safe, good, apart), (promise, hopeful, further_apart)):
            each = -(-count // len(scores))
            for score in scores:
                top = np.argsort(-score)[: 1 if each == 1 else 40 * each]
                chosen.append(top[spread_out(space, rated.points[top], -score[top], each, gap)])
        return np.concatenate(chosen)

    @cached_property
    def best(self) -> int:
        """The answer's place in `rated`. On a front, that is the most balanced recipe."""
        count = len(self.objective.extremes)
        return int(self.worth(self.rated, np.full((1, count), count**-0.5))[0].argmax())

    def front(self, count: int) -> Ints:
        """Up to `count` recipes that together span the most, from the best in the first extreme."""
        extremes = len(self.objective.extremes)
        worth = self.worth(self.rated, _between(extremes, max(200, 4 * count)))
        able = np.unique(worth.argmax(axis=1))
        volume = self.frame.volume(worth[:, able])
        chosen: list[int] = []

        def most_adding(others: list[int]) -> tuple[int, float]:
            held = volume[:, others].max(axis=1, initial=0, keepdims=True)
            added = np.maximum(volume - held, 0).sum(axis=0)
            return int(added.argmax()), float(added.max())

        while len(chosen) < count and ((pick := most_adding(chosen))[1] > 0 or not chosen):
            chosen.append(pick[0])
        for place in 2 * list(range(len(chosen))):
            chosen[place] = most_adding(chosen[:place] + chosen[place + 1 :])[0]
        found = np.unique(able[chosen])
        return np.asarray(found[np.argsort(-self.rated.merit[found, 0])])

    @cached_property
    def shortlist(self) -> Ints:
        """The places of the recipes that are compared with one another, doubts and all."""
        made = self.rated[self.made]
        lucky = self.frame.reach((made.merit + made.doubt).T, self._directions[:, None])
        behind = (lucky.max(axis=1, keepdims=True, initial=-_BARRED) - lucky).min(
            axis=0
        ) + 5 * made.breach
        effort = 3 if self.is_front else 1
        places: list[Ints] = [
            np.array([self.best]),
            self.leaders(),
            self.made[np.argsort(behind)[: effort * _MOST_MADE // 5]],
            self._spread(effort * SHORTLIST[0], 0.03, effort * SHORTLIST[1], 0.12),
        ]
        listed = np.concatenate(places)
        return np.asarray(listed[distinct_rows(listed[:, None].astype(np.float64))[0]])
