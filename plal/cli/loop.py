"""Commands that start a campaign and run its loop."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from plal.cli.common import AsJson, Folder, print_json

if TYPE_CHECKING:
    from plal.operations.running import RunRequest

INTERRUPTED_EXIT_CODE = 130


class Twin(StrEnum):
    gp = "gp"
    paper = "paper"


def demo(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]")] = Path("plal-demo"),
    seed: Annotated[int, typer.Option(min=0, help="The same seed gives the same campaign.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Run a whole simulated campaign, ending in a verdict and a report."""
    from plal.operations.creating import prepare_demo
    from plal.operations.running import RunRequest

    prepare_demo(folder, seed)
    _run(RunRequest(folder, dry_run=True), as_json)


def init(
    folder: Folder,
    example: Annotated[str, typer.Option(help="The example to start from.")] = "magnesium",
) -> None:
    """Start a campaign from an example, with a manual rig."""
    from plal.operations.creating import create_campaign
    from plal.operations.folder import Side

    create_campaign(folder, example)
    print(
        f"Created {folder}. Put your ranges and targets in {folder / 'campaign.toml'}, then:\n"
        f"  {Side(folder, simulated=True).command('run')}    to rehearse\n"
        f"  {Side(folder, simulated=False).command('run')}              to begin"
    )


def run(
    folder: Folder,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Rehearse on a simulated rig.")
    ] = False,
    rig: Annotated[Path | None, typer.Option(help="A rig file other than DIR/rig.toml.")] = None,
    unattended: Annotated[
        bool,
        typer.Option("--unattended", help="Ask nobody. Needs a sample changer or an emulator."),
    ] = False,
    fresh: Annotated[bool, typer.Option("--fresh", help="Discard the last dry run first.")] = False,
    twin: Annotated[
        Twin | None, typer.Option(help="A dry run's model: Gaussian process, or tree and XGBoost.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the loop, or resume it wherever the database says that it stands."""
    from plal.campaign.errors import PlalError
    from plal.operations.running import RunRequest
    from plal.operations.simulation import choose_twin, discard_dry_run

    request = RunRequest(folder, dry_run, rig, unattended)
    request.checked()
    if (fresh or twin) and not dry_run:
        raise PlalError(
            "--fresh and --twin are only for a dry run. Add --dry-run, or leave them out."
        )
    if fresh:
        discard_dry_run(folder)
    if twin:
        choose_twin(folder, twin.value)
    _run(request, as_json)


def stop(
    folder: Folder,
    after_sample: Annotated[
        bool, typer.Option("--after-sample", help="Let the sample that is being fired finish.")
    ] = False,
) -> None:
    """Turn the beam off and end the run. This is no substitute for the emergency stop."""
    from plal.operations.stopping import request_stop

    request_stop(folder, after_sample=after_sample)
    print(f"Asked any run of {folder} to stop {'after this sample' if after_sample else 'now'}.")


def move(
    folder: Folder,
    destination: Annotated[str, typer.Argument(help="postgresql://user@host/name, or a file.")],
) -> None:
    """Move the campaign's database, whole, and point campaign.toml at it."""
    from plal.campaign.wording import count
    from plal.operations.moving import move_database

    name, samples = move_database(folder, destination)
    print(f"Moved {count(samples, 'sample')} to {name}. The old database is kept, but closed.")


def _run(request: "RunRequest", as_json: bool) -> None:
    from plal.cli.showing import plain_console, show_status
    from plal.cli.terminal import Terminal
    from plal.flows.launch import run_campaign
    from plal.operations.campaign import open_campaign
    from plal.operations.reporting import write_report
    from plal.operations.status import campaign_status

    terminal = Terminal(stderr=as_json)
    try:
        with terminal.showing():
            run_campaign(request, terminal)
    except KeyboardInterrupt:
        print("\nStopped. Nothing is lost: run the same command to carry on.", file=sys.stderr)
        raise typer.Exit(INTERRUPTED_EXIT_CODE) from None
    side, rig = request.checked()
    with open_campaign(request.folder, simulated=side.simulated) as campaign:
        spec, status = campaign_status(campaign, rig)
        report = write_report(campaign, status)
    if as_json:
        print_json(status.model_dump(mode="json") | {"report": report})
        return
    console = plain_console()
    console.print()
    show_status(console, spec, status)
    console.print(f"Report: {report.resolve()}")
