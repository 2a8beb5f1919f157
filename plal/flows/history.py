"""Prefect reports task runs and logs from background threads, which must be waited for."""

from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker

_PATIENCE_S = 3


def send_history() -> None:
    """Give the server what is still queued, but do not wait long for one that has gone."""
    for worker in (EventsWorker, APILogWorker):
        worker.drain_all(timeout=_PATIENCE_S)
