"""Catching up with everything that has happened since a campaign was last looked at."""

import hashlib
from typing import NamedTuple

from plal.campaign.rig import RigSpec
from plal.campaign.samples import AUTOMATIC
from plal.operations.campaign import Campaign
from plal.operations.collecting import InboxState, collect
from plal.operations.learning import Model, retrain
from plal.operations.registry import refit_champions
from plal.store.blocks import add_block, load_blocks
from plal.store.deliveries import last_calibration


class Refreshed(NamedTuple):
    inbox: InboxState
    model: Model


def refresh(campaign: Campaign, rig: RigSpec) -> Refreshed:
    if not campaign.side.simulated:
        note_calibration(campaign, rig)
    return Refreshed(collect(campaign, rig), refit(campaign))


def refit(campaign: Campaign) -> Model:
    """Bring the planner and every champion up to the data."""
    model = retrain(campaign)
    refit_champions(campaign, model)
    return model


def note_calibration(campaign: Campaign, rig: RigSpec) -> None:
    """A calibration other than the last sample's starts a new block."""
    if rig.calibration is None:
        return
    digest = hashlib.sha256(rig.calibration.model_dump_json().encode()).hexdigest()[:6]
    label = f"calibration of {rig.calibration.date} ({digest})"
    with campaign.read() as ledger:
        last = last_calibration(ledger.connection)
        noted = label in (block.label for block in load_blocks(ledger.connection))
    if not noted and last not in (None, rig.calibration.model_dump(mode="json")):
        with campaign.write() as ledger:
            add_block(ledger.connection, label, AUTOMATIC)
