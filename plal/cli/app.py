"""The `plal` program: its list of commands, and how mistakes are shown."""

import io
import os
import sys

import typer

from plal.campaign.errors import PlalError
from plal.cli import (
    by_hand,
    comparing,
    looking,
    loop,
    models,
    read,
    recommending,
    results,
    rig,
    serving,
    sweep,
)

app = typer.Typer(
    help="Find the laser recipe that makes the nanoparticles you want, in few samples.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

for command in (
    loop.demo,
    loop.init,
    loop.run,
    loop.stop,
    serving.serve,
    by_hand.suggest,
    by_hand.make,
    results.record,
    results.import_,
    results.exclude,
    results.assign,
    results.swap,
    results.block,
    looking.status,
    looking.show,
    looking.export,
    looking.report,
    read.read,
    recommending.recommend,
    recommending.predict,
    comparing.compare,
    serving.retrain,
    models.models,
    sweep.sweep,
    rig.check,
    rig.calibrate,
    rig.emulate,
    loop.move,
):
    app.command(command.__name__.rstrip("_"))(command)


def run_command() -> None:
    try:
        app(prog_name="plal")
    except PlalError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)
    except OSError as error:
        advice = "Check the path and its permissions, and close any program that has the file open."
        print(f"Error: {error}. {advice}", file=sys.stderr)
        sys.exit(1)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Redirected output on Windows would otherwise be in a code page that lacks most symbols.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        run_command()
    except SystemExit as ending:
        if "prefect" in sys.modules and isinstance(ending.code, int):
            # At exit, Prefect spends eight seconds on each event that a lost server cannot take.
            sys.stdout.flush()
            sys.stderr.flush()
            os._exit(ending.code)
        raise
