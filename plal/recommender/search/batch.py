"""Putting a batch together, with the reason for each of its recipes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from plal.domain.findings import Motive
from plal.recommender.gp.posterior import Stream
from plal.recommender.numerics import Floats
from plal.recommender.search.designs import opening
from plal.recommender.search.questions import Question, Role, Step

_REASONS: dict[Role, str] = {
    "opening": "Spreads the first samples out, to show what each parameter does.",
    "survey": "The target looks out of reach, so this looks where it could be hiding.",
    "learn": "Tries the settings that would do most to show where the target is.",
    "gap": "Looks into a gap between the samples, where nothing has been tried.",
    "improve": "Tries the settings that are likeliest to lead to a better recipe.",
    "map": "Tries the settings that would do most to sharpen predictions.",
}


@dataclass(frozen=True)
class Pick:
    point: Floats
    role: Role
    is_repeat: bool


def choose_batch(question: Question, planned: Floats, pending: Floats, count: int) -> list[Pick]:
    """`planned` is what is left of a fixed plan."""
    posterior = question.objective.posterior
    chosen: list[tuple[Floats, Role]] = [(point, "plan") for point in planned[:count]]

    def open_the_search(settled: Floats, most: int) -> Floats:
        taken = np.vstack([posterior.rows.points, settled])
        return opening(posterior.space, taken, most, posterior.rng(Stream.OPENING))

    steps: Iterator[Step] = iter([("opening", open_the_search)])
    if question.has_model:
        steps = question.steps()
    while left := count - len(chosen):
        role, choose = next(steps)
        settled = np.vstack([pending, *(point for point, _ in chosen)])
        chosen.extend((point, role) for point in choose(settled, left)[:left])
    seen = {point.tobytes() for point in np.vstack([posterior.rows.points, pending])}
    picks = []
    # A random run order keeps drift within a day from looking like a parameter's effect.
    for index in posterior.rng(Stream.RUN_ORDER).permutation(count):
        point, role = chosen[index]
        picks.append(Pick(point, role, point.tobytes() in seen))
        seen.add(point.tobytes())
    return picks


def without_odds(reason: str) -> str:
    return re.sub(r" \(\d+% likely to be on target\)", "", reason)


def explain(pick: Pick, chance: float | None) -> tuple[Motive, str]:
    """The purpose and the reason. `chance` is that of being on target, if that is the question."""
    odds = "" if chance is None else f" ({min(chance, 0.99):.0%} likely to be on target)"
    if pick.role == "plan":
        if pick.is_repeat:
            return "repeat", "A replicate that the fixed plan calls for."
        return "design", "Part of the fixed plan."
    if pick.role == "confirm":
        if pick.is_repeat:
            return "repeat", f"Repeats the most promising recipe, to confirm it{odds}."
        return "search", f"The most promising recipe so far{odds}."
    if pick.role == "retry":
        purpose: Motive = "repeat" if pick.is_repeat else "search"
        return purpose, "Checks a surprising reading, which is either a discovery or a slip."
    if pick.is_repeat:
        return "repeat", "Repeats a recipe, since averaging out its noise teaches most."
    if pick.role == "learn" and (chance or 0) >= 0.2:
        return "search", f"Tries a promising recipe{odds}."
    return "design" if pick.role == "opening" else "search", _REASONS[pick.role]
