"""A database in a file."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from pydantic_core import from_json
from sqlalchemy import URL, Connection, Engine, create_engine, event

from plal.campaign.errors import PlalError
from plal.store.backend import LOCK_TIMEOUT_MS


class Sqlite:
    advice = (
        "Close any other program that has it open, and check the disk. If it is damaged, there "
        "are copies in the campaign's backups folder."
    )

    def __init__(self, path: Path):
        self._path = path
        self.name = str(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        # `firing` must be on the disk before the beam comes on, even if the power then fails.
        self.engine = self._engine(f"busy_timeout = {LOCK_TIMEOUT_MS}", "synchronous = FULL")
        self.hurried = self._engine(
            "busy_timeout = 0", "synchronous = NORMAL", "wal_autocheckpoint = 0"
        )

    def connect(self) -> Connection:
        return self.engine.connect()

    def begin_read(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN")

    def begin_write(self, connection: Connection) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")

    def copy_to_file(self, path: Path) -> None:
        try:
            with (
                closing(sqlite3.connect(self._path)) as source,
                closing(sqlite3.connect(path)) as copy,
            ):
                source.backup(copy)
        except sqlite3.Error as error:
            path.unlink(missing_ok=True)
            raise PlalError(
                f"No backup could be made in {path.parent} ({error}). Check its disk."
            ) from error

    def continue_numbering(self, connection: Connection) -> None:
        """SQLite always continues from the highest ID."""

    def _engine(self, *pragmas: str) -> Engine:
        engine = create_engine(
            URL.create("sqlite", database=str(self._path)), json_deserializer=from_json
        )

        @event.listens_for(engine, "connect")
        def configure(connection: sqlite3.Connection, _: Any) -> None:
            # We say when a transaction begins; the driver's own guess would be too late to lock.
            connection.isolation_level = None
            for pragma in (*pragmas, "journal_mode = WAL", "foreign_keys = ON"):
                connection.execute(f"PRAGMA {pragma}")

        return engine
