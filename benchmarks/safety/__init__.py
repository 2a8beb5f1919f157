"""The beam and the data under faults. docs/figures.md says how to run these."""
