"""`plal sweep`: how many samples and days a target will take, before any powder is used."""

from collections.abc import Callable
from pathlib import Path

from plal.campaign.sweeps import Played, Sweep, SweepPlan, Trial, best_batch_size, outlook_of
from plal.operations.campaign import open_campaign
from plal.operations.folder import Side, load_rig
from plal.operations.refreshing import refresh
from plal.operations.trials import Player, Scenario
from plal.report.pages import write_parts
from plal.report.sweep import sweep_part


def run_sweep(
    side: Side, plan: SweepPlan, player: Player, on_progress: Callable[[int, int], object]
) -> tuple[Sweep, Path]:
    """Returns the result, and its page. Nothing simulated is stored in the database."""
    with open_campaign(side.folder, simulated=side.simulated) as campaign:
        model = refresh(campaign, load_rig(side.folder)).model
    spec, budget = model.spec, plan.budget or model.spec.max_samples
    usual = (max(spec.batch_size // 2, 1), spec.batch_size, spec.batch_size * 2)
    sizes = sorted(set(plan.batch_sizes or usual))
    seeds = range(plan.seed, plan.seed + plan.campaigns)
    trials = [Trial(batch_size=size, seed=seed) for size in sizes for seed in seeds]
    scenario = Scenario(spec=spec, training=model.training, budget=budget)
    played: list[Played] = []
    for one in player(scenario, trials):
        played.append(one)
        on_progress(len(played), len(trials))
    outlooks = [
        outlook_of([one for one in played if one.batch_size == size], plan, budget)
        for size in sizes
    ]
    sweep = Sweep(
        plan=plan,
        budget=budget,
        twin=scenario.twin(plan.seed).description,
        outlooks=outlooks,
        best_batch_size=best_batch_size(outlooks),
        campaigns=played,
    )
    page = Side(side.folder, simulated=True).root / "sweep.html"
    page.parent.mkdir(exist_ok=True)
    write_parts(
        page, spec.name, "Sweep of simulated campaigns", [sweep_part(sweep)], simulated=True
    )
    return sweep, page
