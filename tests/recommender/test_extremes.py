"""The most, the least, the trade-off between them, and a campaign with no goal."""

import numpy as np
import pandas as pd
import pytest

from plal import PlalError, Planner

LEAST, MOST = {"goal": "minimize"}, {"goal": "maximise"}
LINE = {"x": {"low": 0, "high": 10}}


def planner_of(outputs, parameters=LINE, **more):
    return Planner({"name": "test", "parameters": parameters, "outputs": outputs} | more)


def noisy(truth, noise=0.02):
    rng = np.random.default_rng(0)

    def measure(recipes):
        means = truth(recipes)
        luck = {name: 1 + noise * rng.standard_normal(len(recipes)) for name in means}
        return recipes.assign(**{name: means[name] * luck[name] for name in means})

    return measure


def test_the_least_size_within_a_limit_converges_and_says_what_holds_it_back(bench):
    planner = bench.planner(outputs={"size": LEAST, "absorbance": {"min": 2}}, max_samples=60)
    bench.run(planner)
    verdict, best = planner.verdict(), planner.best()
    truth = bench.truth(best.recipe)
    # The longest time and the highest speed, with just the fluence that the limit needs.
    fluence = max(3 * (2 / (40 / 6) ** 0.6) ** 1.25, 1)
    least = bench.truth({"fluence": fluence, "time": 40, "speed": 3000})["size"]
    assert verdict.status == "converged"
    assert truth["absorbance"] >= 2
    assert truth["size"] <= 1.05 * least
    assert 0 <= verdict.gain["size"] <= 0.05 * best.predicted["size"].mean
    assert verdict.held_by == ("absorbance",)
    assert (verdict.widen.parameter, verdict.widen.side) in {("time", "high"), ("speed", "high")}
    assert best.measured["size"].n >= 3


@pytest.mark.parametrize(("goal", "sign"), [(MOST, 1), (LEAST, -1)])
def test_an_extreme_inside_the_range_is_found_on_either_side_of_zero(bench, goal, sign):
    planner = planner_of({"y": goal})
    bench.run(planner, noisy(lambda r: {"y": sign * (50 - 2 * (r.x - 3) ** 2)}))
    verdict = planner.verdict()
    assert (verdict.status, verdict.widen, verdict.held_by) == ("converged", None, ())
    assert planner.best().recipe["x"] == pytest.approx(3, abs=1.1)
    assert not planner.best().judged


def test_a_target_is_never_traded_for_the_extreme(bench):
    planner = planner_of({"y": MOST, "size": {"target": 30, "tolerance": 5}})
    bench.run(planner, noisy(lambda r: {"y": np.exp(r.x), "size": 10 + 5 * r.x}))
    assert 4.5 < planner.best().recipe["x"] <= 5


def test_a_limit_that_no_recipe_meets_is_unreachable(bench):
    planner = planner_of({"y": MOST, "size": {"max": 3}})
    bench.run(planner, noisy(lambda r: {"y": 1 + r.x, "size": 10 + 5 * r.x}))
    assert planner.verdict().status == "unreachable"


def test_a_search_ends_at_a_floor_that_nothing_can_better(bench):
    planner = planner_of({"residue": LEAST})
    bench.run(planner, noisy(lambda r: {"residue": np.maximum(6 - r.x, 0)}))
    assert planner.verdict().status == "converged"
    assert planner.best().recipe["x"] >= 6


def test_no_choice_is_passed_over_untried(bench):
    choices = [f"c{index}" for index in range(14)]
    planner = planner_of({"y": MOST}, {"ligand": {"choices": choices}}, max_samples=60)
    bench.run(planner, noisy(lambda r: {"y": 1 + 2.0 * (r.ligand == "c9")}))
    assert (planner.verdict().status, planner.best().recipe) == ("converged", {"ligand": "c9"})


def test_one_lucky_reading_is_retried_and_is_no_answer():
    planner = planner_of({"y": MOST})
    table = noisy(lambda r: {"y": 10 + r.x})(pd.DataFrame({"x": [0, 2, 4, 5, 6, 7, 8, 9, 10.0]}))
    table.loc[1, "y"] *= 10
    planner.tell(table)
    assert planner.verdict().status == "searching"
    batch = planner.ask()
    assert (batch.x - 2).abs().min() < 0.5
    planner.tell(noisy(lambda r: {"y": 10 + r.x})(batch))
    assert planner.best().recipe["x"] > 9


def test_failed_runs_written_as_zero_are_not_the_least_size():
    planner = planner_of({"size": LEAST})
    table = noisy(lambda r: {"size": 100 + 5 * r.x})(pd.DataFrame({"x": np.linspace(0, 10, 21)}))
    table.loc[[9, 16], "size"] = 0
    planner.tell(table)
    assert planner.best().recipe["x"] < 1


def test_a_front_is_ordered_undominated_and_within_its_limit(bench):
    def truth(r):
        return {"size": 10 + r.x + 0.3 * (r.z - 4) ** 2, "mass": 1 + r.x, "pdi": 0.1 + 0.02 * r.x}

    outputs = {"size": LEAST, "mass": MOST, "pdi": {"max": 0.26}}
    planner = planner_of(outputs, LINE | {"z": LINE["x"]}, max_samples=48)
    bench.run(planner, noisy(truth))
    front = planner.front(6)
    assert planner.verdict().status == "converged"
    assert len(front) == 6
    assert front["size"].is_monotonic_increasing
    assert front["mass"].is_monotonic_increasing
    assert front.x.min() < 1.5
    assert 6.5 < front.x.max() <= 8
    assert front.z.between(2.5, 5.5).all()


def test_three_extremes_make_a_front_and_a_fourth_is_refused(bench):
    planner = planner_of({"a": MOST, "b": MOST, "c": MOST}, LINE | {"z": LINE["x"]})
    measure = noisy(lambda r: {"a": 1 + r.x, "b": 1 + r.z, "c": 25 - r.x - r.z})
    planner.tell(measure(planner.spread_recipes(20)))
    front = planner.front(10)
    assert len(front) == 10
    assert (front[["a", "b", "c"]].max() > [8, 8, 18]).all()
    assert len(planner.ask()) == 4
    with pytest.raises(PlalError, match="at most 3"):
        planner_of(dict.fromkeys("abcd", MOST))
    with pytest.raises(PlalError, match="two or three"):
        planner_of({"a": MOST}).front()


def test_with_no_goal_it_stops_when_the_noise_is_what_limits_predictions(bench):
    planner = bench.planner(outputs={"size": {}, "absorbance": {}}, max_samples=60)
    made = bench.run(planner)
    recipes = planner.spread_recipes(50)
    errors = planner.predict(recipes)["size"] / bench.truth(recipes)["size"] - 1
    assert planner.verdict().status == "converged"
    assert errors.abs().mean() < 0.8 * bench.noise
    assert made.duplicated(list(bench.parameters)).sum() >= 4


def test_pending_samples_are_asked_for_again_only_on_purpose(bench):
    planner = bench.planner(outputs={"size": LEAST, "absorbance": MOST})
    planner.tell(bench.table(6))
    proposals = [*planner.propose(), *planner.propose()]
    is_again = pd.DataFrame([one.recipe for one in proposals]).duplicated()
    assert is_again.sum() <= 2
    assert list(is_again) == [one.purpose == "repeat" for one in proposals]


def test_a_limit_that_is_never_measured_keeps_the_search_open(bench):
    planner = planner_of({"y": MOST, "size": {"max": 3}}, max_samples=16)
    bench.run(planner, noisy(lambda r: {"y": 1 + r.x}))
    assert "no measurements of size" in planner.verdict().reason


def test_the_most_is_found_past_a_threshold_and_nothing_is_no_answer(bench):
    square = LINE | {"z": LINE["x"]}
    planner = planner_of({"mass": MOST}, square)
    bench.run(planner, noisy(lambda r: {"mass": np.maximum(r.x - r.z - 7, 0)}))
    assert planner.best().recipe["x"] - planner.best().recipe["z"] > 9.8

    barren = planner_of({"mass": MOST}, square, max_samples=16)
    bench.run(barren, noisy(lambda r: {"mass": 0 * r.x}))
    assert (barren.verdict().status, barren.verdict().notices) == ("searching", ())


@pytest.mark.parametrize(
    ("level", "unit", "keys"), [(1e6, 1, {"tolerance": 0.05}), (0, 1e-14, {})], ids=["far", "tiny"]
)
def test_neither_the_level_nor_the_unit_of_an_output_changes_the_answer(level, unit, keys):
    ranges = {name: {"low": 0, "high": 1} for name in "xy"}
    outputs = {"z": {"goal": "maximize"} | keys}
    planner = Planner({"name": "hill", "parameters": ranges, "outputs": outputs})

    def height(at):
        return 1 - 0.8 * (at["x"] - 0.3) ** 2 - 0.8 * (at["y"] - 0.8) ** 2

    while planner.verdict().status == "searching":
        assert not planner.verdict().budget_exhausted
        batch = planner.ask(4)
        planner.tell(batch.assign(z=level + unit * height(batch)))
    assert height(planner.best().recipe) > 0.95
    assert planner.verdict().gain["z"] <= 0.05 * unit
