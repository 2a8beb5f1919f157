"""Imports, each of which can be withdrawn as a whole."""

from dataclasses import dataclass

from sqlalchemy import Connection, select

from plal.campaign.samples import Signature
from plal.store.rows import append
from plal.store.schema import amendments, imports, withdrawals


@dataclass(frozen=True)
class Import:
    id: int
    files: list[str]
    withdrawn: bool


def add_import(connection: Connection, files: list[str], who: str) -> int:
    return append(connection, imports, files=files, who=who)


def load_imports(connection: Connection) -> dict[int, Import]:
    withdrawn = set(connection.scalars(select(withdrawals.c.import_id)))
    rows = connection.execute(select(imports).order_by(imports.c.id))
    return {row.id: Import(row.id, row.files, row.id in withdrawn) for row in rows}


def samples_amended_by(connection: Connection, import_id: int) -> set[int]:
    query = select(amendments.c.sample_id).where(amendments.c.import_id == import_id)
    return set(connection.scalars(query))


def samples_from_files_named(connection: Connection, name: str) -> set[int]:
    """The samples that earlier imports of a file of this name added or amended."""
    same = [entry.id for entry in load_imports(connection).values() if name in entry.files]
    query = select(amendments.c.sample_id).where(amendments.c.import_id.in_(same))
    return set(connection.scalars(query))


def add_withdrawal(connection: Connection, import_id: int, signed: Signature) -> None:
    append(connection, withdrawals, import_id=import_id, who=signed.by, why=signed.why)
