import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from plal import CampaignSpec, PlalError, Planner

ONE_GOAL = {"y": {"target": 5, "tolerance": 0.5}}


def planner_for(parameters, **extra):
    spec = {"name": "test", "parameters": parameters, "outputs": ONE_GOAL} | extra
    return Planner(CampaignSpec.model_validate(spec))


@given(
    low=st.decimals(-50, 5000, places=2),
    step=st.sampled_from(["0.001", "0.01", "0.1", "0.25", "3", "50"]).map(Decimal),
    steps=st.integers(1, 10**6),
    overhang=st.sampled_from(["0", "0.6"]).map(Decimal),
)
def test_recipes_are_clean_numbers_on_the_steps(low, step, steps, overhang):
    high = low + (steps + overhang) * step
    limits = {"low": float(low), "high": float(high), "step": float(step)}
    planner = planner_for({"x": limits})
    for value in [*planner.ask(4)["x"], *planner.spread_recipes(300)["x"]]:
        assert low <= Decimal(str(value)) <= high
        assert (Decimal(str(value)) - low) % step == 0


def test_a_fresh_planner_told_the_same_proposes_the_same(bench):
    living, made = bench.planner(seed=3), []
    for _ in range(4):
        fresh = bench.planner(seed=3)
        if made:
            table = pd.concat(made)
            fresh.tell(table, batch=[f"B{row // 4}" for row in range(len(table))])
            fresh.verdict()
            fresh.predict(table)
        recipes = living.ask()
        assert [proposal.recipe for proposal in fresh.propose()] == recipes.to_dict("records")
        made.append(bench.measure(recipes))
        living.tell(made[-1])


def test_another_process_proposes_the_same_and_loads_no_heavy_library(bench, tmp_path):
    table, planner = bench.table(8).round(4), bench.planner()
    table.to_csv(tmp_path / "runs.csv", index=False)
    planner.tell(table, batch="first", block="lot A")
    script = (
        "import sys, pandas, plal\n"
        "planner = plal.Planner(plal.CampaignSpec.model_validate_json(sys.argv[1]))\n"
        "planner.tell(pandas.read_csv(sys.argv[2]), batch='first', block='lot A')\n"
        "print(planner.ask().to_json(), {'scipy', 'sklearn'} & set(sys.modules))"
    )
    command = [sys.executable, "-c", script, planner.spec.model_dump_json(), tmp_path / "runs.csv"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert printed.strip() == f"{planner.ask().to_json()} set()"


@pytest.mark.parametrize("told", [0, 6])
def test_pending_recipes_count_whether_asked_for_or_declared(bench, told):
    table = bench.table(6)[:told]
    asked, declared = bench.planner(), bench.planner()
    asked.tell(table)
    declared.tell(table)
    first = asked.ask()
    declared.add_pending(first)
    second = asked.ask()
    assert second.equals(declared.ask())
    assert len(pd.concat([first, second]).drop_duplicates()) >= 6


def test_every_repeat_is_labelled_and_every_proposal_explained(bench):
    planner, seen = bench.planner(), []
    for batch in range(6):
        proposals = planner.propose()
        for proposal in proposals:
            assert (proposal.purpose == "repeat") == (proposal.recipe in seen)
            assert proposal.reason.endswith(".")
            assert set(proposal.predicted) == ({"size", "absorbance"} if batch else set())
            seen.append(proposal.recipe)
        planner.tell(bench.measure(pd.DataFrame(seen[-4:])))
    assert len(pd.DataFrame(seen).drop_duplicates()) < len(seen)


def test_run_order_is_random(bench):
    table, places = bench.table(12), set()
    for seed in range(8):
        planner = bench.planner(seed)
        planner.tell(table)
        reasons = [proposal.reason for proposal in planner.propose()]
        places |= {place for place, reason in enumerate(reasons) if "most promising" in reason}
    assert len(places) >= 3


def test_a_mixture_keeps_its_sum_and_its_limits():
    shares = {name: {"low": 0, "high": 1, "step": 0.05} for name in "abc"}
    constraints = [
        {"weights": {"a": 1, "b": 1, "c": 1}, "min": 1, "max": 1},
        {"weights": {"a": 1, "b": -1}, "max": 0.2},
    ]
    planner = planner_for(shares, constraints=constraints)
    for _ in range(4):
        recipes = planner.ask()
        assert recipes.sum(axis=1).to_numpy() == pytest.approx(1)
        assert (recipes["a"] - recipes["b"] <= 0.2 + 1e-9).all()
        planner.tell(recipes.assign(y=2 + 8 * recipes["a"] + recipes["c"]))
    best = planner.best().recipe
    assert 2 + 8 * best["a"] + best["c"] == pytest.approx(5, abs=0.5)


def test_constraints_that_nothing_satisfies_are_refused():
    constraints = [{"weights": {"x": 1}, "min": 0.31, "max": 0.39}]
    planner = planner_for({"x": {"low": 0, "high": 1, "step": 0.1}}, constraints=constraints)
    with pytest.raises(PlalError, match="No recipe satisfies the constraints"):
        planner.ask()


def test_it_finds_the_one_category_that_reaches_the_target():
    planner = planner_for(
        {"liquid": {"choices": ["IPA", "water", "acetone"]}, "x": {"choices": [1, 2, 4, 8]}}
    )
    for _ in range(5):
        recipes = planner.ask()
        level = recipes["liquid"].map({"IPA": 1.0, "water": 2.5, "acetone": 9.0})
        planner.tell(recipes.assign(y=level * recipes["x"] ** 0.5))
    assert planner.best().recipe == {"liquid": "water", "x": 4.0}
    assert planner.verdict().status == "met"


def test_a_batch_may_be_larger_than_the_whole_grid():
    planner = planner_for({"x": {"choices": ["a", "b"]}})
    for _ in range(2):
        recipes = planner.ask(6)
        assert len(recipes) == 6
        planner.tell(recipes.assign(y=np.where(recipes["x"] == "a", 5.0, 9.0)))
    assert planner.best().recipe == {"x": "a"}


def test_a_factorial_is_worked_through_once_before_the_search(bench):
    design = {"kind": "factorial", "levels": 2, "replicates": 2}
    made = bench.table(1)[:0]
    for batch in range(5):
        planner = bench.planner(design=design)
        planner.tell(made)
        proposals = planner.propose()
        assert all(proposal.from_plan == (batch < 4) for proposal in proposals)
        made = pd.concat([made, bench.measure(pd.DataFrame([p.recipe for p in proposals]))])
    corners = made[:16].groupby(["fluence", "time", "speed"]).size()
    assert list(corners) == [2] * 8
    assert set(made[:16]["time"]) == {2, 40}


def test_a_space_filling_design_covers_every_range():
    unit = {name: {"low": 0, "high": 1} for name in "abc"}
    recipes = planner_for(unit, design={"kind": "space_filling", "recipes": 10}).ask(10)
    assert np.abs(np.sort(recipes, axis=0) - np.arange(0.05, 1, 0.1)[:, None]).max() < 0.051


def test_a_huge_factorial_is_refused_at_once():
    wide = {f"x{axis}": {"low": 0, "high": 1} for axis in range(30)}
    with pytest.raises(PlalError, match="space_filling"):
        planner_for(wide, design={"kind": "factorial"}).ask()


def test_a_declared_cost_buys_a_shorter_recipe_that_is_still_on_target(bench):
    """The target can be met in anything from 4 to about 10 minutes."""
    planner = bench.planner(cost="time", max_samples=70)
    planner.tell(pd.concat([bench.table(40), bench.repeats(2)]))
    bench.run(planner)
    assert planner.verdict().status == "met"
    assert bench.on_target(planner)
    assert planner.best().recipe["time"] <= 4.5


def test_failed_recipes_steer_the_search_away_and_lost_samples_do_not(bench):
    table = bench.table(30)
    fast = table["speed"] > 700
    table.loc[fast, ["size", "absorbance"]] = np.nan
    steered, unaware = bench.planner(), bench.planner()
    steered.tell(table, failed=fast)
    unaware.tell(table)
    assert steered.ask(8)["speed"].max() <= 800
    recipe = {"fluence": 3, "time": 6, "speed": 1200}
    assert (
        steered.assess(recipe).chance_vial_in_spec < unaware.assess(recipe).chance_vial_in_spec / 3
    )


def test_related_data_aim_the_first_batch(bench):
    planner = bench.planner()
    planner.warm_start(bench.table(30))
    assert bench.on_target(planner)
    assert planner.verdict().status == "searching"
    assert planner.best().extrapolation


def test_misleading_data_are_overruled(bench):
    planner, table = bench.planner(), bench.table(30)
    planner.warm_start(table.assign(size=1e4 / table["size"], absorbance=6 / table["absorbance"]))
    bench.run(planner)
    assert planner.verdict().status == "met"
    assert bench.on_target(planner)


def test_hundreds_of_recipes_can_be_asked_for_at_once(bench):
    planner = bench.planner()
    recipes = planner.ask(300)
    assert len(recipes.drop_duplicates()) == 300
    planner.tell(bench.measure(recipes[:20]))
    assert len(planner.ask(50)) == 50
