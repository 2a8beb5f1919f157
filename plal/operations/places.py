"""Where a side's database lives, and the other files that need a local disk."""

import hashlib
from pathlib import Path

from sqlalchemy import URL

from plal.campaign.rig import DRY_RUN
from plal.campaign.spec import CampaignSpec
from plal.operations.folder import Side
from plal.store.location import database_place, refuse_unsafe_location, why_unsafe


def place_of_database(side: Side, spec: CampaignSpec) -> Path | URL:
    """A dry run's database is always a file, so that simulated data never reach a lab's server."""
    real = database_place(spec.database, side.folder)
    refuse_unsafe_location(real)
    if not side.simulated:
        return real
    return local_folder(side, spec) / (real.name if isinstance(real, Path) else "plal.db")


def has_database(side: Side, spec: CampaignSpec) -> bool:
    place = place_of_database(side, spec)
    return isinstance(place, URL) or place.exists()


def local_folder(side: Side, spec: CampaignSpec) -> Path:
    real = database_place(spec.database, side.folder)
    refuse_unsafe_location(real)
    if isinstance(real, Path):
        folder = real.parent
    elif why_unsafe(side.folder):
        digest = hashlib.sha256(str(side.folder.resolve()).encode()).hexdigest()[:12]
        folder = Path.home() / ".plal" / digest
    else:
        folder = side.folder
    return folder / DRY_RUN if side.simulated else folder


def prefect_home(side: Side, spec: CampaignSpec) -> Path:
    return local_folder(side, spec) / ".prefect"
