"""Reading samples: every row about one is folded into a `Sample`."""

from bisect import bisect_right
from collections.abc import Collection, Iterable
from datetime import UTC, date, datetime, time
from typing import Any

from sqlalchemy import Connection, Row, Select, Table, or_, select

from plal.campaign.samples import Sample, State
from plal.store import schema
from plal.store.blocks import load_blocks
from plal.store.revisions import Converter
from plal.store.rows import is_latest_for

# Beyond this many, reading everything is cheaper than a long list of bound values.
_MOST_IDS_IN_A_QUERY = 500


def load_samples(connection: Connection, ids: Collection[int] | None = None) -> list[Sample]:
    """Samples in the order that they were planned, less those of withdrawn imports."""
    asked = ids if ids is not None and len(ids) <= _MOST_IDS_IN_A_QUERY else None
    converter = Converter(connection)
    samples = {sample.id: sample for sample in _planned(connection, converter, asked)}

    def rows_of(table: Table, query: Select[Any]) -> Iterable[tuple[Sample, Row[Any]]]:
        if asked is not None:
            query = query.where(table.c.sample_id.in_(asked))
        for row in connection.execute(query.order_by(table.c.id)):
            if row.sample_id in samples:
                yield samples[row.sample_id], row

    for sample, change in rows_of(schema.state_changes, select(schema.state_changes)):
        sample.state, sample.step, sample.state_reason = (
            State(change.state),
            change.step,
            change.why,
        )
        if change.state == State.FIRING:
            sample.made_at, sample.revision = change.at, change.revision_id
    for sample, delivery in rows_of(schema.deliveries, select(schema.deliveries)):
        sample.delivered = converter.recipe(delivery.settings, delivery.revision_id)
        sample.beam_seconds = delivery.beam_seconds
    standing = _not_withdrawn(select(schema.amendments), schema.amendments)
    for sample, amendment in rows_of(schema.amendments, standing):
        _apply(sample, amendment, converter)
    current = select(schema.results).where(is_latest_for(schema.results.c.sample_id))
    for sample, row in rows_of(schema.results, current):
        sample.results = row.results
    _place_in_blocks(connection, samples.values())
    return [sample for sample in samples.values() if ids is None or sample.id in ids]


def last_fired(connection: Connection) -> Sample | None:
    changes = schema.state_changes
    newest = select(changes.c.sample_id).filter_by(state="firing").order_by(changes.c.id.desc())
    return next(iter(load_samples(connection, set(connection.scalars(newest.limit(1))))), None)


def _not_withdrawn(query: Select[Any], table: Table) -> Select[Any]:
    withdrawn = select(schema.withdrawals.c.import_id)
    return query.where(or_(table.c.import_id.is_(None), table.c.import_id.not_in(withdrawn)))


def _planned(
    connection: Connection, converter: Converter, ids: Collection[int] | None
) -> Iterable[Sample]:
    samples, batches = schema.samples, schema.batches
    query = select(samples, batches.c.number, batches.c.purpose, batches.c.revision_id)
    query = _not_withdrawn(query.join(batches), batches).order_by(samples.c.id)
    if ids is not None:
        query = query.where(samples.c.id.in_(ids))
    for row in connection.execute(query):
        yield Sample(
            id=row.id,
            label=row.label,
            batch=row.number,
            purpose=row.purpose,
            revision=row.revision_id,
            planned_at=row.at,
            requested=converter.recipe(row.requested, row.revision_id),
            proposal=row.proposal,
        )


def _apply(sample: Sample, amendment: Row[Any], converter: Converter) -> None:
    topic, name, value = amendment.topic, amendment.name, amendment.value
    if topic in ("setting", "value"):
        name, value = converter.entry(name, value, amendment.revision_id)
    sample.facts[topic, name] = value
    if amendment.import_id is not None:
        sample.imported_facts[topic, name] = value


def _place_in_blocks(connection: Connection, samples: Iterable[Sample]) -> None:
    blocks = load_blocks(connection)
    starts = [block.starts for block in blocks]
    for sample in samples:
        made = sample.made_at or datetime.now(UTC)
        # What is entered today may have been made long ago.
        if starts and (day := sample.fact("date")):
            made = min(
                made, datetime.combine(date.fromisoformat(day), time.max, made.astimezone().tzinfo)
            )
        begun = bisect_right(starts, made)
        sample.block = blocks[begun - 1].label if begun else ""
