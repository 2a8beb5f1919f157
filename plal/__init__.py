"""Closed-loop orchestration of pulsed laser ablation in liquid."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plal.campaign.errors import PlalError
    from plal.campaign.spec import CampaignSpec
    from plal.recommender.planner import Planner

__all__ = ["CampaignSpec", "PlalError", "Planner"]

# Resolved on first use, so that a command pays only for the libraries it needs.
_HOMES = {
    "CampaignSpec": "plal.campaign.spec",
    "PlalError": "plal.campaign.errors",
    "Planner": "plal.recommender.planner",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'plal' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
