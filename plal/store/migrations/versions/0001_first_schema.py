"""The first schema."""

import sqlalchemy as sa
from alembic import op

from plal.store.migrations.append_only import create_append_only_table

revision = "0001"
down_revision = None


def upgrade() -> None:
    create_append_only_table(
        "blocks",
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("starts", sa.DateTime, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("why", sa.Text, nullable=False),
    )
    create_append_only_table(
        "campaign",
        sa.Column("simulated", sa.Boolean, nullable=False),
        sa.Column("salt", sa.Integer, nullable=False),
    )
    create_append_only_table(
        "imports",
        sa.Column("files", sa.JSON, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
    )
    create_append_only_table("moves", sa.Column("destination", sa.Text, nullable=False))
    create_append_only_table(
        "records",
        sa.Column("key", sa.Text, nullable=False, unique=True),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("file_name", sa.Text, nullable=False),
        sa.Column("file_time", sa.DateTime, nullable=False),
    )
    create_append_only_table(
        "run_notes",
        sa.Column("kind", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
    )
    create_append_only_table(
        "source_files",
        sa.Column("sha256", sa.Text, nullable=False),
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("archived_as", sa.Text, nullable=False),
        sa.UniqueConstraint("sha256", "path"),
    )
    create_append_only_table(
        "spec_revisions",
        sa.Column("spec", sa.JSON, nullable=False),
        sa.Column("conversion", sa.JSON, nullable=False),
    )
    create_append_only_table(
        "model_versions",
        sa.Column("family", sa.Text, nullable=False),
        sa.Column("revision_id", sa.Integer, sa.ForeignKey("spec_revisions.id"), nullable=False),
        sa.Column("fingerprint", sa.Text, nullable=False),
        sa.Column("seed", sa.BigInteger, nullable=False),
        sa.Column("libraries", sa.JSON, nullable=False),
        sa.Column("snapshot", sa.LargeBinary, nullable=False),
        sa.Column("findings", sa.JSON, nullable=False),
    )
    create_append_only_table(
        "readings",
        sa.Column("record_id", sa.Integer, sa.ForeignKey("records.id"), nullable=False, index=True),
        sa.Column("source_file_id", sa.Integer, sa.ForeignKey("source_files.id"), nullable=False),
        sa.Column("reading", sa.Text, nullable=False),
    )
    create_append_only_table(
        "sightings",
        sa.Column("path", sa.Text, nullable=False),
        sa.Column("size", sa.BigInteger, nullable=False),
        sa.Column("modified_ns", sa.BigInteger, nullable=False),
        sa.Column("revision_id", sa.Integer, sa.ForeignKey("spec_revisions.id"), nullable=False),
        sa.Column("foreign_records", sa.Integer, nullable=False),
        sa.Column("problem", sa.Text),
    )
    create_append_only_table(
        "withdrawals",
        sa.Column(
            "import_id", sa.Integer, sa.ForeignKey("imports.id"), nullable=False, unique=True
        ),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("why", sa.Text, nullable=False),
    )
    create_append_only_table(
        "batches",
        sa.Column("number", sa.Integer, nullable=False, unique=True),
        sa.Column("purpose", sa.Text, nullable=False),
        sa.Column("revision_id", sa.Integer, sa.ForeignKey("spec_revisions.id"), nullable=False),
        sa.Column("model_version_id", sa.Integer, sa.ForeignKey("model_versions.id")),
        sa.Column("import_id", sa.Integer, sa.ForeignKey("imports.id")),
    )
    create_append_only_table(
        "promotions",
        sa.Column("output", sa.Text, nullable=False),
        sa.Column(
            "model_version_id", sa.Integer, sa.ForeignKey("model_versions.id"), nullable=False
        ),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("why", sa.Text, nullable=False),
    )
    create_append_only_table(
        "samples",
        sa.Column("label", sa.Text, nullable=False, unique=True),
        sa.Column("batch_id", sa.Integer, sa.ForeignKey("batches.id"), nullable=False),
        sa.Column("requested", sa.JSON, nullable=False),
        sa.Column("proposal", sa.JSON, nullable=False),
    )
    create_append_only_table(
        "amendments",
        sa.Column("sample_id", sa.Integer, sa.ForeignKey("samples.id"), nullable=False, index=True),
        sa.Column("revision_id", sa.Integer, sa.ForeignKey("spec_revisions.id"), nullable=False),
        sa.Column("topic", sa.Text, nullable=False),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("why", sa.Text, nullable=False),
        sa.Column("import_id", sa.Integer, sa.ForeignKey("imports.id")),
    )
    create_append_only_table(
        "beam_ticks",
        sa.Column("sample_id", sa.Integer, sa.ForeignKey("samples.id"), nullable=False, index=True),
        sa.Column("beam_seconds", sa.Float, nullable=False),
        sa.Column("total_seconds", sa.Float, nullable=False),
        sa.Column("cue", sa.Text),
    )
    create_append_only_table(
        "deliveries",
        sa.Column(
            "sample_id", sa.Integer, sa.ForeignKey("samples.id"), nullable=False, unique=True
        ),
        sa.Column("revision_id", sa.Integer, sa.ForeignKey("spec_revisions.id"), nullable=False),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("beam_seconds", sa.Float),
        sa.Column("details", sa.JSON, nullable=False),
    )
    create_append_only_table(
        "filings",
        sa.Column("record_id", sa.Integer, sa.ForeignKey("records.id"), nullable=False, index=True),
        sa.Column("sample_id", sa.Integer, sa.ForeignKey("samples.id"), index=True),
        sa.Column("standing", sa.Text, nullable=False),
        sa.Column("dilution", sa.Float),
        sa.Column("path_length_mm", sa.Float),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("why", sa.Text, nullable=False),
        sa.Column("import_id", sa.Integer, sa.ForeignKey("imports.id")),
    )
    create_append_only_table(
        "prompts",
        sa.Column("sample_id", sa.Integer, sa.ForeignKey("samples.id"), nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("choices", sa.JSON, nullable=False),
    )
    create_append_only_table(
        "results",
        sa.Column("sample_id", sa.Integer, sa.ForeignKey("samples.id"), nullable=False, index=True),
        sa.Column("revision_id", sa.Integer, sa.ForeignKey("spec_revisions.id"), nullable=False),
        sa.Column("results", sa.JSON, nullable=False),
    )
    create_append_only_table(
        "state_changes",
        sa.Column("sample_id", sa.Integer, sa.ForeignKey("samples.id"), nullable=False),
        sa.Column("step", sa.Integer, nullable=False),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("revision_id", sa.Integer, sa.ForeignKey("spec_revisions.id"), nullable=False),
        sa.Column("who", sa.Text, nullable=False),
        sa.Column("why", sa.Text, nullable=False),
        sa.Column("import_id", sa.Integer, sa.ForeignKey("imports.id")),
        sa.UniqueConstraint("sample_id", "step"),
    )
    create_append_only_table(
        "answers",
        sa.Column(
            "prompt_id", sa.Integer, sa.ForeignKey("prompts.id"), nullable=False, unique=True
        ),
        sa.Column("choice", sa.Text, nullable=False),
        sa.Column("who", sa.Text, nullable=False),
    )
    firing = sa.text("state = 'firing'")
    op.create_index(
        "fired_at_most_once",
        "state_changes",
        ["sample_id"],
        unique=True,
        sqlite_where=firing,
        postgresql_where=firing,
    )
