"""The worksheet of a campaign's open samples."""

from pathlib import Path

from plal.campaign.rig import RigSpec
from plal.operations.campaign import Campaign
from plal.report.worksheet import write_sheet


def write_worksheet(campaign: Campaign, rig: RigSpec) -> Path:
    with campaign.read() as ledger:
        spec, samples = ledger.spec, [sample for sample in ledger.samples() if sample.is_open]
    side = campaign.side
    return write_sheet(side.worksheet, spec, rig, samples, simulated=side.simulated)
