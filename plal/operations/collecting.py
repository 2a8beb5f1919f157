"""Taking in whatever has arrived in the inboxes."""

from dataclasses import dataclass, replace
from pathlib import Path

from plal.campaign.errors import PlalError
from plal.campaign.rig import RigSpec
from plal.campaign.samples import AUTOMATIC
from plal.campaign.spec import CampaignSpec
from plal.drivers.exports import IncompleteExportError, NotAnExportError, read_export
from plal.drivers.inbox import InboxFile, scan
from plal.operations.campaign import Campaign
from plal.operations.filing import Clerk
from plal.operations.matching import Matcher
from plal.store.sightings import Sighting, add_sightings, load_sightings

QUIET_S = 1.0
# A locked file may be complete already, so it is tried again even if it does not change.
_NEVER_THE_SAME_SIZE = -1


@dataclass(frozen=True)
class InboxState:
    foreign_records: int
    problems: tuple[str, ...]
    """Newest first."""


def collect(campaign: Campaign, rig: RigSpec) -> InboxState:
    inboxes = campaign.side.inboxes(rig)
    _prepare(campaign, inboxes)
    with campaign.read() as ledger:
        seen, revision = load_sightings(ledger.connection), ledger.revision

    def is_known(file: InboxFile) -> bool:
        last = seen.get(file.path)
        if last is None or (last.size, last.modified_ns) != (file.size, file.modified_ns):
            return False
        # An edit to the spec may be the fix that the problem asked for.
        return last.problem is None or last.revision_id == revision

    # The simulators write each file in one step, so there is nothing to wait for.
    found = scan(inboxes, is_known, 0 if campaign.side.simulated else QUIET_S)
    if found.fresh:
        with campaign.read() as ledger:
            spec, matcher = ledger.spec, Matcher(ledger.samples(), shared_folder=True)
        sightings = [
            _take_in(campaign, rig, spec, matcher, Sighting(*file, revision))
            for file in found.fresh
        ]
        if news := [sighting for sighting in sightings if sighting != seen.get(sighting.path)]:
            with campaign.write() as ledger:
                add_sightings(ledger.connection, news)
        seen |= {sighting.path: sighting for sighting in news}
    present = [seen[file.path] for file in found.present if file.path in seen]
    present.sort(key=lambda sighting: -sighting.modified_ns)
    unreachable = [f"The inbox {inbox} cannot be reached just now." for inbox in found.unreachable]
    return InboxState(
        foreign_records=sum(sighting.foreign_records for sighting in present),
        problems=(*unreachable, *(sighting.problem for sighting in present if sighting.problem)),
    )


def _prepare(campaign: Campaign, inboxes: list[Path]) -> None:
    for inbox in inboxes:
        if campaign.side.folder.absolute().is_relative_to(inbox.absolute()):
            raise PlalError(
                f"The inbox {inbox} holds the campaign itself. In rig.toml, set `inbox` to a "
                "folder that is only for exports."
            )
        if inbox.parent == campaign.side.root:
            inbox.mkdir(parents=True, exist_ok=True)


def _take_in(
    campaign: Campaign, rig: RigSpec, spec: CampaignSpec, matcher: Matcher, sighting: Sighting
) -> Sighting:
    path = Path(sighting.path)
    try:
        export = read_export(path, columns=spec.dls.columns)
    except NotAnExportError:
        named_for_us = matcher.names_a_sample(path)
        return replace(
            sighting, problem=_take_in_table(campaign, rig, path) if named_for_us else None
        )
    except IncompleteExportError as error:
        return replace(sighting, size=_NEVER_THE_SAME_SIZE, problem=str(error))
    except PlalError as error:
        return replace(sighting, problem=str(error))
    matches = matcher.match(export.readings, path)
    if not any(match.sample or match.doubt for match in matches) and not spec.uvvis.blank:
        return replace(sighting, foreign_records=len(matches))
    with campaign.write() as ledger:
        clerk = Clerk(ledger, AUTOMATIC, campaign.side.archive, rig.is_manual, rig.calibration)
        filed = clerk.file(path, export, matches)
    return replace(sighting, foreign_records=filed.foreign, problem=filed.problem)


def _take_in_table(campaign: Campaign, rig: RigSpec, path: Path) -> str | None:
    """A table that is named for a sample gives results that no instrument exports."""
    from plal.operations.importing import import_results_table

    try:
        import_results_table(campaign, path, made_by_hand=rig.is_manual)
    except PlalError as error:
        return str(error)
    return None
