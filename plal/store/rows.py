"""The queries that an append-only store repeats."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Column, ColumnElement, Connection, Table, func, insert, select


def append(connection: Connection, table: Table, **values: Any) -> int:
    return int(connection.execute(insert(table).returning(table.c.id), values).scalar_one())


def high_water_mark(connection: Connection, tables: Iterable[Table]) -> tuple[int | None, ...]:
    """It changes whenever one of the tables does."""
    highest = (select(func.max(table.c.id)).scalar_subquery() for table in tables)
    return tuple(connection.execute(select(*highest)).one())


def is_latest_for(subject: Column[Any]) -> ColumnElement[bool]:
    """Selects the last row that has each value of `subject`."""
    table = subject.table
    later = table.alias()
    superseded = later.select().where(later.c[subject.name] == subject, later.c.id > table.c.id)
    return ~superseded.exists()
