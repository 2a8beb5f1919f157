"""Tables in which the database itself refuses to change or delete a row."""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.sql.schema import SchemaItem


def create_append_only_table(name: str, *items: SchemaItem) -> None:
    op.create_table(
        name,
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("at", sa.DateTime, nullable=False),
        *items,
    )
    if op.get_bind().dialect.name == "postgresql":
        op.execute(
            "CREATE OR REPLACE FUNCTION plal_only_appends() RETURNS trigger LANGUAGE plpgsql "
            "AS $$ BEGIN RAISE 'plal only appends'; END $$"
        )
        op.execute(
            f"CREATE TRIGGER {name}_only_appends BEFORE UPDATE OR DELETE OR TRUNCATE ON {name} "
            "EXECUTE FUNCTION plal_only_appends()"
        )
        return
    for action in ("UPDATE", "DELETE"):
        op.execute(
            f"CREATE TRIGGER {name}_no_{action.lower()} BEFORE {action} ON {name} "
            "BEGIN SELECT RAISE(ABORT, 'plal only appends'); END"
        )
