"""The planner and its models. It does no I/O and knows nothing of lasers."""
