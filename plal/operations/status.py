"""Where a campaign stands, and what it needs from a person."""

from collections import Counter
from collections.abc import Iterator, Sequence

from plal.campaign.findings import Assessment, Status
from plal.campaign.models import Frozen
from plal.campaign.quantities import Recipe
from plal.campaign.rig import RigSpec
from plal.campaign.samples import Sample, State
from plal.campaign.spec import CampaignSpec
from plal.campaign.wording import count, figure, with_unit
from plal.operations.campaign import Campaign
from plal.operations.collecting import InboxState
from plal.operations.folder import Side
from plal.operations.learning import Findings
from plal.operations.production import OrderResult, order_results
from plal.operations.refreshing import refresh
from plal.operations.run_lock import is_running
from plal.store.ledger import Ledger
from plal.store.records import Record, records_that_are

_FILE_PROBLEMS_SHOWN = 5


class OpenSample(Frozen):
    sample: str
    state: State
    recipe: Recipe
    needs: str


class CampaignStatus(Frozen):
    name: str
    simulated: bool
    verdict: Status
    reason: str
    budget_exhausted: bool
    samples: dict[State, int]
    excluded: int
    spent: int
    max_samples: int
    samples_needed: int | None
    beam_minutes: float
    best: Assessment | None
    model_version: int
    running: bool
    open_samples: list[OpenSample]
    orders: list[OrderResult]
    attention: list[str]
    """What waits for a person, each with its reason and the command that settles it."""
    flags: list[str]
    """Doubts about results that count all the same."""
    notices: list[str]
    foreign_records: int
    next_step: str


def campaign_status(campaign: Campaign, rig: RigSpec) -> tuple[CampaignSpec, CampaignStatus]:
    inbox, model = refresh(campaign, rig)
    side, findings, running = campaign.side, model.findings, is_running(campaign.side)
    with campaign.read() as ledger:
        spec, samples = ledger.spec, ledger.samples()
        attention = waiting_for_a_person(side, ledger, samples, inbox)
    states = Counter(sample.state for sample in samples)
    still_open = [sample for sample in samples if sample.is_open]
    return spec, CampaignStatus(
        name=spec.name,
        simulated=side.simulated,
        verdict=findings.verdict.status,
        reason=findings.verdict.reason,
        budget_exhausted=findings.verdict.budget_exhausted,
        samples={state: states[state] for state in State},
        excluded=sum(sample.excluded for sample in samples),
        spent=findings.spent,
        max_samples=spec.max_samples,
        samples_needed=findings.verdict.samples_needed,
        beam_minutes=sum(sample.beam_seconds or 0 for sample in samples) / 60,
        best=findings.best,
        model_version=model.version,
        running=running,
        open_samples=[
            OpenSample(sample=one.name, state=one.state, recipe=one.recipe, needs=_needs(spec, one))
            for one in still_open
        ],
        orders=order_results(spec, samples),
        attention=attention,
        flags=list(_flags(spec, samples, findings)),
        notices=list(findings.verdict.notices),
        foreign_records=inbox.foreign_records,
        next_step=_next_step(side, rig, findings, still_open, running=running),
    )


def waiting_for_a_person(
    side: Side, ledger: Ledger, samples: Sequence[Sample], inbox: InboxState
) -> list[str]:
    doubts: dict[tuple[str, str, str], list[Record]] = {}
    for record in records_that_are(ledger.connection, "doubtful"):
        doubts.setdefault((record.name, record.file_name, record.why), []).append(record)
    waiting = [
        f"'{name}' ({count(len(records), 'record')} in {file_name}): {why} Settle it with "
        f"`{side.command('assign', _labels([one.label for one in records])[0], 'ID')}`."
        for (name, file_name, why), records in doubts.items()
    ]
    sourced = {name for name, output in ledger.spec.outputs.items() if output.source}
    for sample in samples:
        if sample.results["held"] and not sample.excluded and sourced - sample.values.keys():
            waiting += _held(sample)
    waiting += inbox.problems[:_FILE_PROBLEMS_SHOWN]
    if (more := len(inbox.problems) - _FILE_PROBLEMS_SHOWN) > 0:
        waiting.append(f"{count(more, 'older file')} in the inbox could not be used either.")
    return waiting


def _held(sample: Sample) -> Iterator[str]:
    by_reason: dict[str, list[str]] = {}
    for label, reason in sample.results["held"].items():
        by_reason.setdefault(reason, []).append(label)
    for reason, labels in by_reason.items():
        yield f"{sample.name}, {', '.join(_labels(labels))}, is held back. {reason}"


def _labels(labels: Sequence[str]) -> list[str]:
    """Record labels, with consecutive ones as a range such as R3-12."""
    runs: list[list[int]] = []
    for number in sorted(int(label[1:]) for label in labels):
        if runs and runs[-1][-1] == number - 1:
            runs[-1].append(number)
        else:
            runs.append([number])
    return [f"R{run[0]}-{run[-1]}" if len(run) > 1 else f"R{run[0]}" for run in runs]


def _needs(spec: CampaignSpec, sample: Sample) -> str:
    if sample.state is not State.MADE:
        return "making" if sample.state is State.PLANNED else "its firing to end"
    lacking = []
    for name in spec.goals:
        series = sample.results["measurements"].get(name)
        if name not in sample.values:
            so_far = (
                f" (only {count(len(series[-1]['records']), 'record')} so far)" if series else ""
            )
            lacking.append(name + so_far)
    return " and ".join(lacking)


def _flags(spec: CampaignSpec, samples: Sequence[Sample], findings: Findings) -> Iterator[str]:
    for suspect in findings.suspects:
        value = with_unit(figure(suspect.value), spec.outputs[suspect.output].unit)
        yield (
            f"{suspect.sample}: {suspect.output} of {value} is far "
            f"from the {figure(suspect.expected)} expected. Check it for dust or a typing slip."
        )
    flagged: dict[str, list[str]] = {}
    for sample in samples:
        for flag in [] if sample.excluded else sample.flags:
            flagged.setdefault(flag, []).append(sample.name)
    for flag, names in flagged.items():
        yield f"{', '.join(names) if len(names) <= 4 else count(len(names), 'sample')}: {flag}"


def _next_step(
    side: Side, rig: RigSpec, findings: Findings, still_open: Sequence[Sample], *, running: bool
) -> str:
    states = {sample.state for sample in still_open}
    run = f"`{side.command('run')}`"
    by_hand = rig.is_manual and not side.simulated
    if running:
        return "A run is going on. It asks when it needs you."
    if State.FIRING in states:
        return f"The last run died while firing. Check the laser; {run} then makes the rig safe."
    if State.PLANNED in states:
        worksheet = f", or from the worksheet that `{side.command('suggest')}` writes" * by_hand
        return f"Make the planned samples with {run}{worksheet}."
    if states:
        return (
            "Measure the samples that were made. Export to the inbox, or type results with "
            f"`{side.command('record', 'ID', 'NAME=VALUE')}`."
        )
    if findings.verdict.status == "met":
        return f"Order vials of the recipe with `{side.command('make')}`."
    if findings.verdict.status == "unreachable":
        return "Widen a range or change the target in campaign.toml."
    if findings.verdict.budget_exhausted:
        return "To carry on, raise max_samples or widen a tolerance in campaign.toml."
    step_by_step = f", or plan a batch with `{side.command('suggest')}`" * by_hand
    return f"Run the loop with {run}{step_by_step}."
