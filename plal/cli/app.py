"""The `plal` program: its list of commands, and how mistakes are shown."""

import sys

import typer

from plal.campaign.errors import PlalError

app = typer.Typer(
    help="Find the laser recipe that makes the nanoparticles you want, in few samples.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _options() -> None:
    pass


def main() -> None:
    try:
        app()
    except PlalError as error:
        sys.exit(f"Error: {error}")
