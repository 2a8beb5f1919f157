"""Closed-loop orchestration of pulsed laser ablation in liquid."""

from typing import TYPE_CHECKING

from plal.core.lazy import on_demand

__all__ = ["Campaign", "CampaignSpec", "PlalError", "Planner", "compare", "read"]

if TYPE_CHECKING:
    from plal.api.campaign import Campaign
    from plal.api.tables import compare, read
    from plal.core.errors import PlalError
    from plal.recommender.planner import Planner
    from plal.spec.campaign import CampaignSpec
else:
    __getattr__ = on_demand(
        __name__,
        {
            "Campaign": "plal.api.campaign",
            "CampaignSpec": "plal.spec.campaign",
            "PlalError": "plal.core.errors",
            "Planner": "plal.recommender.planner",
            "compare": "plal.api.tables",
            "read": "plal.api.tables",
        },
    )
