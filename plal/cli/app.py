"""The `plal` program: its list of commands, and how mistakes are shown."""

import gc
import io
import os
import sys
from importlib import import_module
from keyword import iskeyword
from typing import Annotated

import typer

from plal.cli import progress
from plal.cli.options import until_the_end
from plal.cli.wording import subject, worded
from plal.core.errors import PlalError
from plal.core.lazy import expect_heavy_imports

# Each command, in the order of the help, and the module of plal.cli that has it.
COMMANDS = {
    "demo": "campaign",
    "init": "start",
    "run": "campaign",
    "stop": "campaign",
    "serve": "campaign",
    "suggest": "plan",
    "make": "plan",
    "blend": "plan",
    "record": "results",
    "import": "results",
    "exclude": "results",
    "assign": "results",
    "swap": "results",
    "block": "results",
    "status": "inspect",
    "show": "inspect",
    "export": "inspect",
    "report": "inspect",
    "read": "read",
    "recommend": "plan",
    "predict": "plan",
    "compare": "models",
    "retrain": "models",
    "models": "models",
    "sweep": "models",
    "check": "rig",
    "calibrate": "rig",
    "emulate": "rig",
    "move": "campaign",
    "restore": "results",
}

# What a command is said to be doing if it takes a while, where there is more to say than "Working".
_DOING = {
    "demo": "Starting",
    "run": "Starting",
    "serve": "Starting the console",
    "stop": "Waiting for the laser to confirm",
    "suggest": "Planning a batch",
    "make": "Working out the order",
    "blend": "Working out the blend",
    "import": "Importing",
    "status": "Learning from the latest results",
    "report": "Writing the report",
    "recommend": "Looking for recipes",
    "compare": "Comparing models",
    "retrain": "Comparing models",
    "sweep": "Simulating campaigns",
    "check": "Checking the rig",
}


def _show_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"plal {version('plal')}")
        raise typer.Exit


def _program(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show plal's version.")
    ] = False,
) -> None:
    """The options that come before any command."""


def application(first_word: str = "") -> typer.Typer:
    """With only the command that was asked for, since building them all slows each one down."""
    app = typer.Typer(
        callback=_program,
        help="Find the laser recipe that makes the nanoparticles you want, in few samples.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    )
    for name in [first_word] if first_word in COMMANDS else COMMANDS:
        module = import_module(f"plal.cli.{COMMANDS[name]}")
        command = getattr(module, f"{name}_" if iskeyword(name) else name)
        # Left to itself, the list of commands would cut each summary short.
        app.command(name, short_help=command.__doc__.partition("\n")[0])(command)
    return app


def run_command() -> None:
    subject.set(None)
    name = "".join(sys.argv[1:2])
    try:
        with progress.shown(_DOING.get(name, "Working")), until_the_end:
            application(name)(prog_name="plal")
    except PlalError as error:
        print(f"Error: {worded(error.notice)}", file=sys.stderr)
        sys.exit(1)
    except OSError as error:
        advice = "Check the path and its permissions, and close any program that has the file open."
        print(f"Error: {error}. {advice}", file=sys.stderr)
        sys.exit(1)


def main() -> None:
    expect_heavy_imports()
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
        gc.freeze()
        raise
