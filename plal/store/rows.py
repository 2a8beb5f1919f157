"""The two queries that an append-only store repeats."""

from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Table, insert


def append(connection: Connection, table: Table, **values: Any) -> int:
    return int(connection.execute(insert(table).returning(table.c.id), values).scalar_one())


def is_latest_for(subject: Column[Any]) -> ColumnElement[bool]:
    """Selects the last row that has each value of `subject`."""
    table = subject.table
    later = table.alias()
    superseded = later.select().where(later.c[subject.name] == subject, later.c.id > table.c.id)
    return ~superseded.exists()
