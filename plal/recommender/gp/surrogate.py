"""The surrogate model of one output: a mixture of Gaussian processes."""

from collections.abc import Callable
from functools import partial
from typing import Self

import numpy as np

from plal.recommender.gp.censoring import stand_ins
from plal.recommender.gp.kernel import (
    GENTLE,
    LEVEL_VARIANCE,
    RUGGED,
    Features,
    Kernel,
    NoisePrior,
    Untried,
    dimensions,
)
from plal.recommender.gp.likelihood import CHUNK, Evidence
from plal.recommender.gp.mixture import Mixture
from plal.recommender.gp.smc import resample, temper
from plal.recommender.gp.transforms import Focus, Scale, plausible_scales
from plal.recommender.numerics import Floats, Ints, Mask, normalised
from plal.recommender.observations import Rows
from plal.recommender.space import Space

POPULATION = {GENTLE: 96, RUGGED: 56}
"""Hyperparameter draws that are moved to the posterior. A quarter of them then predict."""
NOISE = (0.9, 0.8)
"""Its median in tolerances, and the standard deviation of its logarithm."""
# Hyperparameters are learnt from this many groups of replicates, and predictions use this many.
_GROUPS_TO_LEARN_FROM = 100
_GROUPS_TO_PREDICT_FROM = 1000
_ALWAYS_PEELED = 12
_ALL = slice(None)


class Surrogate:
    """Predicts, on `scale`, the arithmetic mean of a recipe's samples in one block."""

    def __init__(
        self,
        kernel: Kernel,
        weights: Floats,
        scale: Scale,
        evidence: Evidence,
        used: Mask,
        block: int,
    ) -> None:
        self.used = used
        """Which of the readings given it holds: all, unless there were thousands."""
        self.kernel, self.weights, self.scale, self.evidence = kernel, weights, scale, evidence
        self._block = block
        self._features = kernel.features(evidence.groups.points)
        self._untried = Untried(kernel.space, evidence.groups.points)
        covariance = evidence.covariance(kernel, self._features)
        self._readings, extra = stand_ins(covariance, evidence.means[0], evidence.sides)
        np.einsum("dgg->dg", covariance)[:] += extra
        factor = np.linalg.cholesky(covariance)
        self._whitener = np.linalg.inv(factor).mT.copy()
        self._whitened = (self._readings[:, None] @ self._whitener)[:, 0]
        self.noise = float(weights @ kernel.noise)
        self.day = float(weights @ kernel.day)
        self.scatter = (kernel.noise + kernel.day)[:, None]
        """Each member's variance of one sample about its recipe's mean."""

    @classmethod
    def fit(
        cls,
        space: Space,
        rows: Rows,
        values: Floats,
        focus: Focus,
        block: int,
        rng: np.random.Generator,
        sides: Ints | None = None,
    ) -> Self:
        scales = plausible_scales(values, focus)
        noise, shape = _noise_prior(scales[0], focus), RUGGED if focus.everywhere else GENTLE
        everything = Evidence(rows, values, scales, sides)
        order = _by_usefulness(everything, scales[0], focus, rng)

        def most_useful(groups: int, on: list[Scale]) -> Evidence:
            kept = np.isin(everything.group, order[:groups])
            return Evidence(rows[kept], values[kept], on, None if sides is None else sides[kept])

        def log_likelihood(evidence: Evidence, draws: Floats) -> Floats:
            return evidence.log_likelihood(Kernel(space, draws, noise, shape))

        training_set = most_useful(_GROUPS_TO_LEARN_FROM, scales)
        draws, fit = temper(
            partial(log_likelihood, training_set),
            (POPULATION[shape], dimensions(space)),
            # More data make a narrower posterior, which takes more stages to reach.
            int(np.clip(len(training_set) / 6, 6, 9)),
            rng,
        )
        support = normalised(fit)
        favourite = int(support.sum(axis=0).argmax())
        scale = scales[favourite]
        evidence = most_useful(_GROUPS_TO_PREDICT_FROM, [scale])
        shares = support[:, favourite] / support[:, favourite].sum()
        members = max(int(len(draws) / 4 * min(150 / len(evidence), 1)), 6)
        chosen, copies = np.unique(resample(shares, members, rng), return_counts=True)
        weights = copies / members
        if len(evidence) > len(training_set):
            # The rows that were left out now have their say on which draws are best.
            gain = log_likelihood(evidence, draws[chosen])[:, 0] - fit[chosen, favourite]
            weights = normalised(np.log(weights) + gain)
            chosen, weights = chosen[weights > 0.02], weights[weights > 0.02]
        kernel = Kernel(space, draws[chosen], noise, shape)
        used = np.isin(everything.group, order[:_GROUPS_TO_PREDICT_FROM])
        return cls(kernel, weights / weights.sum(), scale, evidence, used, block)

    def in_unit(self, scaled: Floats) -> Floats:
        """The model runs on past a floor, but an output that was never negative stops at zero."""
        values = self.scale.back(scaled)
        return np.maximum(values, 0) if self.evidence.stops_at_zero else values

    def _project(self, points: Floats) -> tuple[Features, Floats, Floats]:
        """Features, whitened covariance with the readings, and each member's median."""
        kernel, evidence = self.kernel, self.evidence
        features = kernel.features(points)
        cross = features.covariance(self._features)
        if evidence.related.any():
            cross *= np.where(evidence.related, kernel.kinship[:, None, None], 1.0)
        cross += LEVEL_VARIANCE + kernel.block[:, None, None] * (
            evidence.groups.block == self._block
        )
        projected = cross @ self._whitener
        return features, projected, (projected @ self._whitened[:, :, None])[:, :, 0]

    def _mean(self, median: Floats) -> Floats:
        return median + self.scale.mean_shift(median, self.scatter)

    def members(self, points: Floats) -> tuple[Floats, Floats]:
        """Each member's mean and variance: members × points."""
        size = max(CHUNK // (len(self.weights) * len(self.evidence)), 64)
        means, variances = [], []
        for start in range(0, max(len(points), 1), size):
            features, projected, median = self._project(points[start : start + size])
            prior = features.variance + LEVEL_VARIANCE + self.kernel.block[:, None]
            means.append(self._mean(median))
            variances.append(prior - np.einsum("dpg,dpg->dp", projected, projected))
        untried = (self._untried.offsets(points) ** 2).sum(axis=1)
        return np.hstack(means), np.maximum(np.hstack(variances), 1e-12) + untried

    def moments(self, points: Floats) -> tuple[Floats, Floats]:
        means, variances = self.members(points)
        mean = self.weights @ means
        return mean, self.weights @ (variances + (means - mean) ** 2)

    def covariance(self, points: Floats, columns: Ints) -> Floats:
        """Of the mixture, between all the points and those of them that `columns` picks."""
        return self._jointly(points, columns).covariance

    def joint(self, points: Floats) -> Mixture:
        """Of the means at these points. Its covariances are safe to factor."""
        return self._jointly(points, _ALL).steadied()

    def _jointly(self, points: Floats, columns: Ints | slice) -> Mixture:
        features, projected, median = self._project(points)
        others = features if columns is _ALL else self.kernel.features(points[columns])
        within = features.covariance(others)
        within -= projected @ projected[:, columns].mT.copy()
        within += LEVEL_VARIANCE + self.kernel.block[:, None, None]
        if (offsets := self._untried.offsets(points)).size:
            within += offsets @ offsets[columns].T
        return Mixture(self.weights, self._mean(median), within, columns)

    def posterior_samples(self, points: Floats, count: int, rng: np.random.Generator) -> Floats:
        """Joint draws from the one normal distribution that is most like it: count × points."""
        joint = self.joint(points)
        normal_draws = rng.standard_normal((count, len(points)))
        return np.asarray(joint.mean + normal_draws @ np.linalg.cholesky(joint.covariance).T)

    def draw(self, anchors: Floats, rng: np.random.Generator) -> Callable[[Floats], Floats]:
        """One plausible surface, in the output's unit. It is exact at `anchors`, smooth between."""
        member = self.kernel.only(rng.choice(len(self.weights), 1, p=self.weights))
        one = Surrogate(member, np.ones(1), self.scale, self.evidence, self.used, self._block)
        columns = np.arange(len(anchors))
        root = np.linalg.cholesky(one.joint(anchors).covariance)
        pull = np.linalg.solve(root.T, rng.standard_normal(len(anchors)))

        def surface(points: Floats) -> Floats:
            cross = one.covariance(np.vstack([anchors, points]), columns)[len(anchors) :]
            return self.in_unit(one.moments(points)[0] + cross @ pull)

        return surface

    def suspects(self, most: int, sds: float) -> Ints:
        """Up to `most` readings that lie `sds` from what the rest predict, the worst first.

        Outliers inflate the noise that they are judged by, and so hide each other. As in Rosner's
        test, the worst are peeled off in turn, and the last that stands out convicts those before.
        """
        evidence, group = self.evidence, self.evidence.group
        member = int(np.argsort(self.kernel.noise)[len(self.weights) // 2])
        precision = self._whitener[member] @ self._whitener[member].T
        noise = evidence.noise(self.kernel)[member]
        means, counts = self._readings[member].copy(), evidence.counts.copy()
        values = np.where(evidence.sides[group] == 0, evidence.scaled[0], means[group])
        left = np.ones(len(group), dtype=bool)
        eligible = ((evidence.sides == 0) & ~evidence.related)[group]
        peeled: list[int] = []
        convicted = 0
        while len(peeled) < most and (left & eligible).any():
            pull, size = precision @ means, np.maximum(counts, 1)[group]
            within = (values - means[group]) * left
            row_pull = within / noise[group] + pull[group] / size
            row_precision = (1 - 1 / size) / noise[group] + precision.diagonal()[group] / size**2
            squared = np.where(left & eligible, row_pull**2 / np.maximum(row_precision, 1e-12), -1)
            worst = int(squared.argmax())
            misfit = means @ pull + (within**2 / noise[group]).sum()
            rest = (max(misfit - squared[worst], 0) + 1) / left.sum()
            typical = np.median(squared[left & eligible]) / 0.455
            if squared[worst] > sds**2 * rest:
                convicted = len(peeled) + 1
            elif len(peeled) >= _ALWAYS_PEELED and squared[worst] < sds**2 * typical:
                break
            peeled.append(worst)
            left[worst], its = False, group[worst]
            counts[its] -= 1
            means[its] -= within[worst] / max(counts[its], 1)
            link = precision[its].copy()
            firmness = counts[its] * (counts[its] + 1) / noise[its]
            precision -= np.outer(link, link / (link[its] + firmness))
        return np.array(peeled[:convicted], dtype=np.intp)


def _noise_prior(scale: Scale, focus: Focus) -> NoisePrior:
    """People choose tolerances with their noise in mind, so the tolerance is a hint at it."""
    centre, tolerance = focus.centre, focus.half_width
    if centre is None or tolerance is None:
        return NoisePrior(0.2, 1.1)
    hint = NOISE[0] * tolerance * float(scale.slope(centre))
    return NoisePrior(hint**0.7 * 0.2**0.3, NOISE[1])


def _by_usefulness(
    evidence: Evidence, scale: Scale, focus: Focus, rng: np.random.Generator
) -> Ints:
    """Groups near the focus take turns with random ones. Related rows give way to our own."""
    centre = focus.centre
    rank = rng.random(len(evidence))
    if focus.sign or centre is not None:
        means = evidence.means[0]
        away = -focus.sign * means if focus.sign else np.abs(means - scale.forward(centre or 0))
        rank = np.minimum(rank, 4 * away.argsort().argsort() / len(evidence))
    for rows, pace in ((evidence.related, 2), (~evidence.related, 1)):
        rank[rows] = pace * rank[rows].argsort().argsort()
    return np.argsort(rank, kind="stable")
