"""Model versions. A version is its data, spec and seed, from which it is refitted exactly."""

import zlib
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, select

from plal.store.rows import append
from plal.store.schema import model_versions


@dataclass(frozen=True)
class ModelVersion:
    id: int
    at: datetime
    revision_id: int
    fingerprint: str
    findings: dict[str, Any]


def add_version(
    connection: Connection,
    *,
    family: str,
    revision: int,
    fingerprint: str,
    seed: int,
    libraries: dict[str, str],
    snapshot: str,
    findings: dict[str, Any],
) -> int:
    return append(
        connection,
        model_versions,
        family=family,
        revision_id=revision,
        fingerprint=fingerprint,
        seed=seed,
        libraries=libraries,
        snapshot=zlib.compress(snapshot.encode()),
        findings=findings,
    )


def load_versions(
    connection: Connection, family: str, *, newest: int | None = None
) -> list[ModelVersion]:
    """Newest first."""
    query = (
        select(*model_versions.c["id", "at", "revision_id", "fingerprint", "findings"])
        .where(model_versions.c.family == family)
        .order_by(model_versions.c.id.desc())
        .limit(newest)
    )
    return [ModelVersion(*row) for row in connection.execute(query)]
