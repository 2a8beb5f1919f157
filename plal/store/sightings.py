"""What each inbox file looked like when it was last read."""

from dataclasses import dataclass, fields

from sqlalchemy import Connection, insert, select

from plal.store.schema import sightings


@dataclass(frozen=True)
class Sighting:
    path: str
    size: int
    modified_ns: int
    revision_id: int
    foreign_records: int = 0
    problem: str | None = None


def load_sightings(connection: Connection) -> dict[str, Sighting]:
    columns = sightings.c[tuple(field.name for field in fields(Sighting))]
    rows = connection.execute(select(*columns).order_by(sightings.c.id))
    return {row.path: Sighting(*row) for row in rows}


def add_sightings(connection: Connection, seen: list[Sighting]) -> None:
    if seen:
        connection.execute(insert(sightings), [vars(sighting) for sighting in seen])
