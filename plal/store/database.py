"""Opening a campaign's database, and its transactions."""

import secrets
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

from sqlalchemy import URL, Connection, Engine, create_engine, event, insert, inspect, select, text
from sqlalchemy.exc import DatabaseError, IntegrityError, OperationalError

from plal.campaign.errors import PlalError
from plal.store import schema

BUSY_TIMEOUT_MS = 30_000
BACKUPS_KEPT = 3


class Database:
    """One campaign's data, stamped real or simulated for good when it is made."""

    def __init__(self, path: Path, *, simulated: bool):
        self.path = path
        self.simulated = simulated
        path.parent.mkdir(parents=True, exist_ok=True)
        # `firing` must be on the disk before the beam comes on, even if the power then fails.
        self._engine = _engine(path, f"busy_timeout = {BUSY_TIMEOUT_MS}", "synchronous = FULL")
        self._hurried = _engine(
            path, "busy_timeout = 0", "synchronous = NORMAL", "wal_autocheckpoint = 0"
        )
        try:
            self.salt = self._prepare()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._hurried.dispose()
        self._engine.dispose()

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """A consistent view, which never waits for a writer."""
        with self._transaction("BEGIN") as connection:
            yield connection

    @contextmanager
    def write(self, *, keep: bool = True) -> Iterator[Connection]:
        """All or nothing, one writer at a time. With `keep` false it is only a rehearsal."""
        with self._transaction("BEGIN IMMEDIATE") as connection:
            yield connection
            if keep:
                connection.commit()

    def write_now(self, action: Callable[[Connection], object]) -> bool:
        """Write without waiting for a lock or the disk, as the beam's watcher must.

        False if another process holds the lock.
        """
        try:
            with self._hurried.connect() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE")
                action(connection)
                connection.commit()
        except OperationalError:
            return False
        return True

    def back_up(self, folder: Path, batch: int) -> None:
        """Keep a copy as of this batch, and those of the last few."""
        folder.mkdir(parents=True, exist_ok=True)
        partial = folder / f"{secrets.token_hex(4)}.partial"
        with (
            closing(sqlite3.connect(self.path)) as source,
            closing(sqlite3.connect(partial)) as copy,
        ):
            source.backup(copy)
        partial.replace(folder / f"plal-batch-{batch:05}.db")
        for old in sorted(folder.glob("plal-batch-*.db"))[:-BACKUPS_KEPT]:
            old.unlink(missing_ok=True)

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with self._engine.connect() as connection:
                connection.exec_driver_sql(begin)
                yield connection
        except IntegrityError:
            raise
        except DatabaseError as error:
            raise PlalError(
                f"The database {self.path} cannot be used: {error.orig}. Close any other program "
                "that has it open and check the disk. If it is damaged, there are copies in the "
                "campaign's backups folder."
            ) from error

    def _prepare(self) -> int:
        with self.read() as connection:
            current = _version(connection) == schema.VERSION
        if not current:
            with self.write() as connection:
                self._migrate(connection)
        with self.read() as connection:
            stamp = connection.execute(select(schema.campaign)).one()
        if stamp.simulated != self.simulated:
            held, wanted = ("simulated", "real") if stamp.simulated else ("real", "simulated")
            raise PlalError(
                f"{self.path} holds {held} data, but this is where {wanted} data go, and the two "
                "never mix. Move that file away."
            )
        return int(stamp.salt)

    def _migrate(self, connection: Connection) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.util import CommandError

        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", "plal.store:migrations")
        try:
            command.upgrade(config, "head")
        except CommandError as error:
            raise PlalError(f"{self.path} was written by a newer plal. Upgrade plal.") from error
        if connection.execute(select(schema.campaign)).first() is None:
            # Random, so that two real campaigns on shared instruments have different sample IDs.
            salt = 0 if self.simulated else secrets.randbits(31)
            connection.execute(insert(schema.campaign).values(simulated=self.simulated, salt=salt))


def _version(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return str(connection.scalar(text("SELECT version_num FROM alembic_version")))


def _engine(path: Path, *pragmas: str) -> Engine:
    engine = create_engine(URL.create("sqlite", database=str(path)))

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: Any) -> None:
        # We say when a transaction begins; the driver's own guess would begin too late to lock.
        connection.isolation_level = None
        for pragma in (*pragmas, "journal_mode = WAL", "foreign_keys = ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine
