"""The choice of labs, which every benchmark here takes on its command line."""

import argparse

REPORTING_SEED = 0
TUNING_SEED = 10_000


def parser_with_seeds(description: str | None, labs: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seeds", type=int, default=labs, help="labs in each family")
    parser.add_argument(
        "--first-seed",
        type=int,
        default=REPORTING_SEED,
        help=f"tune on seeds from {TUNING_SEED} up, which no published figure uses",
    )
    return parser
