"""A database on a PostgreSQL server."""

import time
from importlib.util import find_spec

from sqlalchemy import URL, Connection, Engine, create_engine, func, select
from sqlalchemy.exc import OperationalError

from plal.campaign.errors import PlalError
from plal.store.backend import LOCK_TIMEOUT_MS
from plal.store.schema import metadata

RESTART_PATIENCE_S = 120
_WRITER_LOCK = int.from_bytes(b"plal")


class Postgres:
    advice = "Check that the server is running, and the `database` line in campaign.toml."

    def __init__(self, url: URL):
        if find_spec("psycopg") is None:
            raise PlalError(
                'PostgreSQL needs an extra. In plal\'s folder: pip install ".[postgres]"'
            )
        self.name = url.set(query={}).render_as_string(hide_password=True)
        self._url = url.set(drivername="postgresql+psycopg")
        self._has_answered = False
        self.engine = self._engine(f"-c lock_timeout={LOCK_TIMEOUT_MS}", connect_timeout=10)
        self.hurried = self._engine(
            "-c lock_timeout=1 -c synchronous_commit=off", connect_timeout=2
        )

    def connect(self) -> Connection:
        """A server that has answered before is taken to be restarting, and is waited for."""
        deadline = time.monotonic() + RESTART_PATIENCE_S * self._has_answered
        while True:
            try:
                connection = self.engine.connect()
            except OperationalError:
                if time.monotonic() >= deadline:
                    raise
                time.sleep(0.25)
            else:
                self._has_answered = True
                return connection

    def begin_read(self, connection: Connection) -> None:
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")

    def begin_write(self, connection: Connection) -> None:
        connection.execute(select(func.pg_advisory_xact_lock(_WRITER_LOCK)))

    def continue_numbering(self, connection: Connection) -> None:
        for table in metadata.sorted_tables:
            sequence = func.pg_get_serial_sequence(table.name, "id")
            following = func.coalesce(func.max(table.c.id), 0) + 1
            connection.execute(select(func.setval(sequence, following, False)))

    def _engine(self, options: str, *, connect_timeout: int) -> Engine:
        own = {"options": options, "connect_timeout": connect_timeout}
        return create_engine(self._url, pool_pre_ping=True, connect_args=own)
