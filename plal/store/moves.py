"""A database that was moved says where to, so that nothing is written to the old copy."""

from sqlalchemy import Connection, select

from plal.campaign.errors import PlalError
from plal.store.rows import append
from plal.store.schema import moves


def note_move(connection: Connection, destination: str) -> None:
    append(connection, moves, destination=destination)


def refuse_if_moved(connection: Connection) -> None:
    if destination := connection.scalar(select(moves.c.destination)):
        raise PlalError(
            f"This campaign's data have moved to {destination}. See that `database` in "
            "campaign.toml says so, and start this command again."
        )
