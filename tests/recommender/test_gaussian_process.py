"""The numerical core, against scikit-learn and against textbook formulas."""

import numpy as np
import pytest
from scipy.stats import multivariate_normal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern

from plal.recommender.gp import kernel as priors
from plal.recommender.gp.censoring import log_chance_beyond, stand_ins
from plal.recommender.gp.kernel import GENTLE, LEVEL_VARIANCE, Kernel, NoisePrior, dimensions
from plal.recommender.gp.likelihood import Evidence
from plal.recommender.gp.smc import temper
from plal.recommender.gp.surrogate import Surrogate
from plal.recommender.gp.transforms import Focus, plausible_scales
from plal.recommender.observations import History
from plal.recommender.space import Space


@pytest.fixture
def readings(bench):
    """Twelve recipes on two days, four of them made twice."""
    spec = bench.spec()
    space = Space(spec)
    history, table = History(spec, space), bench.table(12)
    history.append(table, None, np.arange(12) % 2, None, None)
    history.append(bench.measure(table[:4]), None, np.arange(4) % 2, None, None)
    values = history.rows.values[:, 0]
    return space, history.rows, values, plausible_scales(values, Focus(*spec.outputs["size"].band))


def one_draw(space, seed, shape=GENTLE):
    draws = np.random.default_rng(seed).standard_normal((1, dimensions(space)))
    return Kernel(space, draws, NoisePrior(0.2, 0.5), shape)


def row_covariance(kernel, rows):
    features = kernel.features(rows.points)
    shared = LEVEL_VARIANCE + kernel.block[0] + kernel.day[0] * (rows.day[:, None] == rows.day)
    return features.covariance(features)[0] + shared + kernel.noise[0] * np.eye(len(rows))


@pytest.mark.parametrize("seed", range(3))
def test_without_trends_it_is_scikit_learns_matern_process(readings, monkeypatch, seed):
    shape = GENTLE._replace(trend=(1e-8, 0), curves=(0, 0), products=(0, 0), remainder=(0.7e8, 0))
    monkeypatch.setattr(priors, "DAY", ((0, 1), (0, 0)))
    space, rows, values, (scale, *_) = readings
    kernel = one_draw(space, seed, shape)
    evidence = Evidence(rows, values, [scale])
    ours = Surrogate(kernel, np.ones(1), scale, evidence, values > 0, rows.block[0])

    def position(points):
        return kernel.features(points).position[0].T / 5**0.5

    theirs = GaussianProcessRegressor(
        0.7**2 * Matern(nu=2.5) + ConstantKernel(LEVEL_VARIANCE + kernel.block[0]),
        alpha=kernel.noise[0],
        optimizer=None,
    ).fit(position(rows.points), scale.forward(values))
    points = space.sample(20, np.random.default_rng(1))
    median, covariance = theirs.predict(position(points), return_cov=True)
    mean, variance = ours.moments(points)
    assert mean == pytest.approx(median + scale.mean_shift(median, kernel.noise), abs=1e-6)
    assert variance == pytest.approx(covariance.diagonal(), abs=1e-6)
    assert ours.covariance(points, np.arange(20)) == pytest.approx(covariance, abs=1e-6)


def test_pooling_replicates_keeps_the_likelihood_of_every_row(readings):
    space, rows, values, scales = readings
    evidence, gaps = Evidence(rows, values, scales), []
    assert len(evidence) == 12
    for seed in range(6):
        kernel = one_draw(space, seed)
        normal = multivariate_normal(cov=row_covariance(kernel, rows))
        exact = [
            normal.logpdf(scale.forward(values))
            + np.log(scale.slope(values)).sum()
            + scale.log_prior
            for scale in scales
        ]
        gaps += list(evidence.log_likelihood(kernel)[0] - exact)
    assert np.ptp(gaps) < 1e-4


def test_suspects_are_peeled_as_leaving_each_out_would(readings):
    space, rows, values, (scale, *_) = readings
    kernel = one_draw(space, 0)
    surrogate = Surrogate(
        kernel, np.ones(1), scale, Evidence(rows, values, [scale]), values > 0, rows.block[0]
    )
    left = list(range(len(rows)))
    for suspect in surrogate.suspects(10, sds=0):
        precision = np.linalg.inv(row_covariance(kernel, rows[left]))
        surprise = np.abs(precision @ scale.forward(values[left])) / np.sqrt(precision.diagonal())
        assert suspect == left.pop(surprise.argmax())
    assert len(left) == len(rows) - 10


def test_censored_readings_agree_with_rejection_sampling():
    covariance = 0.6 + 0.4 * np.eye(4)
    readings, sides = np.array([0.5, 0.0, -0.2, 0.3]), np.array([0, -1, -1, 1])
    given_first = multivariate_normal([0.3] * 3, covariance[1:, 1:] - 0.36, seed=0).rvs(200_000)
    fits = (sides[1:] * (given_first - readings[1:]) > 0).all(axis=1)
    values, extra = stand_ins(covariance[None], readings, sides)
    means = covariance @ np.linalg.solve(covariance + np.diag(extra[0]), values[0])
    assert means[1:] == pytest.approx(given_first[fits].mean(axis=0), abs=0.03)
    factor = np.linalg.cholesky(covariance)
    whitened = np.linalg.solve(factor, readings)
    chance = log_chance_beyond(factor[None, 1:, 1:], whitened[None, None, 1:], sides[1:])
    assert np.exp(chance[0, 0]) == pytest.approx(fits.mean(), rel=0.15)


def test_tempering_finds_a_known_posterior():
    def log_likelihood(draws):
        return -((draws[:, 0] - 2) ** 2) / (2 * 0.1**2)

    draws, _ = temper(
        lambda draws: log_likelihood(draws)[:, None], (2000, 6), 8, np.random.default_rng(0)
    )
    assert draws[:, 0].mean() == pytest.approx(2 / 1.01, abs=0.02)
    assert draws[:, 0].std() == pytest.approx(0.1, rel=0.15)
    assert draws[:, 1:].std() == pytest.approx(1, rel=0.15)
