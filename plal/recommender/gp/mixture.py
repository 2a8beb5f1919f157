"""A mixture of normal distributions over the same recipes."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from plal.recommender.gp.smc import resample
from plal.recommender.numerics import Floats, Ints


@dataclass(frozen=True)
class Mixture:
    weights: Floats
    means: Floats
    """Members × recipes."""
    covariances: Floats
    """Members × recipes × those of them that `columns` picks."""
    columns: Ints | slice

    @cached_property
    def mean(self) -> Floats:
        return self.weights @ self.means

    @cached_property
    def covariance(self) -> Floats:
        apart = self.means - self.mean
        between = (apart.T * self.weights) @ apart[:, self.columns]
        return np.asarray(np.tensordot(self.weights, self.covariances, axes=1) + between)

    def steadied(self) -> Self:
        """With a little added along each diagonal, against rounding."""
        diagonals = np.einsum("dpp->dp", self.covariances)
        diagonals += 1e-6 * (1 + diagonals)
        return self

    def draws(self, pairs: int, rng: np.random.Generator) -> Floats:
        """Twice `pairs` × recipes. Each is one member's, and so keeps that member's roughness."""
        member = resample(self.weights, pairs, rng)
        away = rng.standard_normal((pairs, self.means.shape[1]))
        for index, root in enumerate(np.linalg.cholesky(self.covariances)):
            away[member == index] @= root.T
        return np.vstack([self.means[member] + away, self.means[member] - away])
