"""What the rig really did for each sample."""

from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from plal.campaign.delivery import Delivery, Progress
from plal.store.rows import append
from plal.store.schema import beam_ticks, deliveries


def add_delivery(connection: Connection, sample: int, revision: int, delivery: Delivery) -> None:
    append(
        connection,
        deliveries,
        sample_id=sample,
        revision_id=revision,
        settings=delivery.settings,
        beam_seconds=delivery.beam_seconds,
        details=delivery.model_dump(mode="json", exclude={"settings", "beam_seconds"}),
    )


def last_calibration(connection: Connection) -> dict[str, Any] | None:
    """The calibration of the last sample that recorded one."""
    for details in connection.scalars(select(deliveries.c.details).order_by(-deliveries.c.id)):
        if details["calibration"]:
            return dict(details["calibration"])
    return None


def add_tick(connection: Connection, sample: int, progress: Progress) -> None:
    append(connection, beam_ticks, sample_id=sample, **progress._asdict())


def last_tick(connection: Connection, sample: int) -> tuple[datetime, Progress] | None:
    query = (
        select(*beam_ticks.c["at", "beam_seconds", "total_seconds", "cue"])
        .where(beam_ticks.c.sample_id == sample)
        .order_by(beam_ticks.c.id.desc())
    )
    row = connection.execute(query.limit(1)).first()
    return None if row is None else (row.at, Progress(*row[1:]))
