"""The beam and the data under faults. docs/figures/safety.md says how to run these."""
