"""Recipes chosen without a model: the opening batch, and the fixed plans of a spec."""

import math

import numpy as np

from plal.core.errors import PlalError
from plal.recommender.numerics import Floats, distinct
from plal.recommender.space import Space
from plal.spec.campaign import CampaignSpec

LARGEST_PLAN = 20_000
_LARGEST_OPENING = 24
OPENING_LEVEL = 0.22
"""How far from the middle of each range the opening recipes lie."""


def opening(space: Space, taken: Floats, count: int, rng: np.random.Generator) -> Floats:
    """Recipes that, with those already taken, best reveal the trend along every parameter."""
    if count > _LARGEST_OPENING:
        # So many show the trends wherever they lie.
        return np.resize(space.sample(count, rng), (count, len(space)))
    unit = 0.5 + OPENING_LEVEL * rng.choice([-1, 1], (200 + 2 * count, len(space)))
    unit += rng.uniform(-0.1, 0.1, unit.shape)
    unit = np.where(space.numeric, unit, rng.random(unit.shape))
    pool = np.vstack([space.repair(space.from_unit(unit), rng), space.sample(50 + count, rng)])
    points = np.vstack([taken[-500:], pool])
    # Greedy D-optimality, for a trend plus something smooth.
    apart = space.distances(points, points)
    centred = np.clip(space.to_unit(points) - 0.5, -OPENING_LEVEL, OPENING_LEVEL)[:, space.numeric]
    covariance = 4 + 8 * centred @ centred.T + 0.3 * np.exp(-(apart**2))
    for axis in space.categories:
        covariance += points[:, axis, None] == points[:, axis]
    start = len(points) - len(pool)
    fresh = np.ones(len(points), dtype=bool)
    chosen = []
    for turn in range(start + count):
        doubt = covariance.diagonal() + 1e3 * fresh
        chosen.append(turn if turn < start else start + int(doubt[start:].argmax()))
        link = covariance[chosen[-1]].copy()
        covariance -= np.outer(link, link / (link[chosen[-1]] + 0.01))
        fresh &= apart[chosen[-1]] > 0
    return points[chosen[start:]]


def fixed_plan(spec: CampaignSpec, rng: np.random.Generator) -> Floats:
    """Every run of the design, replicates included, in a random order."""
    space, design = Space(spec), spec.design
    assert design is not None
    if design.kind == "factorial":
        recipes = factorial(space, design.levels)
    else:
        _refuse_if_too_large(design.recipes)
        recipes = space_filling(space, design.recipes, rng)
        if space.per_batch:
            recipes = _in_batches(space, recipes, spec.batch_size, rng)
    _refuse_if_too_large(len(recipes) * design.replicates)
    # A whole round at a time, so that replicates fall in different batches.
    return np.vstack([rng.permutation(recipes) for _ in range(design.replicates)])


def _in_batches(space: Space, recipes: Floats, size: int, rng: np.random.Generator) -> Floats:
    """Recipes that are alike in what a batch shares are made to agree in it."""
    in_order = recipes[np.lexsort(recipes[:, space.per_batch].T)]
    batches = []
    for batch in np.split(in_order, range(size, len(recipes), size)):
        part = space.sharing(batch[len(batch) // 2])
        batches.append(part.repair(part.snap(batch), rng))
    return np.vstack(batches)


def factorial(space: Space, levels: int) -> Floats:
    _refuse_if_too_large(levels)
    axes = [space.levels(axis, levels) for axis in range(len(space))]
    _refuse_if_too_large(math.prod(map(len, axes)))
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, len(space))
    grid = distinct(space.snap(grid))
    allowed = space.allows(grid)
    if not allowed.any():
        raise PlalError(
            "design: no recipe of the factorial satisfies the constraints. "
            'Use more `levels`, or kind = "space_filling".'
        )
    return np.asarray(grid[allowed])


def space_filling(space: Space, count: int, rng: np.random.Generator) -> Floats:
    """Of many Latin hypercubes, the one whose closest recipes are furthest apart."""

    def merit(points: Floats) -> tuple[int, float]:
        apart = space.distances(points[:500], points[:500])
        return len(points), float(apart[apart > 0].min(initial=np.inf))

    best = max((space.sample(count, rng) for _ in range(max(2, 600 // count))), key=merit)
    topped_up = np.vstack([best, space.sample(4 * count, rng)])
    return distinct(topped_up)[:count]


def _refuse_if_too_large(runs: int) -> None:
    if runs > LARGEST_PLAN:
        raise PlalError(
            f"design: the plan has {runs:,} runs, and the limit is {LARGEST_PLAN:,}. "
            'Use fewer `levels` or `replicates`, or kind = "space_filling" with fewer `recipes`.'
        )
