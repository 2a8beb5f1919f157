"""Everything that was ever said of one sample, with who said it and why."""

from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from plal.store.schema import amendments, state_changes


class Event(NamedTuple):
    at: datetime
    what: str
    value: Any
    who: str
    why: str


def history_of(connection: Connection, sample_id: int) -> list[Event]:
    changes = connection.execute(select(state_changes).filter_by(sample_id=sample_id))
    events = [Event(row.at, "state", row.state, row.who, row.why) for row in changes]
    events += [
        Event(row.at, f"{row.topic} {row.name}".strip(), row.value, row.who, row.why)
        for row in connection.execute(select(amendments).filter_by(sample_id=sample_id))
    ]
    return sorted(events, key=lambda event: event.at)
