"""Sequential Monte Carlo: draws from a posterior whose prior is standard normal."""

from collections.abc import Callable

import numpy as np

from plal.recommender.numerics import Floats, Ints, normalised

_RISES = np.geomspace(1e-4, 1, 30)


def temper(
    log_likelihood: Callable[[Floats], Floats],
    shape: tuple[int, int],
    moves: int,
    rng: np.random.Generator,
) -> tuple[Floats, Floats]:
    """Brings in the likelihood by stages, moving each draw once a stage.

    It is the sum of the columns that `log_likelihood` gives, which are returned with the draws.
    """
    draws = rng.standard_normal(shape)
    terms = log_likelihood(draws)
    fit = np.logaddexp.reduce(terms, axis=1)
    heat, stride = 0.0, 0.7
    for move in range(moves):
        if heat < 1:
            warmer = _next_heat(fit, heat, stages_left=max(moves - move - 1, 1))
            kept = resample(normalised((warmer - heat) * fit), len(draws), rng)
            draws, terms, fit, heat = draws[kept], terms[kept], fit[kept], warmer
        # A Crank-Nicolson step about the population, which stays efficient in many dimensions.
        centre = draws.mean(axis=0)
        width = np.sqrt(0.85 * draws.var(axis=0) + 0.15 * np.minimum(draws.std(axis=0) + 0.05, 1))
        before = (draws - centre) / width
        after = np.sqrt(1 - stride**2) * before + stride * rng.standard_normal(shape)
        proposed = centre + width * after
        proposed_terms = log_likelihood(proposed)
        proposed_fit = np.logaddexp.reduce(proposed_terms, axis=1)
        prior_gain = (draws**2 - proposed**2 + after**2 - before**2).sum(axis=1) / 2
        accepted = np.log(rng.random(len(draws))) < heat * (proposed_fit - fit) + prior_gain
        draws[accepted], fit[accepted] = proposed[accepted], proposed_fit[accepted]
        terms[accepted] = proposed_terms[accepted]
        stride = float(np.clip(stride * np.exp(accepted.mean() - 0.35), 0.15, 0.95))
    return draws, terms


def resample(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    marks = (np.arange(count) + rng.random()) / count
    return np.minimum(np.searchsorted(np.cumsum(weights), marks), len(weights) - 1)


def _next_heat(fit: Floats, heat: float, stages_left: int) -> float:
    """As far as leaves half the draws in play, but far enough to finish in time."""
    rises = (1 - heat) * _RISES
    in_play = 1 / (normalised(rises[:, None] * fit) ** 2).sum(axis=1)
    gentle = heat + rises[max(int((in_play >= len(fit) / 2).sum()) - 1, 0)]
    on_schedule = max(heat, 1e-3) ** (1 - 1 / stages_left)
    warmer = float(max(gentle, on_schedule))
    return 1.0 if warmer > 0.999 else warmer
