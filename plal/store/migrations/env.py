"""Alembic's entry point. `Database` hands it a connection that is already in a transaction."""

from alembic import context

from plal.store.schema import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
