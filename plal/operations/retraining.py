"""A full retrain: take in new files, then challenge the champions. It never touches a rig."""

from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from plal.campaign.errors import PlalError
from plal.campaign.rig import RigSpec
from plal.operations.campaign import Campaign
from plal.operations.refreshing import refresh
from plal.operations.registry import Challenge, challenge

if TYPE_CHECKING:
    from plal.recommender.zoo.comparison import Progress


class AlreadyRetrainingError(PlalError):
    """Another process is at it, and will see the same data."""


def retrain_fully(
    campaign: Campaign, rig: RigSpec, *, force: bool = False, progress: "Progress | None" = None
) -> Challenge:
    try:
        held = FileLock(campaign.side.root / ".retrain.lock").acquire(blocking=False)
    except Timeout:
        raise AlreadyRetrainingError(
            "A retrain is already under way. Wait for it to end."
        ) from None
    with held:
        refresh(campaign, rig)
        return challenge(campaign, force=force, progress=progress)
