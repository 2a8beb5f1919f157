"""Looking in the gaps between the samples, where a narrow peak could hide from the model."""

import numpy as np

from plal.recommender.arrays import Floats
from plal.recommender.belief import Belief

_PROBES = 240
_AS_GOOD_AS = 15
"""The ranges are surveyed once the samples cover them as well as this many random ones would."""


def gaps(belief: Belief, underway: Floats, count: int) -> Floats:
    """Up to `count` recipes that best fill the gaps. None, once the ranges are surveyed."""
    space = belief.space
    probes = space.sample(_PROBES, np.random.default_rng(0))
    apart = space.distances(probes, probes)
    designs = np.array_split(apart, max(len(probes) // _AS_GOOD_AS, 1), axis=1)
    enough = np.mean([design.min(axis=1).mean() for design in designs])
    informative = belief.rows.failed | ~np.isnan(belief.rows.values).all(axis=1)
    seen = np.vstack([belief.rows.points[informative], underway])
    gap = space.distances(probes, seen).min(axis=1, initial=np.inf)
    chosen: list[int] = []
    while len(chosen) < count and gap.mean() > enough:
        chosen.append(int(np.minimum(apart, gap).mean(axis=1).argmin()))
        gap = np.minimum(gap, apart[chosen[-1]])
    return probes[np.array(chosen, dtype=np.intp)]
