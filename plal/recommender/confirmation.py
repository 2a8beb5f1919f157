"""Showing that a recipe meets the target: which ones have been, and which to repeat next."""

import numpy as np

from plal.recommender.arrays import Floats
from plal.recommender.belief import Belief
from plal.recommender.candidates import Candidates

REPLICATES = 3
BATCHES = 2
CERTAINTY = 0.9
WORTH_CONFIRMING = 0.5
"""The chance of being on target at which repeats begin."""
HEAD_START = 0.03
"""What a recipe's having been made is worth against a better one, in squared tolerances."""


def confirmed_recipe(belief: Belief) -> Floats | None:
    """The best of the recipes that have been shown to meet the target, if any has."""
    points = belief.repeatable
    replicates, batches = belief.replication(points)
    points = points[(replicates >= REPLICATES) & (batches >= BATCHES)]
    points = points[
        (belief.chances(points) >= CERTAINTY) & (belief.chance_of_failure(points) < 0.5)
    ]
    return np.asarray(points[belief.loss(points).argmin()]) if len(points) else None


def repeats(belief: Belief, found: Candidates, pending: Floats, count: int) -> Floats:
    """Up to `count` samples of the favourite recipe, once it is likely to be on target."""
    points = np.vstack([belief.repeatable, pending[belief.space.allows(pending)], found.best])
    replicates, batches = belief.replication(points)
    waiting = (points[:, None] == pending).all(axis=2).sum(axis=1)
    progress = np.minimum(batches + (waiting > 0), 1) + np.minimum(replicates, REPLICATES) / 3
    loss = belief.loss(points)
    favourite = int((loss - HEAD_START * progress).argmin())
    if belief.chances(points[[favourite]])[0] < WORTH_CONFIRMING:
        return points[:0]
    missing = REPLICATES - replicates[favourite] if batches[favourite] else 1
    wanted = max(missing, 1) - waiting[favourite]
    return np.repeat(points[[favourite]], np.clip(wanted, 0, count), axis=0)
