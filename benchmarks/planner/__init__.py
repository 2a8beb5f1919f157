"""The planner on virtual labs, beside its peers. docs/figures/planner.md says how to run it."""
