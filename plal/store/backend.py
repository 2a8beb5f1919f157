"""What the store needs of a kind of database."""

from typing import Protocol

from sqlalchemy import Connection, Engine

from plal.campaign.errors import PlalError

LOCK_TIMEOUT_MS = 30_000


class DatabaseLostError(PlalError):
    """The server went away in mid-transaction. That transaction is undone, and may be repeated."""


class Backend(Protocol):
    name: str
    """For messages, so it holds no password."""
    advice: str
    engine: Engine
    hurried: Engine
    """Its transactions wait neither for a lock nor for the disk."""

    def connect(self) -> Connection: ...

    def begin_read(self, connection: Connection) -> None: ...

    def begin_write(self, connection: Connection) -> None:
        """Writers take turns, so what a transaction has read stays true until it commits."""

    def continue_numbering(self, connection: Connection) -> None:
        """After rows were inserted with their own IDs."""
