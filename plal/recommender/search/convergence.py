"""Whether an extreme has been found: the gain that is left, and the replicates that show it."""

from functools import cached_property

import numpy as np

from plal.recommender.numerics import Floats, Ints, Singles
from plal.recommender.search.confirmation import (
    WORTH_CONFIRMING,
    own_mean_outside,
    replicates_needed,
)
from plal.recommender.search.improvement import Worlds
from plal.recommender.search.survey import survey_for_better
from plal.spec.goals import BATCHES, CERTAINTY, REPLICATES

RISK = 0.22
"""The chance that some recipe is better by more than the tolerance, over which no search ends."""
_RISK_BY_SAMPLES = ((20, 56), (0.08, RISK))
"""Early on the model is surer than it should be. Later, its rugged prior overstates the risk."""
_NEARLY = 0.25
"""This near to the allowed risk, it is time to replicate the answer."""
_ALL_BUT = 2.0
"""Under this multiple of it, it is time to look into the gaps."""
IN_SIGHT = 0.85
"""The risk under which the recipes that might yet beat it are tested."""
_A_REPLICATE_IS_WORTH = 0.04
_FEWEST = 12
_PAST_AN_END = 3
"""In tolerances. The very ends of a front are seldom wanted, so they may be less exact."""


def allowed_risk(samples: int) -> float:
    return float(np.interp(samples, *_RISK_BY_SAMPLES))


class Convergence:
    """Recipes are known here by their places on the shortlist."""

    def __init__(self, worlds: Worlds) -> None:
        self._worlds, self._prospects = worlds, worlds.prospects
        self.objective = objective = worlds.prospects.objective
        self._posterior, self.is_front = objective.posterior, worlds.prospects.is_front
        self.allowed_risk = allowed_risk(len(self._posterior.rows))
        usual = [goal.outcome(worlds.joint[goal.name].mean) for goal in objective.extremes]
        drawn = [goal.outcome(worlds.drawn[goal.name]) for goal in objective.extremes]
        self._values = np.stack(
            [(one - mean[0]).clip(-1e20, 1e20).T for one, mean in zip(drawn, usual, strict=True)],
            dtype=np.float32,
        ).copy()
        """In each output's unit, signed so that more is better: extremes × recipes × draws.

        They count from the first recipe's mean, so that single precision is enough.
        """
        self._tolerances = np.stack(
            [
                np.broadcast_to(goal.output.tolerance_at(mean), mean.shape)
                for goal, mean in zip(objective.extremes, usual, strict=True)
            ]
        )
        # A share of a value near zero is no tolerance at all.
        self._tolerances += 1e-9 * np.abs(self._values).max(axis=(1, 2))[:, None] + 1e-30
        self._allowed = worlds.keeps_limits.T.copy()
        self._replicates, self._batches = self._posterior.replication(
            worlds.points, objective.measured
        )
        self._needed = replicates_needed(objective, worlds.points)

    def _beaten_by(self, place: int) -> Floats:
        """In each draw: the tolerances by which an allowed recipe is better in every extreme."""
        return np.asarray(self._leads_over(place).max(axis=0), dtype=float)

    def _leads_over(self, place: int) -> Singles:
        ahead = self._values - self._values[:, place, None]
        ahead /= self._tolerances[:, place, None, None].astype(np.float32)
        return np.asarray(ahead.min(axis=0) * self._allowed)

    @cached_property
    def _contenders(self) -> dict[int, float]:
        """The best guess and the best of those made, with the chance that each is well beaten."""
        prospects = self._prospects
        rated = prospects.rated[prospects.shortlist]
        balance = prospects.frame.reach(rated.merit.T, np.ones(len(self._values)))
        made = np.flatnonzero((self._replicates > 0) & (rated.chance >= CERTAINTY))
        made = made[np.argsort(-balance[made])]
        if prospects.is_front:
            made = made[balance[made] > 0.75 * balance[0]]
        guess = self._worlds.best_guess
        places = [guess, *made[:6], *made[self._replicates[made] > 1][:6]]
        risks = {int(place): float((self._beaten_by(place) > 1).mean()) for place in places}
        # What is unlikely to meet the other goals is no answer, though nothing may beat it.
        return risks if rated.chance[guess] >= WORTH_CONFIRMING else risks | {guess: 1.0}

    @cached_property
    def _along_the_front(self) -> Floats:
        """What `_beaten_by` gives for recipes all along the front, as one long row."""
        return np.concatenate([self._beaten_by(place) for place in np.unique(self._leaders)])

    @cached_property
    def _leaders(self) -> Ints:
        return np.asarray(
            (self._prospects.leaders()[:, None] == self._prospects.shortlist).argmax(1)
        )

    @cached_property
    def _front_risk(self) -> float:
        """That its recipes are beaten, or that it goes on well past one of its ends."""
        if not self.is_front:
            return 0.0
        risks = [(self._along_the_front > 1).mean()]
        for values, tolerances, end in zip(
            self._values, self._tolerances, self._leaders, strict=False
        ):
            ahead = (values - values[end]) * self._allowed
            risks.append((ahead.max(axis=0) > _PAST_AN_END * tolerances[end]).mean())
        return float(max(risks))

    def _lacks(self, place: int) -> int:
        """How many more replicates it takes to confirm a recipe."""
        lacking = max(
            self._needed[place] - self._replicates[place], BATCHES - self._batches[place], 0
        )
        return int(lacking or bool(self._contradicted(place)))

    def _contradicted(self, place: int) -> list[str]:
        """The outputs in which its replicates miss a limit, or fall well short of the model."""
        point = self._worlds.points[place]
        outside = own_mean_outside(self.objective, point)
        for index, goal in enumerate(self.objective.extremes):
            own = max(goal.output.sign * np.array(self._posterior.own_mean(goal.name, point)))
            mean = self._worlds.joint[goal.name].mean[place]
            noise = np.sqrt(goal.surrogate.noise / self._replicates[place] + goal.surrogate.day)
            unlucky = goal.outcome(np.array(mean - goal.output.sign * 2 * noise))
            if own < min(unlucky, goal.outcome(mean) - self._tolerances[index, place]):
                outside.append(goal.name)
        return list(dict.fromkeys(outside))

    @cached_property
    def _confirmed(self) -> int | None:
        sound = [
            place
            for place, risk in self._contenders.items()
            if risk <= self.allowed_risk
            and not self._lacks(place)
            and self.objective.chances(self._worlds.points[[place]])[0] >= CERTAINTY
        ]
        return min(sound, key=lambda place: self._beaten_by(place).mean(), default=None)

    @property
    def is_confirmed(self) -> bool:
        return self._confirmed is not None

    @property
    def _place(self) -> int:
        return self._worlds.best_guess if self._confirmed is None else self._confirmed

    @property
    def answer(self) -> Floats:
        return np.asarray(self._worlds.points[self._place])

    @property
    def risk(self) -> float:
        """That the best that is known is well beaten."""
        return max(min(self._contenders.values()), self._front_risk)

    def repeats(self, settled: Floats, most: int) -> Floats:
        """Samples of the recipe that is nearest to being confirmed, once the end is in sight."""
        points, risks = self._worlds.points, self._contenders
        if self.risk >= self.allowed_risk + _NEARLY or self.is_confirmed:
            return points[:0]
        made = np.minimum(self._replicates, REPLICATES)
        place = min(risks, key=lambda one: risks[one] - _A_REPLICATE_IS_WORTH * made[one])
        # Replicates must span batches, so a recipe that has none gets one for a start.
        wanted = self._lacks(place) if made[place] else 1
        waiting = int((settled == points[place]).all(axis=1).sum())
        return points[[place] * min(wanted - waiting, most)]

    def rivals(self, settled: Floats, most: int) -> Floats:
        """The recipes that are likeliest to beat the favourite, or else the favourite itself."""
        worlds, risks = self._worlds, self._contenders
        favourite = min(risks, key=risks.__getitem__)
        is_due = (
            self.allowed_risk < risks[favourite] < IN_SIGHT
            and len(self._posterior.rows) >= _FEWEST + 4
        )
        # At the edge of a limit or along a front, the knowledge gradient does this already.
        if not is_due or self.is_front or self.objective.criteria:
            return settled[:0]
        beats = (self._leads_over(favourite).T > 1) * 1.0
        (name,) = (goal.name for goal in self.objective.extremes)
        covariance, surrogate = worlds.joint[name].covariance, worlds.outputs[name]
        chosen = list((settled[:, None] == worlds.points).all(axis=2).nonzero()[1])
        known, open_draws = len(chosen), np.ones(len(beats))
        for turn in range(known + most):
            if turn >= known:
                rival = (open_draws @ beats).argmax()
                # Of the two, the one that says more about their difference.
                pair = np.array([rival, favourite])
                link = covariance[pair, rival] - covariance[pair, favourite]
                says = link**2 / (covariance[pair, pair] + surrogate.noise)
                chosen.append(pair[says.argmax()])
            link, doubt = covariance[chosen[turn]], covariance[chosen[turn], chosen[turn]]
            left = surrogate.noise / (doubt + surrogate.noise)
            open_draws *= 1 - beats[:, chosen[turn]] * (1 - left**2)
            covariance = covariance - np.outer(link, link) / (doubt + surrogate.noise)
        return worlds.points[chosen[known:]]

    def gaps(self, settled: Floats, most: int) -> Floats:
        if self.risk >= _ALL_BUT * self.allowed_risk:
            return settled[:0]
        return survey_for_better(self.objective, self.answer, settled, most)

    @property
    def is_surveyed(self) -> bool:
        """Whether the samples, and not the model alone, leave no room for a surprise."""
        objective, posterior = self.objective, self._posterior
        sound = min(posterior.sound(name).sum() for name in objective.measured)
        return bool(
            sound >= max(_FEWEST, 3 * len(objective.space))
            and not len(posterior.leads(objective.measured))
            and not len(self.gaps(self._worlds.points[:0], 1))
        )

    @property
    def tolerances(self) -> dict[str, float]:
        """At the answer, in each extreme's unit."""
        names = [goal.name for goal in self.objective.extremes]
        return dict(zip(names, map(float, self._tolerances[:, self._place]), strict=True))

    @property
    def gain(self) -> dict[str, float]:
        """How much better some recipe may be, in each extreme's unit."""
        beaten_by = self._along_the_front if self.is_front else self._beaten_by(self._place)
        hoped = float(np.quantile(beaten_by, 1 - self.allowed_risk, method="lower"))
        return {name: hoped * tolerance for name, tolerance in self.tolerances.items()}

    @property
    def held_by(self) -> tuple[str, ...]:
        """The targets and limits without which a clearly better recipe would be allowed."""
        rated, extremes, place = self._prospects.rated, self.objective.extremes, self._place
        here = rated.merit[self._prospects.shortlist[place]]
        steps = [goal.step(self._worlds.joint[goal.name].mean[place]) for goal in extremes]
        better = rated.points[(rated.merit - rated.doubt > here + steps).all(axis=1)]
        broken = {
            limit.name: limit.excess(limit.surrogate.moments(better)[0]) > 0
            for limit in self.objective.criteria
        }
        breaks = np.sum(list(broken.values()), axis=0)
        fewest = np.min(breaks[breaks > 0], initial=len(broken)) if broken else 0
        return tuple(name for name, one in broken.items() if (one & (breaks == fewest)).any())
