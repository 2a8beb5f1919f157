"""Fitting an output while setting aside outliers, such as dust, a slip or a 0 for a failed run."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from plal.recommender.gp.censoring import with_floor_and_ceiling
from plal.recommender.gp.likelihood import Evidence
from plal.recommender.gp.surrogate import Surrogate
from plal.recommender.gp.transforms import Focus, plausible_scales
from plal.recommender.numerics import Floats, Ints, Mask
from plal.recommender.observations import RELATED, Rows
from plal.recommender.space import Space

_FEWEST_READINGS = 7
_FEWEST_EXACT = 5
_SUSPECT_SDS = (3.3, 3.8)
"""For a target, and for an extreme, whose samples go to the places that surprise."""
_OUTLIER_SDS = 4.5
_NEXT_DOOR = 0.1
_OUTLIER_SHARE = 0.005
"""The prior chance that a reading is an outlier."""
_MOST_WILD = 0.25
"""A lab that spoils a fifth of its readings will often have spoilt this share."""
_ROUNDS = 3


@dataclass(frozen=True)
class Fit:
    surrogate: Surrogate
    outliers: Mask
    """For each row given."""
    leads: Mask
    """Lone surprises in the direction of the focus. They await a repeat."""
    barren: Mask
    """Placeholders that fill a region, such as a size of 0 wherever nothing is ablated."""


def fit_without_outliers(
    space: Space, rows: Rows, index: int, focus: Focus, block: int, seed: list[int]
) -> Fit:
    """Suspects are left out, and each comes back unless the rest make it all but impossible."""
    values, stated = rows.values[:, index], rows.sides[:, index]
    measured, own = ~np.isnan(values), rows.block != RELATED
    sides = with_floor_and_ceiling(rows.points, values, stated)

    @cache
    def fit_once(mask: bytes) -> Surrogate:
        kept, rng = np.frombuffer(mask, dtype=bool), np.random.default_rng(seed)
        return Surrogate.fit(space, rows[kept], values[kept], focus, block, rng, sides[kept])

    def fit(kept: Mask) -> Surrogate:
        return fit_once(kept.tobytes())

    def is_lone(row: np.intp) -> bool:
        distance = space.distances(rows.points[[row]], rows.points[measured & own])
        return bool((distance < _NEXT_DOOR).sum() == 1)

    placeholders, barren = _placeholders(space, rows, values, sides, focus, fit)
    outliers, leads = placeholders.copy(), np.zeros(len(rows), dtype=bool)
    for row in np.flatnonzero(placeholders & (focus.low <= values) & (values <= focus.high)):
        leads[row] = is_lone(row) and focus.centre is not None
    for _ in range(_ROUNDS):
        kept = measured & ~outliers & ~barren
        room = math.ceil(_MOST_WILD * (measured & own).sum()) - (outliers & ~placeholders).sum()
        if (kept & own & (sides == 0)).sum() < _FEWEST_READINGS or room < 1:
            break
        surrogate, suspects = fit(kept), np.zeros(len(rows), dtype=bool)
        held = np.flatnonzero(kept)[surrogate.used]
        for view in _views(surrogate, rows[held], values[held], sides[held], focus, block):
            found = held[view.suspects(room, _SUSPECT_SDS[focus.everywhere])]
            if len(found) > suspects.sum():
                suspects = np.isin(np.arange(len(rows)), found)
        suspects &= ~_borne_out(space, rows.points, values, suspects, kept & own)
        if not suspects.any():
            break
        without = fit(kept & ~suspects)
        confirmed = suspects.copy()
        confirmed[suspects] = _is_outlier(without, rows[suspects], values[suspects], block)
        for row in np.flatnonzero(confirmed):
            leads[row] = is_lone(row) and _is_lead(without, rows.points[row], values[row], focus)
        confirmed &= ~leads
        if not confirmed.any():
            break
        outliers |= confirmed
    return Fit(fit(measured & ~outliers & ~barren), outliers, leads, barren)


def _placeholders(
    space: Space,
    rows: Rows,
    values: Floats,
    sides: Ints,
    focus: Focus,
    fit: Callable[[Mask], Surrogate],
) -> tuple[Mask, Mask]:
    """Readings at a limit that are no floor or ceiling: the stray ones, and the barren region.

    A true floor fills a region, and the other readings slope down to it.
    """
    stray, barren = np.zeros((2, len(rows)), dtype=bool)
    own = ~np.isnan(values) & (rows.block != RELATED)
    exact = own & (sides == 0)
    if exact.sum() < _FEWEST_EXACT:
        return stray, barren
    for side in (-1, 1):
        pile = np.flatnonzero(own & (sides == side))
        if not len(pile):
            continue
        apart = space.distances(rows.points[pile], rows.points)
        apart[:, ~own] = apart[np.arange(len(pile)), pile] = np.inf
        alike = sides[np.argsort(apart, axis=1)[:, :3]] == side
        is_region = len(pile) > 0.4 * own.sum() or (
            len(pile) > 1 and alike[:, : len(pile) - 1].mean() > 0.5
        )
        inward, limits = -side * values[exact], -side * values[pile]
        near, quartile, far = np.quantile(inward, [0.1, 0.25, 0.9])
        is_cliff = near - limits.max() > far - near
        is_wanted = focus.centre is not None and focus.low <= values[pile[0]] <= focus.high
        if is_region and is_cliff and not is_wanted and not values[pile].any():
            barren[pile] = True
            continue
        doubted = pile[~alike.any(axis=1)] if is_region else pile
        if len(doubted):
            rest = fit(exact)
            mean, variance = rest.moments(rows.points[doubted])
            expected = rest.scale.back(mean)
            # In the output's unit, since on a logarithmic scale every zero is impossible.
            sd = np.sqrt(variance + rest.noise + rest.day) / rest.scale.slope(expected)
            is_far = side * (values[doubted] - expected) > 2.5 * sd
            stray[doubted] = is_far & (is_cliff | (-side * expected > quartile))
    return stray, barren


def _views(
    surrogate: Surrogate, rows: Rows, values: Floats, sides: Ints, focus: Focus, block: int
) -> list[Surrogate]:
    """Also on the likeliest scale, since a reading far too low hides by making a linear one win."""
    scale = plausible_scales(values, focus)[0]
    if scale.knee == surrogate.scale.knee:
        return [surrogate]
    evidence = Evidence(rows, values, [scale], sides)
    rescaled = Surrogate(
        surrogate.kernel, surrogate.weights, scale, evidence, surrogate.used, block
    )
    return [surrogate, rescaled]


def _borne_out(space: Space, points: Floats, values: Floats, suspects: Mask, kept: Mask) -> Mask:
    """Suspects whose nearest neighbours are suspects that read much the same: a real feature."""
    borne_out = np.zeros(len(points), dtype=bool)
    for row in np.flatnonzero(suspects):
        apart = np.where(kept, space.distances(points[[row]], points)[0], np.inf)
        apart[row] = np.inf
        nearest = np.where(suspects, apart, np.inf).argmin()
        sound = np.where(suspects, np.inf, apart).argmin()
        agrees = abs(values[nearest] - values[row]) < abs(values[nearest] - values[sound])
        is_nearer = apart[nearest] < min(apart[sound], 2 * _NEXT_DOOR)
        borne_out[row] = suspects[nearest] and is_nearer and agrees
    return borne_out


def _is_lead(surrogate: Surrogate, point: Floats, value: float, focus: Focus) -> bool:
    """A lone surprise towards the focus may be the flank of a peak, so it stands until retried."""
    low, high = (surrogate.scale.forward(limit) for limit in (focus.low, focus.high))
    expected, seen = surrogate.moments(point[None])[0][0], surrogate.scale.forward(value)
    if focus.sign * (seen - expected) > 0:
        return True
    shortfall = max(low - expected, expected - high)
    return bool(shortfall > 0 and max(low - seen, seen - high) < shortfall)


def _is_outlier(surrogate: Surrogate, rows: Rows, values: Floats, block: int) -> Mask:
    means, variances = surrogate.members(rows.points)
    variances = variances + surrogate.scatter
    variances += 2 * surrogate.kernel.block[:, None] * (rows.block != block)
    scaled = surrogate.scale.forward(values)
    squared = (scaled - means) ** 2 / variances
    if_sound = surrogate.weights @ (np.exp(-squared / 2) / np.sqrt(2 * math.pi * variances))
    if_outlier = 1 / (math.pi * 3 * (1 + (scaled / 3) ** 2))
    far = surrogate.weights @ np.sqrt(squared) > _OUTLIER_SDS
    return np.asarray(far & (_OUTLIER_SHARE * if_outlier > if_sound))
