"""Running the campaign flow from this process, with a server to report to."""

import logging
from collections.abc import Callable
from functools import partial

import httpx

from plal.api.campaign import Campaign
from plal.api.types import OperatorUI, StopRequests
from plal.core.errors import PlalError
from plal.flows.server import prefect_server

_TRIES = 5


def run_campaign(
    campaign: Campaign, unattended: bool, operator: OperatorUI, stops: StopRequests
) -> str:
    """The verdict that the run ended with, or "paused"."""
    campaign.prepare_run(unattended=unattended)
    operator.step("Starting Prefect")
    with prefect_server(campaign.prefect_home()) as server:
        campaign.warm_up()
        from plal.flows.campaign import Caller, caller, campaign_flow
        from plal.flows.history import send_history

        server.wait_until_ready()
        # Otherwise each log line that a lost server cannot take is a traceback on the screen.
        logging.raiseExceptions = False
        caller.set(here := Caller(operator, stops))
        rig_file = str(campaign.rig_file) if campaign.rig_file else None
        try:
            begin_patiently(
                partial(
                    campaign_flow, str(campaign.folder), campaign.dry_run, rig_file, unattended
                ),
                has_begun=lambda: here.has_begun,
            )
        except httpx.HTTPError as error:
            # Only Prefect's own history of the run is the poorer for it.
            if here.outcome is None:
                raise here.error or PlalError(
                    f"The Prefect server at {server.api_url} failed ({error}). Nothing is lost: "
                    "run the same command to carry on."
                ) from None
        finally:
            send_history()
    return here.outcome or "paused"


def begin_patiently(flow: Callable[[], object], has_begun: Callable[[], bool]) -> None:
    """A server whose database is busy turns a new run away. Its client pauses between tries."""
    for tries_left in reversed(range(_TRIES)):
        try:
            flow()
        except httpx.HTTPStatusError as error:
            is_busy = error.response.status_code == httpx.codes.SERVICE_UNAVAILABLE
            if has_begun() or not (is_busy and tries_left):
                raise
        else:
            return
