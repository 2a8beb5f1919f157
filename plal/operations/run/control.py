"""Asking a run to stop. Every stop, from any process, goes this way.

A request is a small file, not a row: it must get through when the database is locked or the
spec is broken, and must not wait for a library to load. Other computers are told as well,
through the database that they share.
"""

import os
import time
from pathlib import Path

from plal.spec.sides import DEFAULT_RIG

_STOP = ".stop"
_PAUSE = ".pause"
# The spec may have been renamed under a run.
_SIGNS_OF_A_CAMPAIGN = ("campaign.toml", ".rigs", "dry-run/.rigs")


class StoppedError(Exception):
    """The run was asked to stop, and did so between samples."""


def request_stop(folder: Path, *, after_sample: bool = False, rig: str | None = None) -> None:
    """To the run of that rig, or else of every rig."""
    if not any((folder / name).exists() for name in _SIGNS_OF_A_CAMPAIGN):
        from plal.core.errors import PlalError

        raise PlalError(
            f"{folder} is not a campaign, so NOTHING WAS STOPPED. Give the folder that holds "
            "campaign.toml."
            if folder.is_dir()
            else f"{folder} is not a folder, so nothing was stopped. Check the path."
        )
    name = _PAUSE if after_sample else _STOP
    (folder / (f"{name}.{rig}" if rig else name)).write_text(os.urandom(8).hex())


class StopRequests:
    """The requests that were made since this was created, or since another gave `as_text`."""

    def __init__(self, folder: Path, since: str | None = None, rig: str = DEFAULT_RIG):
        self._folder, self._rig = folder, rig
        since = since or f"{self._tokens(_STOP)},{self._tokens(_PAUSE)},{time.time()}"
        self._stop, self._pause, began = since.split(",")
        self.began = float(began)
        self._heard: set[str] = set()

    def hear(self, *, after_sample: bool = False) -> None:
        """Take a request that came some other way, and is for this run alone."""
        self._heard.add(_PAUSE if after_sample else _STOP)

    def as_text(self) -> str:
        return f"{self._stop},{self._pause},{self.began}"

    def now(self) -> bool:
        return _STOP in self._heard or self._tokens(_STOP) != self._stop

    def any(self) -> bool:
        """A stop or a pause. After either, no further sample begins."""
        return self.now() or _PAUSE in self._heard or self._tokens(_PAUSE) != self._pause

    def raise_if_any(self) -> None:
        if self.any():
            raise StoppedError

    def _tokens(self, name: str) -> str:
        return f"{self._token(name)}-{self._token(f'{name}.{self._rig}')}"

    def _token(self, name: str) -> str:
        try:
            return (self._folder / name).read_bytes().hex()
        except FileNotFoundError:
            return "none"
