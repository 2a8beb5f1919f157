"""What runs have told the person at the bench."""

from datetime import datetime
from typing import Literal, NamedTuple

from sqlalchemy import Connection, select

from plal.store.rows import append
from plal.store.schema import run_notes

Kind = Literal["began", "said", "error", "danger"]


class RunNote(NamedTuple):
    at: datetime
    kind: Kind
    text: str


def add_note(connection: Connection, kind: Kind, text: str) -> None:
    append(connection, run_notes, kind=kind, text=text)


def latest_notes(connection: Connection, most: int) -> list[RunNote]:
    """Newest first."""
    query = select(*run_notes.c["at", "kind", "text"]).order_by(run_notes.c.id.desc()).limit(most)
    return [RunNote(*row) for row in connection.execute(query)]
