"""The append-only database and the archive of raw files."""
