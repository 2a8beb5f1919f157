"""Running the campaign flow from this process, with a server to report to."""

import logging

import httpx

from plal.campaign.errors import PlalError
from plal.flows.server import prefect_server
from plal.operations.attendant import Attendant
from plal.operations.folder import load_spec
from plal.operations.places import prefect_home
from plal.operations.running import RunRequest
from plal.operations.stopping import StopRequests


def run_campaign(request: RunRequest, attendant: Attendant, stops: StopRequests) -> str:
    """The verdict that the run ended with, or "paused"."""
    side, _ = request.checked()
    attendant.step("Starting Prefect")
    with prefect_server(prefect_home(side, load_spec(request.folder))) as server:
        from plal.flows.campaign import Bench, bench, campaign_flow
        from plal.flows.history import send_history

        server.wait_until_ready()
        # Otherwise each log line that a lost server cannot take is a traceback on the screen.
        logging.raiseExceptions = False
        bench.set(here := Bench(attendant, stops))
        rig_file = str(request.rig_file) if request.rig_file else None
        try:
            campaign_flow(str(request.folder), request.dry_run, rig_file, request.unattended)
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
