"""The posterior of all outputs. Built once for each state of the history."""

from collections.abc import Iterable, Mapping
from copy import copy
from enum import IntEnum
from functools import cached_property
from typing import Self

import numpy as np

from plal.domain.findings import Estimate, Measured, WildReading
from plal.recommender.gp.classifier import as_hits, chance_of_a_hit, fit_classifier, share_estimates
from plal.recommender.gp.outliers import Fit, fit_without_outliers
from plal.recommender.gp.surrogate import Surrogate
from plal.recommender.gp.transforms import Focus
from plal.recommender.numerics import Z90, Floats, Ints, Mask, distinct, distinct_rows, normal_cdf
from plal.recommender.observations import History
from plal.recommender.space import Space
from plal.spec.campaign import CampaignSpec
from plal.spec.instruments import SOURCES
from plal.spec.outputs import Output
from plal.spec.plausible import doubt_of_result

_NEAR, _NEARER = 0.25, 0.05


class Stream(IntEnum):
    """Random numbers of its own for each purpose, so that no call changes another's answer."""

    FAILURES, VIALS, CANDIDATES, ACQUISITION, OPENING, RUN_ORDER, REACH, EFFECTS, LEADS = range(9)
    REPEATS = 9


class Posterior:
    def __init__(self, spec: CampaignSpec, space: Space, history: History, seed: int) -> None:
        self.spec, self.space = spec, space
        self.rows, self.block = as_hits(history.rows, spec.outputs), history.block
        self._with_related = self.rows + as_hits(history.related, spec.outputs)
        self._history = copy(history)
        self._watching: dict[tuple[tuple[str, str], ...], Posterior] = {}
        self._seed = seed
        self._outputs = list(spec.outputs)
        self._fits: dict[str, Fit] = {}
        counts = np.isfinite(self._with_related.values).sum(axis=0)
        self.readings: dict[str, int] = dict(zip(self._outputs, counts, strict=True))
        self.known = [name for name, count in self.readings.items() if count]
        """The outputs that have readings."""

    def within(self, space: Space) -> Self:
        """The same models, searched over a part of the space."""
        part = copy(self)
        part.space = space
        part.__dict__.pop("repeatable", None)
        return part

    def watching(self, goals: Mapping[str, Output]) -> "Posterior":
        """The same, but with each category as the probability of what these goals want of it."""
        outputs = self.spec.outputs
        changed = {n: one for n, one in goals.items() if one.watched != outputs[n].watched}
        if not changed:
            return self
        key = tuple((name, str(one.watched)) for name, one in changed.items())
        if key not in self._watching:
            spec = self.spec.model_copy(update={"outputs": outputs | changed})
            other = self._watching[key] = Posterior(spec, self.space, self._history, self._seed)
            other._fits = {name: fit for name, fit in self._fits.items() if name not in changed}
        return self._watching[key].within(self.space)

    def probabilities(self, name: str, points: Floats) -> dict[str, Floats]:
        """Of each choice of a category. The others share what the watched one leaves."""
        output = self.spec.outputs[name]
        others = [one for one in output.choices or () if one != output.watched]
        odds = np.ones((len(others), len(points)))
        for row, choice in zip(odds, others, strict=True) if others[1:] else ():
            rival = self.watching({name: output.model_copy(update={"choice": choice})})
            row[:] = chance_of_a_hit(rival.surrogate(name), points) + 1e-9
        watched = chance_of_a_hit(self.surrogate(name), points)
        found = dict(zip(others, (1 - watched) * odds / odds.sum(axis=0), strict=True))
        return {choice: found.get(choice, watched) for choice in output.choices or ()}

    def rng(self, stream: Stream) -> np.random.Generator:
        return np.random.default_rng([self._seed, len(self.rows), stream])

    def _fit(self, name: str) -> Fit:
        if name not in self._fits and self.spec.outputs[name].choices:
            index = self._outputs.index(name)
            self._fits[name] = fit_classifier(
                self.space, self._with_related, index, self.block, [self._seed, index]
            )
        elif name not in self._fits:
            index, output = self._outputs.index(name), self.spec.outputs[name]
            usual = float(np.nanmedian(self._with_related.values[:, index]))
            gain = float(output.tolerance_at(usual)) if output.sign else np.inf
            focus = Focus(*output.band, output.sign, bool(self.spec.extremes), gain)
            if not self.spec.goals:
                # Nothing says where to look, so the scales bend about the usual value.
                focus = Focus(low=usual)
            self._fits[name] = fit_without_outliers(
                self.space, self._with_related, index, focus, self.block, [self._seed, index]
            )
        return self._fits[name]

    def surrogate(self, name: str) -> Surrogate:
        return self._fit(name).surrogate

    def sound(self, name: str) -> Mask:
        """Which rows have a reading of this output that is no outlier."""
        measured = ~np.isnan(self.rows.values[:, self._outputs.index(name)])
        if not measured.any():
            return measured
        fit = self._fit(name)
        return measured & ~(fit.outliers | fit.barren)[: len(measured)]

    @cached_property
    def failed(self) -> Mask:
        """Which rows gave no product: those told so, and a region of placeholders for a goal."""
        barren = [self._fit(name).barren for name in self.spec.needed if name in self.known]
        failed = [self.rows.failed, *(rows[: len(self.rows)] for rows in barren)]
        return np.asarray(np.any(failed, axis=0))

    def leads(self, outputs: Iterable[str]) -> Floats:
        """Recipes whose one reading was far nearer the focus than the others can explain."""
        rows = np.logical_or.reduce([self._fit(name).leads for name in outputs])
        rows &= self.space.has_what_is_held(self._with_related.points)
        points = self.space.snap(self._with_related.points[rows])
        return self.space.repair(points, self.rng(Stream.LEADS))

    def is_in_dispute(self, outputs: Iterable[str], points: Floats) -> Mask:
        """Which points have a reading that was set aside, and no sound one, as their nearest."""
        disputed = np.zeros(len(points), dtype=bool)
        for name in outputs:
            if (wild := self._fit(name).outliers[: len(self.rows)]).any():
                apart = self.space.distances(points, self.rows.points)
                to_sound = apart[:, self.sound(name)].min(axis=1, initial=np.inf)
                disputed |= apart[:, wild].min(axis=1) < np.minimum(to_sound - _NEARER, _NEAR)
        return disputed

    def outliers(self) -> list[WildReading]:
        found = []
        for name in self.known:
            surrogate = self.surrogate(name)
            for row in np.flatnonzero(self._fit(name).outliers):
                expected = surrogate.in_unit(surrogate.moments(self.rows.points[[row]])[0])[0]
                value = self.rows.values[row, self._outputs.index(name)]
                found.append(WildReading(row=int(row), output=name, value=value, expected=expected))
        return sorted(found, key=lambda reading: reading.row)

    @cached_property
    def _failures(self) -> Surrogate | None:
        if not self.failed.any():
            return None
        failed, rng = self.failed.astype(float), self.rng(Stream.FAILURES)
        return Surrogate.fit(self.space, self.rows, failed, Focus(), self.block, rng)

    def chance_of_failure(self, points: Floats) -> Floats:
        if self._failures is None:
            return np.zeros(len(points))
        mean, variance = self._failures.moments(points)
        margin = mean - self._failures.scale.forward(0.5)
        return normal_cdf(margin / np.sqrt(variance + self._failures.noise))

    def estimates(self, name: str, points: Floats) -> dict[str, Floats]:
        """The fields of `Estimate`, each for all the points."""
        surrogate = self.surrogate(name)
        if self.spec.outputs[name].choices:
            return share_estimates(surrogate, points)
        mean, variance = surrogate.moments(points)
        scatter = np.asarray(surrogate.noise + surrogate.day)
        median = mean - surrogate.scale.mean_shift(mean, scatter)
        doubt, spread = Z90 * np.sqrt(variance), Z90 * np.sqrt(variance + scatter)
        scaled = {
            "mean": mean,
            "mean_low": mean - doubt,
            "mean_high": mean + doubt,
            "low": median - spread,
            "high": median + spread,
        }
        return {field: self.in_unit(name, values) for field, values in scaled.items()}

    def in_unit(self, name: str, scaled: Floats) -> Floats:
        values = self.surrogate(name).in_unit(scaled)
        return np.maximum(values, 0) if (values < 0).any() and self._is_positive(name) else values

    def _is_positive(self, name: str) -> bool:
        """By its source, or else by its unit or name, so long as no reading says otherwise."""
        output = self.spec.outputs[name]
        if output.source:
            return SOURCES[output.source].positive
        readings = self._with_related.values[:, self._outputs.index(name)]
        return bool(doubt_of_result(name, output, -1.0)) and not (readings < 0).any()

    def predicted(self, points: Floats) -> list[dict[str, Estimate]]:
        columns = {name: self.estimates(name, points) for name in self.known}
        return [
            {
                name: Estimate(**{field: float(values[row]) for field, values in fields.items()})
                for name, fields in columns.items()
            }
            for row in range(len(points))
        ]

    def extrapolates(self, points: Floats) -> Mask:
        measured = ~np.isnan(self.rows.values).all(axis=1)
        return self.space.outside_region(self.rows.points[measured], points)

    def measured(self, point: Floats, outputs: Iterable[str] = ()) -> dict[str, Measured]:
        here = (self.rows.points == point).all(axis=1) & (self.rows.block == self.block)
        measured = {}
        for name in (outputs or self._outputs) if here.any() else ():
            index = self._outputs.index(name)
            values = self.rows.values[here & self.sound(name), index]
            if len(values):
                sides = self.rows.sides[here & self.sound(name), index]
                sign = ("", "<", ">", "≈")[(sides < 0).any() + 2 * (sides > 0).any()]
                sd = float(values.std(ddof=1)) if len(values) > 1 and not sign else None
                measured[name] = Measured(mean=values.mean(), sd=sd, n=len(values), sign=sign)
        return measured

    def draw_vials(self, point: Floats, vials: int, draws: int) -> dict[str, Floats]:
        rng, drawn = self.rng(Stream.VIALS), dict[str, Floats]()
        for name in self.known:
            surrogate = self.surrogate(name)
            member = rng.choice(len(surrogate.weights), draws, p=surrogate.weights)
            mean, variance = (part[member] for part in surrogate.members(point[None]))
            noise, day = surrogate.kernel.noise[member, None], surrogate.kernel.day[member, None]
            shared = np.sqrt(variance + day) * rng.standard_normal((draws, 1))
            own = np.sqrt(noise) * rng.standard_normal((draws, vials))
            median = mean - surrogate.scale.mean_shift(mean, noise + day)
            scaled, is_category = median + shared + own, self.spec.outputs[name].choices
            drawn[name] = (scaled > 0).astype(float) if is_category else self.in_unit(name, scaled)
        return drawn

    def own_mean(self, name: str, point: Floats) -> tuple[float, float]:
        """The least and most that a recipe's sound replicates in this block may average.

        The two differ only if one of them is censored.
        """
        counts = self.sound(name) & (self.rows.block == self.block)
        rows, index = (
            self.rows[counts & (self.rows.points == point).all(axis=1)],
            self._outputs.index(name),
        )
        values, sides = rows.values[:, index], rows.sides[:, index]
        least = 0.0 if self.surrogate(name).evidence.stops_at_zero else -np.inf
        low, high = np.where(sides < 0, least, values), np.where(sides > 0, np.inf, values)
        return float(low.mean()), float(high.mean())

    def replication(self, points: Floats, outputs: Iterable[str]) -> tuple[Ints, Ints]:
        """Each point's sound replicates in this block, and their batches: the least of any."""
        which = distinct_rows(np.vstack([points, self.rows.points]))[1]
        asked, made = which[: len(points)], which[len(points) :]
        replicates, batches = [], []
        for name in outputs:
            counts = self.sound(name) & (self.rows.block == self.block)
            visits = np.unique(np.column_stack([made, self.rows.batch])[counts], axis=0)
            replicates.append(np.bincount(made[counts], minlength=len(which))[asked])
            batches.append(np.bincount(visits[:, 0], minlength=len(which))[asked])
        return np.min(replicates, axis=0), np.min(batches, axis=0)

    @cached_property
    def repeatable(self) -> Floats:
        """The recipes made so far that today's spec still allows."""
        points = distinct(self.rows.points[~self.rows.failed])
        return points[self.space.allows(points)]
