"""One run at a time on each side of a campaign, whichever rig it uses."""

from collections.abc import Iterator
from contextlib import contextmanager

from filelock import FileLock, Timeout

from plal.campaign.errors import PlalError
from plal.operations.folder import Side

# Long enough to outlast another process's `is_running`.
_PATIENCE_S = 0.5


@contextmanager
def hold_run_lock(side: Side) -> Iterator[None]:
    side.root.mkdir(parents=True, exist_ok=True)
    try:
        held = _lock(side).acquire(timeout=_PATIENCE_S)
    except Timeout:
        raise PlalError(
            f"Another run of {side.folder} holds the rig. Use that one, or `plal stop` it."
        ) from None
    with held:
        yield


def is_running(side: Side) -> bool:
    try:
        with _lock(side).acquire(blocking=False):
            return False
    except Timeout:
        return True


def _lock(side: Side) -> FileLock:
    return FileLock(side.folder / (".dry-run.lock" if side.simulated else ".run.lock"))
