"""The closed loop, as a Prefect flow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from threading import Event, Thread
from typing import Any

import httpx
from prefect import flow, get_client, task
from prefect.cache_policies import NO_CACHE
from prefect.context import FlowRunContext
from prefect.runtime import flow_run

from plal.api.campaign import Campaign
from plal.api.types import BeamMayBeOnError, OperatorUI, StoppedError, StopRequests
from plal.core.errors import PlalError

_CANCEL_POLL_S = 0.3


@dataclass
class Caller:
    """The terminal's side of a run. It reaches the flow beside Prefect, never as a parameter."""

    operator: OperatorUI
    stops: StopRequests
    has_begun: bool = False
    outcome: str | None = None
    error: PlalError | None = None
    """Kept here as well as raised, since a lost server would put its own error in the way."""


caller: ContextVar[Caller] = ContextVar("caller")


# Spelt out, so that no Prefect setting can skip or repeat a step.
@task(cache_policy=NO_CACHE, persist_result=False, retries=0)
def _exactly_once(call: Callable[[], Any]) -> Any:
    return call()


def _as_task(name: str, sample: str | None, call: Callable[[], Any]) -> Any:
    return _exactly_once.with_options(name=name, task_run_name=sample and f"make {sample}")(call)


def _run_name() -> str:
    """Each rig has a flow run of its own, which is named for it."""
    given = flow_run.parameters
    rig = Campaign(given["folder"], given.get("rig_file")).rig_name
    return f"{rig} {datetime.now():%Y-%m-%d %H:%M:%S}"


@flow(name="campaign", flow_run_name=_run_name, retries=0, persist_result=False)
def campaign_flow(
    folder: str, dry_run: bool = False, rig_file: str | None = None, unattended: bool = False
) -> str:
    """Run or resume a campaign. Each step asks the database where the campaign stands."""
    campaign = Campaign(folder, rig_file, dry_run)
    here = caller.get(None) or Caller(OperatorUI(), campaign.stop_requests())
    here.has_begun = True
    try:
        with (
            campaign,
            _stop_when_cancelled(here.stops),
            campaign.running(here.operator, here.stops, unattended) as run,
        ):
            here.outcome = run.until_verdict(_as_task)
    except StoppedError:
        here.outcome = "paused"
    except PlalError as error:
        here.error = error
        if isinstance(error, BeamMayBeOnError):
            # Prefect may take its time over passing this on.
            here.operator.say(error.notice)
        raise
    return here.outcome


@contextmanager
def _stop_when_cancelled(stops: StopRequests) -> Iterator[None]:
    """Prefect itself passes a cancel on only to runs that a worker started."""
    context = FlowRunContext.get()
    assert context is not None
    assert context.flow_run is not None
    run_id, ended = context.flow_run.id, Event()

    def watch() -> None:
        with get_client(sync_client=True) as client:
            while not ended.wait(_CANCEL_POLL_S):
                with suppress(httpx.HTTPError):
                    state = client.read_flow_run(run_id).state
                    if state and (state.is_cancelling() or state.is_cancelled()):
                        stops.hear()
                        return

    Thread(target=watch, name="cancel watch", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
