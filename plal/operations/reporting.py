"""The campaign's report."""

from datetime import datetime
from itertools import combinations
from pathlib import Path

from plal.campaign.findings import Assessment
from plal.campaign.wording import count, recipe_in_words
from plal.operations.campaign import Campaign
from plal.operations.learning import PLANNER, Findings, teaches
from plal.operations.status import CampaignStatus
from plal.report.answer import chances_in_words, headline, outcome_grid
from plal.report.pages import Part, write_parts
from plal.report.progress import convergence, target_box
from plal.store.ledger import Ledger
from plal.store.models import load_versions


def write_report(campaign: Campaign, status: CampaignStatus) -> Path:
    with campaign.read() as ledger:
        spec, history = ledger.spec, _best_so_far(ledger)
        samples = [sample for sample in ledger.samples() if teaches(sample)]
    answer = Part(
        headline(status.verdict, budget_exhausted=status.budget_exhausted), [status.reason]
    )
    if status.best is not None:
        recipe = recipe_in_words(spec, status.best.recipe)
        answer.paragraphs.append(f"Best recipe: {recipe}. {chances_in_words(status.best)}")
        answer.grids.append(outcome_grid(spec, status.best))
    figures = [convergence(spec, name, samples, history) for name in spec.goals]
    figures += [
        target_box(spec, *pair, samples, status.best) for pair in combinations(spec.goals, 2)
    ]
    parts = [answer, Part("The search", figures=figures)] if samples else [answer]
    if doubts := [*status.attention, *status.notices, *status.flags]:
        parts.append(Part("Worth a look", items=doubts))
    written = f"{datetime.now():%Y-%m-%d %H:%M}"
    subtitle = f"{count(len(samples), 'sample')}, model {status.model_version}, {written}"
    return write_parts(campaign.side.report, spec.name, subtitle, parts, simulated=status.simulated)


def _best_so_far(ledger: Ledger) -> list[tuple[int, Assessment]]:
    versions = reversed(load_versions(ledger.connection, PLANNER))
    findings = (Findings.model_validate(version.findings) for version in versions)
    return sorted({one.trained_on: one.best for one in findings if one.best}.items())
