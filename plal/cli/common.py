"""Arguments and output that the commands share."""

import json
from pathlib import Path
from typing import Annotated

import typer

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The campaign's folder.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON and nothing else.")]
DryRunSide = Annotated[bool, typer.Option("--dry-run", help="Use the campaign's simulated side.")]


def print_json(value: object) -> None:
    print(json.dumps(value, allow_nan=False, default=str))
