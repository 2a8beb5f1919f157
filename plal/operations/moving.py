"""Moving a campaign's database, whole: to a PostgreSQL server, or back into a file."""

from pathlib import Path

from plal.campaign.errors import PlalError
from plal.operations.campaign import open_campaign
from plal.operations.editing import editing_spec
from plal.operations.folder import load_spec
from plal.operations.places import place_of_database
from plal.operations.run_lock import hold_run_lock
from plal.store.database import Database
from plal.store.location import database_place, refuse_unsafe_location
from plal.store.moves import note_move


def move_database(folder: Path, destination: str) -> tuple[str, int]:
    """Returns the new database's name, and how many samples it holds."""
    target = database_place(destination, folder)
    refuse_unsafe_location(target)
    with open_campaign(folder) as campaign, hold_run_lock(campaign.side):
        source = place_of_database(campaign.side, load_spec(folder))
        if target == source:
            raise PlalError("The campaign's database is there already.")
        # The write lock keeps every other process out until the spec points at the copy.
        with campaign.write() as ledger:
            with Database(target, simulated=False, copy_of=ledger.connection) as copy:
                name = copy.name
            samples = len(ledger.samples())
            with editing_spec(folder) as document:
                document["database"] = destination
            note_move(ledger.connection, name)
    return name, samples
