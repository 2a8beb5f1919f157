"""The error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class PlalError(ValueError):
    """Something the user can put right. The message names the cause and the fix."""


def suggest_from(word: str, known: Iterable[str]) -> str:
    """The advice that follows "unknown ...": the near match, or else all that is allowed."""
    by_lower_case = {name.lower(): name for name in known}
    near = get_close_matches(word.lower(), by_lower_case, n=1)
    if near:
        return f"did you mean '{by_lower_case[near[0]]}'?"
    return f"use one of: {', '.join(by_lower_case.values())}"
