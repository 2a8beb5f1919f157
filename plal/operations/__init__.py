"""Each use case, written once, with no Prefect in it."""
