"""Which model version serves each output, and which have served it."""

import zlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select

from plal.campaign.samples import Signature
from plal.store.rows import append, is_latest_for
from plal.store.schema import model_versions, promotions


@dataclass(frozen=True)
class Promotion:
    output: str
    at: datetime
    who: str
    why: str
    version: int
    family: str
    fingerprint: str
    seed: int
    libraries: dict[str, str]
    findings: dict[str, Any]


def promote(connection: Connection, output: str, version: int, signed: Signature) -> None:
    append(
        connection,
        promotions,
        output=output,
        model_version_id=version,
        who=signed.by,
        why=signed.why,
    )


def all_promotions(connection: Connection) -> list[Promotion]:
    """Oldest first."""
    return _promotions(connection)


def serving(connection: Connection) -> dict[str, Promotion]:
    return {one.output: one for one in _promotions(connection, is_latest_for(promotions.c.output))}


def newest(connection: Connection) -> dict[str, Promotion]:
    """Each output's last version, which after a rollback is not the one that serves."""
    last = select(func.max(promotions.c.model_version_id)).group_by(promotions.c.output)
    return {one.output: one for one in _promotions(connection, model_versions.c.id.in_(last))}


def load_snapshot(connection: Connection, version: int) -> str:
    query = select(model_versions.c.snapshot).where(model_versions.c.id == version)
    return zlib.decompress(connection.execute(query).scalar_one()).decode()


def _promotions(connection: Connection, *conditions: ColumnElement[bool]) -> list[Promotion]:
    query = (
        select(
            *promotions.c["output", "at", "who", "why"],
            *model_versions.c["id", "family", "fingerprint", "seed", "libraries", "findings"],
        )
        .join_from(promotions, model_versions)
        .where(*conditions)
        .order_by(promotions.c.id)
    )
    return [Promotion(*row) for row in connection.execute(query)]
