"""The acquisition function for extremes: how much better a sample should make the answer."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from plal.recommender.gp.posterior import Stream
from plal.recommender.numerics import Floats, Ints, Mask, distinct, distinct_rows
from plal.recommender.search.acquisition import Outlook, balanced_normals
from plal.recommender.search.prospects import Prospects, directions

DRAWS = 640
FUTURES = 32
OPTIONS = 24
_AFIELD_EVERY = 4
_BREACH = 1.5
"""What a limit's being missed costs, for each unit of merit on the models' scales."""
_MARGIN = 1.3
"""The standard deviations by which an answer must be inside a limit."""
_MOST_SETTLED = 100
_NEAR_ENOUGH = 0.2
"""In tolerances."""


class Worlds:
    """Joint draws of the truth at the shortlisted recipes, and at some that are under way."""

    def __init__(self, prospects: Prospects, underway: Floats) -> None:
        self.prospects, objective = prospects, prospects.objective
        listed = prospects.rated.points[prospects.shortlist]
        both = np.vstack([listed, underway[-_MOST_SETTLED:]])
        self.points, self.listed = distinct(both), len(listed)
        self.underway = distinct_rows(both)[1][len(listed) :]
        self.outputs = objective.surrogates
        self.joint = {name: one.joint(self.points) for name, one in self.outputs.items()}
        rng = objective.posterior.rng(Stream.REACH)
        self.drawn = {name: one.draws(DRAWS // 2, rng) for name, one in self.joint.items()}
        """For each output: draws × recipes."""
        self.success = 1 - objective.posterior.chance_of_failure(self.points)

    @cached_property
    def keeps_limits(self) -> Mask:
        keeps = np.tile(self.success > 0.5, (DRAWS, 1))
        for limit in self.prospects.objective.criteria:
            keeps &= limit.excess(self.drawn[limit.name]) <= 0
        return keeps

    @cached_property
    def best_guess(self) -> int:
        """Of the safe recipes, the one that is likeliest to be about as good as any."""
        prospects = self.prospects
        is_safe = prospects.is_safe(prospects.rated[prospects.shortlist])
        if prospects.is_front or not is_safe[0]:
            return 0
        (goal,), (merit,) = prospects.objective.extremes, self.merit(self.drawn)
        merit = merit[:, : self.listed]
        best = merit.max(axis=1, where=is_safe, initial=-np.inf, keepdims=True)
        behind = np.maximum(best - merit, 0) / goal.step(self.joint[goal.name].mean[0])
        return int(np.where(is_safe, np.log(behind + _NEAR_ENOUGH).mean(axis=0), np.inf).argmin())

    def merit(self, means: Mapping[str, Any]) -> Floats:
        """From each output's means, whose last axis is the recipes. The extremes come first."""
        objective = self.prospects.objective
        cost = objective.space.log_cost(self.points)
        return np.array([goal.merit(means[goal.name], cost) for goal in objective.extremes])


class _Improvement:
    """How far a recipe should truly beat all that have been made or chosen."""

    def __init__(self, worlds: Worlds, rng: np.random.Generator) -> None:
        prospects, merit, keeps = worlds.prospects, worlds.merit(worlds.drawn), worlds.keeps_limits
        # Each draw stands for one direction along a front.
        along = rng.permutation(directions(len(merit), len(keeps)))[:, None]
        volume = prospects.frame.volume(prospects.frame.reach(merit, along))
        worthless = 0 if prospects.is_front else volume[0].min() - 1
        self._volume = np.where(keeps, volume, worthless).T.astype(np.float32, order="C")
        """Recipes × draws."""
        self._least = self._volume.min()
        self._made = np.flatnonzero(prospects.shortlist < len(prospects.made))

    def expected(self, chosen: list[np.intp]) -> Floats:
        held = self._volume[np.union1d(self._made, chosen).astype(np.intp)]
        gain = np.maximum(self._volume - held.max(axis=0, initial=self._least), 0)
        # Squared, so that a chance of a large improvement outweighs a sure small one.
        return np.asarray(np.vecdot(gain, gain), dtype=float)


class _Knowledge:
    """How good an answer the model should have after one more sample: the knowledge gradient."""

    def __init__(self, worlds: Worlds, rng: np.random.Generator) -> None:
        self._worlds, self._rng, self._imagined = worlds, rng, 0
        extremes, every = len(worlds.prospects.objective.extremes), np.arange(len(worlds.points))
        self._futures = FUTURES * extremes
        self._along = rng.permutation(directions(extremes, self._futures))[:, None]
        self._outlooks = {
            name: Outlook(
                worlds.outputs[name],
                (one.mean, one.covariance.diagonal()),
                one.covariance,
                every,
                self._futures,
            )
            for name, one in worlds.joint.items()
        }

    def _draws(self) -> dict[str, Floats]:
        draws = balanced_normals(len(self._outlooks), self._futures, self._rng)
        return dict(zip(self._outlooks, draws, strict=True))

    def expected(self, chosen: list[np.intp], options: Ints) -> Floats:
        for option in chosen[self._imagined :]:
            for name, draws in self._draws().items():
                self._outlooks[name].imagine(int(option), draws)
        self._imagined = len(chosen)
        worlds, frame = self._worlds, self._worlds.prospects.frame
        after = {n: self._outlooks[n].after(draws, options) for n, draws in self._draws().items()}
        merit = worlds.merit({name: means for name, (means, _) in after.items()})
        reach = frame.reach(merit, self._along.astype(np.float32))
        for limit in worlds.prospects.objective.criteria:
            means, variance = after[limit.name]
            outside = np.maximum(limit.low - means, means - limit.high)
            reach -= _BREACH * np.maximum(outside + _MARGIN * np.sqrt(variance), 0)
        # What is under way, but is no longer allowed, teaches without being an answer.
        is_answer = worlds.success[: worlds.listed] > 0.5
        best = reach[..., : worlds.listed].max(axis=2, where=is_answer, initial=-1e6)
        return np.asarray(frame.volume(best).mean(axis=1))


def most_improving(worlds: Worlds, settled: Floats, count: int) -> Floats:
    """`count` recipes, chosen one by one, to make beside the `settled` ones.

    Expected improvement looks far afield for a better recipe, which is all that one extreme needs.
    At the edge of a limit or along a front, most is gained by sharpening the answer in hand.
    """
    prospects, objective = worlds.prospects, worlds.prospects.objective
    rng = objective.posterior.rng(Stream.ACQUISITION)
    if len(settled):
        worlds = Worlds(prospects, settled)
    improvement, knowledge = _Improvement(worlds, rng), _Knowledge(worlds, rng)
    # The knowledge gradient imagines exact readings, which a category never gives.
    has_an_edge = prospects.is_front or any(not one.output.choices for one in objective.criteria)
    # A sample that fails teaches nothing about the outputs.
    success = worlds.success[: worlds.listed] ** 2
    chosen = list(worlds.underway)
    for _ in range(count):
        gain = improvement.expected(chosen)[: worlds.listed] * success
        turn = len(objective.posterior.rows) + len(chosen)
        if (has_an_edge and turn % _AFIELD_EVERY != _AFIELD_EVERY - 1) or not gain.any():
            earlier = [one for one in chosen[-OPTIONS:] if one < worlds.listed]
            options = np.unique([0, *np.argsort(-gain)[:OPTIONS], *earlier])
            known, gain = knowledge.expected(chosen, options), np.full(len(gain), -1.0)
            gain[options] = (known - known.min() + 1e-9) * success[options]
        chosen.append(gain.argmax())
    return worlds.points[chosen[len(worlds.underway) :]]
