"""The planner on virtual labs, beside its peers. docs/figures.md says how to run it."""
