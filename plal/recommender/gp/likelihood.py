"""One output's readings, and how likely each hyperparameter draw makes them."""

from functools import cached_property

import numpy as np

from plal.recommender.gp.censoring import log_chance_beyond
from plal.recommender.gp.kernel import LEVEL_VARIANCE, Features, Kernel
from plal.recommender.gp.transforms import Scale
from plal.recommender.numerics import Floats, Ints, distinct_rows
from plal.recommender.observations import MANY_DAYS, RELATED, Rows

RELATED_OFFSET_VARIANCE = 0.25
CHUNK = 40_000
"""Array entries worked on at once. More would fall out of the processor's cache."""


class Evidence:
    """Replicates of one day are pooled into a group, which loses nothing and saves much time."""

    def __init__(
        self, rows: Rows, values: Floats, scales: list[Scale], sides: Ints | None = None
    ) -> None:
        sides = np.zeros(len(rows), dtype=np.intp) if sides is None else sides
        # A censored reading cannot be averaged, so it is a group of its own. Those come last.
        alone = np.where(sides == 0, 0, 1 + np.arange(len(rows)))
        first, group = distinct_rows(np.column_stack([rows.points, rows.day, rows.block, alone]))
        order = np.argsort(alone[first], kind="stable")
        first, self.group = first[order], order.argsort()[group]
        self.groups, self.sides = rows[first], sides[first]
        self.stops_at_zero = bool((sides < 0).any() and values.min() >= 0)
        self.related = self.groups.block == RELATED
        self.counts = np.bincount(self.group).astype(float)
        self.scaled = np.array([scale.forward(values) for scale in scales])
        self.means = np.array([np.bincount(self.group, row) for row in self.scaled]) / self.counts
        deviations = (self.scaled - self.means[:, self.group]) ** 2
        self._scatter = np.array([np.bincount(self.group, row) for row in deviations])
        self._log_scale_odds = np.array(
            [scale.log_prior + np.log(scale.slope(values[sides == 0])).sum() for scale in scales]
        )
        self._undated = self.groups.day == MANY_DAYS

    @cached_property
    def _patterns(self) -> Floats:
        """Which groups share a day, a block and a level: each as one long row."""
        day, block = self.groups.day, self.groups.block
        level = LEVEL_VARIANCE + RELATED_OFFSET_VARIANCE * np.outer(self.related, self.related)
        shared = [(day[:, None] == day) & ~self._undated, block[:, None] == block, level]
        return np.stack(shared).reshape(3, -1)

    def __len__(self) -> int:
        return len(self.groups)

    def noise(self, kernel: Kernel, draws: slice = slice(None)) -> Floats:
        """Of one reading in each group: draws × groups."""
        noise = np.where(self.related, kernel.related_noise[draws, None], kernel.noise[draws, None])
        return np.asarray(noise + kernel.day[draws, None] * self._undated)

    def covariance(self, kernel: Kernel, features: Features, draws: slice = slice(None)) -> Floats:
        """Of the groups' means: draws × groups × groups."""
        features = features.of_draws(draws)
        covariance = features.covariance(features)
        if self.related.any():
            across = self.related[:, None] != self.related
            covariance *= np.where(across, kernel.kinship[draws, None, None], 1.0)
        sizes = np.column_stack([kernel.day, kernel.block, np.ones_like(kernel.day)])[draws]
        covariance += (sizes @ self._patterns).reshape(covariance.shape)
        diagonal = np.einsum("dgg->dg", covariance)
        diagonal += self.noise(kernel, draws) / self.counts + 1e-10 * diagonal
        return covariance

    def log_likelihood(self, kernel: Kernel) -> Floats:
        """Draws × scales, including each scale's prior."""
        size, scales, count = len(self), len(self.means), len(kernel.draws)
        exact, at_once = int((self.sides == 0).sum()), min(max(CHUNK // size**2, 1), count)
        # numpy has no batched triangular solve, but bordering the matrix with the readings makes
        # the Cholesky factor's last rows that solve.
        bordered = np.zeros((at_once, size + scales, size + scales))
        bordered[:, size:, :size] = self.means
        bordered[:, size:, size:] = 1e30 * np.eye(scales)
        features, diagonals, last_rows = kernel.features(self.groups.points), [], []
        for start in range(0, count, at_once):
            part = bordered[: count - start]
            part[:, :size, :size] = self.covariance(kernel, features, slice(start, start + at_once))
            factor = np.linalg.cholesky(part)
            diagonals.append(np.einsum("dgg->dg", factor)[:, :exact].copy())
            last_rows.append(factor[:, exact:].copy())
        censored, solved = np.split(np.concatenate(last_rows)[:, :, :size], [size - exact], axis=1)
        noise = self.noise(kernel)
        misfit = (solved[:, :, :exact] ** 2).sum(axis=2) + (1 / noise) @ self._scatter.T
        log_volume = 2 * np.log(np.concatenate(diagonals)).sum(axis=1)
        log_volume += np.log(noise) @ (self.counts - 1)
        beyond = log_chance_beyond(censored[:, :, exact:], solved[:, :, exact:], self.sides[exact:])
        return np.asarray(self._log_scale_odds + beyond - (misfit + log_volume[:, None]) / 2)
