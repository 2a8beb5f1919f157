"""The campaign's report, and the numbers behind it."""

from datetime import datetime
from pathlib import Path
from typing import Any

from plal.campaign.findings import Assessment
from plal.campaign.readings import Spectrum
from plal.campaign.samples import Sample, State
from plal.campaign.wording import count, recipe_in_words
from plal.drivers.tables.writing import write_table
from plal.operations.campaign import Campaign
from plal.operations.drift import measured_alike_since
from plal.operations.exploring import effects_part, parameter_effects, reachable_maps
from plal.operations.exporting import sample_table, synthetic_label
from plal.operations.learning import PLANNER, Findings, library_versions, teaches
from plal.operations.model_pages import model_parts
from plal.operations.status import Survey
from plal.report.answer import Grid, chances_in_words, headline, outcome_grid
from plal.report.figure import Figure
from plal.report.methods import methods_paragraph
from plal.report.pages import Part, write_parts
from plal.report.progress import convergence
from plal.report.readings import point_rows
from plal.report.recipes import recipe_grid
from plal.store.archive import source_files_numbered
from plal.store.models import load_versions
from plal.store.records import all_filed_records
from plal.store.revisions import all_revisions

_FILES_LISTED = 100


def write_report(campaign: Campaign, survey: Survey, data_folder: Path | None = None) -> Path:
    """With `data_folder`, also write each figure's data, and all records and spectra, as CSV."""
    parts = [_answer(survey)]
    if survey.status.best is not None:
        parts += _evidence(campaign, survey)
    if data_folder is not None:
        _write_data(campaign, survey, parts, data_folder)
    subtitle = f"Campaign report, {datetime.now():%Y-%m-%d %H:%M}"
    side = campaign.side
    return write_parts(side.report, survey.spec.name, subtitle, parts, simulated=side.simulated)


def convergence_figures(
    campaign: Campaign, survey: Survey, most: int | None = None
) -> list[Figure]:
    """Of the last `most` samples and model versions, or of all."""
    with campaign.read() as ledger:
        versions = load_versions(ledger.connection, PLANNER, newest=most)
        since = measured_alike_since(ledger)
    fitted = [(one.at, Findings.model_validate(one.findings)) for one in reversed(versions)]
    numbered = list(enumerate(filter(teaches, survey.samples), 1))[-most if most else 0 :]

    def history(output: str) -> list[tuple[int, Assessment]]:
        comparable = (findings for at, findings in fitted if at >= since[output])
        return sorted({one.trained_on: one.best for one in comparable if one.best}.items())

    return [convergence(survey.spec, name, numbered, history(name)) for name in survey.spec.goals]


def _answer(survey: Survey) -> Part:
    spec, status = survey.spec, survey.status
    title = headline(status.verdict, budget_exhausted=status.budget_exhausted)
    if status.best is None:
        return Part(title, [status.reason, status.samples_in_words()])
    recipe = f"Best recipe: {recipe_in_words(spec, status.best.recipe)}."
    paragraphs = [recipe, status.reason, chances_in_words(status.best), status.samples_in_words()]
    return Part(title, paragraphs, [outcome_grid(spec, status.best)], is_answer=True)


def _evidence(campaign: Campaign, survey: Survey) -> list[Part]:

    spec, model, measured = survey.spec, survey.model, survey.measured
    with campaign.read() as ledger:
        revisions = all_revisions(ledger.connection)
        files = source_files_numbered(ledger.connection)
    search = convergence_figures(campaign, survey) + reachable_maps(model, measured)
    methods = methods_paragraph(spec, measured, revisions)
    if campaign.side.simulated:
        methods = f"This was a dry run: every sample and reading was simulated. {methods}"
    return [
        Part("The search", figures=search),
        effects_part(model, parameter_effects(model)),
        *model_parts(campaign),
        _doubts(survey),
        Part("Results by recipe", ["Mean ± sample SD."], [recipe_grid(spec, measured)]),
        Part("Methods", [methods]),
        _provenance(survey, max(revisions), files),
    ]


def _doubts(survey: Survey) -> Part:
    status = survey.status
    rows = [[one.name, *why] for one in survey.samples if (why := _why_left_out(one))]
    items = [*(one.text for one in survey.waiting), *status.notices, *status.flags]
    return Part(
        "Flagged and excluded samples",
        [] if rows or items else ["There are none."],
        [Grid(["sample", "standing", "why"], rows)] if rows else [],
        items=items,
    )


def _why_left_out(sample: Sample) -> tuple[str, str] | None:
    if sample.excluded:
        return "excluded", sample.fact("excluded")
    if sample.failure:
        return f"failed ({sample.failure})", sample.fact("note") or sample.state_reason
    return ("interrupted", sample.state_reason) if sample.state is State.INTERRUPTED else None


def _provenance(survey: Survey, revision: int, files: dict[str, str]) -> Part:
    libraries = ", ".join(f"{name} {v}" for name, v in library_versions("numpy", "scipy").items())
    listed = f" The last {_FILES_LISTED} are listed." * (len(files) > _FILES_LISTED)
    paragraphs = [
        f"Model version {survey.model.version}, spec revision {revision}, seed {survey.spec.seed}; "
        f"written by {libraries}. The database keeps each version's data.",
        f"The archive holds {count(len(files), 'source file')}, by SHA-256 hash.{listed}",
    ]
    rows = [[Path(path).name, Path(copy).stem[:16]] for copy, path in files.items()]
    grids = [Grid(["file", "hash begins"], rows[-_FILES_LISTED:])] if rows else []
    return Part("Provenance", paragraphs, grids, folded=True)


def _write_data(campaign: Campaign, survey: Survey, parts: list[Part], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    simulated = campaign.side.simulated
    headings, samples = sample_table(survey.spec, survey.samples, simulated=simulated)
    write_table(samples, folder / "samples.csv", headings=headings)
    tables = _record_tables(campaign, survey)
    for number, figure in enumerate((one for part in parts for one in part.figures), 1):
        tables[f"figure-{number:02}-{figure.slug}"] = figure.rows
    for name, rows in tables.items():
        write_table([row | synthetic_label(simulated) for row in rows], folder / f"{name}.csv")


def _record_tables(campaign: Campaign, survey: Survey) -> dict[str, list[dict[str, Any]]]:
    names = {sample.id: sample.name for sample in survey.samples}
    with campaign.read() as ledger:
        filed = all_filed_records(ledger.connection)
    tables: dict[str, list[dict[str, Any]]] = {"records": [], "spectra": [], "distributions": []}
    for record in filed:
        if record.filing.sample_id not in names:
            continue
        whose = {"sample": names[record.filing.sample_id], "record": record.label}
        stated = record.reading.model_dump(exclude={"key", "sample"}, exclude_none=True)
        scalars = {name: one for name, one in stated.items() if not isinstance(one, dict | tuple)}
        filing = {name: one for name, one in vars(record.filing).items() if name != "sample_id"}
        tables["records"].append({**whose, "file": record.file_name, **filing, **scalars})
        points = "spectra" if isinstance(record.reading, Spectrum) else "distributions"
        tables[points] += [whose | row for row in point_rows(record)]
    return tables
