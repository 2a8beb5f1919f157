"""Whether a recorded label, such as the rig or the operator, explains the scatter.

Each label is tried as one more offset in the output's Gaussian process, with the noise and the
day's offset learnt afresh, since both may have swallowed it. What the recipes, the days or the
blocks explain as well is no evidence for a label.
"""

import math
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from plal.core.errors import PlalError
from plal.core.wording import figure, listed, with_unit
from plal.domain.findings import ANSWERED, LabelEffect, Verdict
from plal.recommender.gp.posterior import Posterior
from plal.recommender.numerics import Floats, Ints, Mask, distinct_rows, normal_cdf, normalised
from plal.recommender.observations import Labels, per_row
from plal.spec.goals import CERTAINTY

NamedLabels = Mapping[str, Labels] | pd.DataFrame
RowLabels = dict[str, str]
UNLABELLED = "not recorded"

_ODDS = 30.0
"""How much likelier a label must make the readings, times the number of labels that are tried."""
_FEWEST_ROWS, _MOST_ROWS = 6, 160
_MOST_LEVELS = 30
_LEVELS_NAMED = 4
# Standard deviations that are tried: the noise as a share of the scatter that the model found,
# and the rest in multiples of the noise. A day's comes with its prior weight.
_NOISES = np.geomspace(0.04, 1.6, 10)
_DAYS = {0.0: 0.6, 0.7: 0.25, 2.0: 0.12, 6.0: 0.03}
_MISFITS = (0.0, 2.0)
_OFFSETS = np.array([0.7, 1.5, 4.0, 12.0])
_LEVEL_VARIANCE = 4.0


def read_labels(labels: NamedLabels | None, count: int) -> list[RowLabels]:
    if labels is not None and not isinstance(labels, Mapping | pd.DataFrame):
        raise PlalError("Give `labels` by name, such as {'rig': ['A', 'B']}.")
    rows: list[RowLabels] = [{} for _ in range(count)]
    for name, given in () if labels is None else labels.items():
        for row, label in zip(rows, per_row(str(name), given, count), strict=True):
            if text := _text(label):
                row[str(name)] = text
    return rows


def _columns(rows: list[RowLabels]) -> dict[str, tuple[list[str], Ints]]:
    """Each label's levels, and the level of each row. Case makes no new level."""
    columns = {}
    for name in sorted({name for row in rows for name in row}):
        texts = [row.get(name, UNLABELLED) for row in rows]
        folded = [text.casefold() for text in texts]
        _, first, codes = np.unique(folded, return_index=True, return_inverse=True)
        columns[name] = [texts[index] for index in first], codes
    return columns


def _text(label: Hashable) -> str:
    return "" if label is None else " ".join(str(label).split())


@dataclass(frozen=True)
class Split:
    """A label that explains an output's scatter, as it bears on one recipe."""

    effect: LabelEffect
    chances: Floats
    """That the recipe meets the goal, at each level that it has replicates at."""


def splits(posterior: Posterior, labels: list[RowLabels], point: Floats) -> list[Split]:
    """For each goal, the labels that explain its scatter."""
    if not any(labels):
        return []
    goals = [name for name in posterior.spec.goals if name in posterior.known]
    goals = [name for name in goals if not posterior.spec.outputs[name].choices]
    found: list[Split] = []
    for output in goals:
        sound, column = posterior.sound(output), list(posterior.spec.outputs).index(output)
        measured = ~np.isnan(posterior.rows.values[:, column])
        # What only one rig makes is that rig's doing, and not dust.
        odd = _shared_by_the_wild(labels, measured, sound)
        for counted, is_odd in ((sound, False), (measured, True)):
            chosen = [{n: one for n, one in row.items() if (n in odd) == is_odd} for row in labels]
            found += _splits_of(posterior, chosen, counted, output, point, goals)
    return found


def _shared_by_the_wild(labels: list[RowLabels], measured: Mask, sound: Mask) -> set[str]:
    """The labels whose level all the wild readings share, where chance would not explain that."""
    rows = np.flatnonzero(measured)
    if (is_wild := ~sound[rows]).sum() < 2:
        return set()
    columns, wild, shared = _columns([labels[row] for row in rows]), int(is_wild.sum()), set()
    for name, (_, codes) in columns.items():
        level, *others = set(codes[is_wild])
        by_chance = math.comb(int((codes == level).sum()), wild) / math.comb(len(rows), wild)
        if not others and by_chance * _ODDS * len(columns) < 1:
            shared.add(name)
    return shared


def _splits_of(
    posterior: Posterior,
    labels: list[RowLabels],
    counted: Mask,
    output: str,
    point: Floats,
    goals: list[str],
) -> Iterable[Split]:
    all_rows = posterior.rows
    is_replicate = (all_rows.points == point).all(axis=1) & (all_rows.block == posterior.block)
    used = np.flatnonzero(counted)
    used = used[np.argsort(is_replicate[used], kind="stable")][-_MOST_ROWS:]
    rows, index = all_rows[used], list(posterior.spec.outputs).index(output)
    replicates = np.flatnonzero(is_replicate & ~np.isnan(all_rows.values[:, index]))
    columns = {
        name: (levels, codes)
        for name, (levels, codes) in _columns([labels[row] for row in used]).items()
        if _can_be_tested(codes, rows.points)
    }
    if len(used) < _FEWEST_ROWS or not columns:
        return
    surrogate = posterior.surrogate(output)
    kernel, scale = surrogate.kernel, surrogate.scale
    values = scale.forward(rows.values[:, index])
    # The recipe that is asked about comes last.
    points = np.vstack([rows.points, point])
    features = kernel.features(points)
    smooth = np.tensordot(surrogate.weights, features.covariance(features), 1)
    smooth += _LEVEL_VARIANCE
    blocks = _same(np.append(rows.block, posterior.block)) * (surrogate.weights @ kernel.block)
    scatter = surrogate.noise + surrogate.day
    rivals = _Rivals(values, smooth + blocks, points, rows.day, scatter)
    low, high = (float(scale.forward(limit)) for limit in posterior.spec.outputs[output].band)
    for name, (levels, codes) in columns.items():
        # A new lot starts a block, which is then that label under another name.
        is_block = np.array_equal(_same(codes), _same(rows.block))
        judge = _Rivals(values, smooth, points, rows.day, scatter) if is_block else rivals
        log_odds, mean, sd = judge.against(codes)
        if log_odds < np.log(_ODDS * len(columns) * len(goals)):
            continue
        chance = normal_cdf((high - mean) / sd) - normal_cdf((low - mean) / sd)
        means = dict(zip(levels, map(float, posterior.in_unit(output, mean)), strict=True))
        effect = LabelEffect(label=name, output=output, means=means)
        # A replicate from the odd rig out may have been set aside as wild. It still counts here.
        present = {labels[row].get(name, UNLABELLED).casefold() for row in replicates}
        yield Split(effect, chance[[level.casefold() in present for level in levels]])


def _same(codes: Ints) -> Floats:
    return np.asarray(codes[:, None] == codes, dtype=float)


def _can_be_tested(codes: Ints, points: Floats) -> bool:
    """Not if it names single samples, or if a parameter's value tells it."""
    if (np.bincount(codes) > 1).sum() < 2 or codes.max() >= min(len(codes) / 2, _MOST_LEVELS):
        return False
    for values in points.T:
        in_order = codes[np.lexsort((codes, values))]
        follows = len(set(zip(values, codes, strict=True))) == len(set(values))
        if follows and (np.diff(in_order) != 0).sum() == codes.max():
            return False
    return True


class _Rivals:
    """The ways to explain the readings with no label: by noise, days and the model's misfit."""

    def __init__(self, values: Floats, prior: Floats, points: Floats, days: Ints, scatter: float):
        recipes, same_day = _same(distinct_rows(points)[1]), np.pad(_same(days), (0, 1))
        noise, day, misfit = np.array(list(product(scatter * _NOISES**2, _DAYS, _MISFITS))).T
        self._noise = noise
        covariance = prior + noise[:, None, None] * (
            np.multiply.outer(day**2, same_day) + np.multiply.outer(misfit**2, recipes)
        )
        factor = np.linalg.cholesky(
            covariance[:, :-1, :-1] + np.multiply.outer(noise + 1e-9, np.eye(len(values)))
        )
        self._whitener = np.linalg.inv(factor)
        self._values = self._whitener @ values
        self._cross = (self._whitener @ covariance[:, :-1, -1:])[:, :, 0]
        self._variance = covariance[:, -1, -1] - (self._cross**2).sum(axis=1)
        self._fit = (
            np.log([_DAYS[one] for one in day])
            - np.log(factor.diagonal(axis1=1, axis2=2)).sum(axis=1)
            - (self._values**2).sum(axis=1) / 2
        )

    def against(self, codes: Ints) -> tuple[float, Floats, Floats]:
        """The log odds for an offset by level, and each level's mean and SD at the last point."""
        levels = np.eye(codes.max() + 1)
        design = self._whitener @ levels[codes]
        variance = np.multiply.outer(_OFFSETS**2, self._noise)
        doubt = np.linalg.inv(design.mT @ design + levels / variance[..., None, None])
        pull = np.einsum("rnl,rn->rl", design, self._values)
        offsets = np.einsum("orlm,rm->orl", doubt, pull)
        gain = (offsets * pull).sum(axis=2) + np.linalg.slogdet(doubt)[1]
        fit = self._fit + (gain - len(levels) * np.log(variance)) / 2 - np.log(len(_OFFSETS))
        # What each level's offset adds at the point, less what the recipes had taken for theirs.
        share = levels - np.einsum("rnl,rn->rl", design, self._cross)[:, None, :]
        without = (self._cross * self._values).sum(axis=1)[:, None]
        means = without + np.einsum("rkl,orl->ork", share, offsets)
        variances = self._variance[:, None] + ((share @ doubt) * share).sum(axis=3)
        weights = normalised(fit.ravel()).reshape(fit.shape)
        mean = np.tensordot(weights, means, 2)
        spread = np.tensordot(weights, variances + (means - mean) ** 2, 2)
        log_odds = np.logaddexp.reduce(fit.ravel()) - np.logaddexp.reduce(self._fit)
        return float(log_odds), mean, np.sqrt(np.maximum(spread, 1e-12))


def allowing_for(verdict: Verdict, found: list[Split], posterior: Posterior) -> Verdict:
    """The verdict with each label named. A mean that pools unlike things is never `met`."""
    said = [_in_words(one.effect, posterior) for one in found]
    blocking = [
        index
        for index, one in enumerate(found)
        if (one.chances < CERTAINTY).any() and (len(one.chances) > 1 or verdict.status in ANSWERED)
    ]
    update: dict[str, object] = {"labels": tuple(one.effect for one in found)}
    if blocking and verdict.status != "unreachable":
        label = found[blocking[0]].effect.label
        update |= {
            "status": "searching",
            "samples_needed": None,
            "reason": f"{said.pop(blocking[0])} So the pooled mean confirms nothing. Remove the "
            f"difference or keep to one {label}, and start a new block.",
        }
    return verdict.model_copy(update=update | {"notices": (*verdict.notices, *said)})


def _in_words(effect: LabelEffect, posterior: Posterior) -> str:
    unit = posterior.spec.outputs[effect.output].unit
    means = sorted(effect.means.items(), key=lambda level: level[1])
    shown = means if len(means) <= _LEVELS_NAMED else [means[0], means[-1]]
    each = listed([f"{with_unit(figure(mean), unit)} ({level})" for level, mean in shown])
    extent = "" if shown is means else "between "
    return (
        f"The scatter in {effect.output} goes with {effect.label}: "
        f"the best recipe gives {extent}{each}."
    )
