import numpy as np
import pandas as pd
import pytest

from plal import CampaignSpec, Planner


class Bench:
    """A power-law process. The default target is its outcome at fluence 3, time 6 and speed 800."""

    parameters = {
        "fluence": {"low": 1, "high": 8, "step": 0.1, "unit": "J/cm2"},
        "time": {"low": 2, "high": 40, "step": 0.5, "unit": "min"},
        "speed": {"low": 200, "high": 3000, "step": 50},
    }
    outputs = {
        "size": {"target": 100, "tolerance": "10%", "unit": "nm"},
        "absorbance": {"target": 1.0, "tolerance": "10%"},
    }

    def __init__(self):
        self.rng = np.random.default_rng(0)
        self.noise = 0.05

    def spec(self, **changes):
        base = {"name": "test", "parameters": self.parameters, "outputs": self.outputs}
        return CampaignSpec.model_validate(base | changes)

    def planner(self, seed=0, **changes):
        return Planner(self.spec(**changes), seed)

    def truth(self, recipes):
        fluence, time, speed = recipes["fluence"] / 3, recipes["time"] / 6, recipes["speed"] / 800
        return {
            "size": 100 * fluence**0.4 * time**-0.2 * speed**-0.15,
            "absorbance": fluence**0.8 * time**0.6,
        }

    def measure(self, recipes):
        values = {
            name: mean * (1 + self.noise * self.rng.standard_normal(len(recipes)))
            for name, mean in self.truth(recipes).items()
        }
        return recipes.assign(**values)

    def table(self, rows):
        return self.measure(self.planner().spread_recipes(rows))

    def repeats(self, count, **settings):
        recipe = {"fluence": 3.0, "time": 6.0, "speed": 800.0} | settings
        return self.measure(pd.DataFrame([recipe] * count))

    def run(self, planner, measure=None):
        """To a verdict or the end of the budget. Returns the samples made."""
        made = []
        while (verdict := planner.verdict()).status == "searching" and not verdict.budget_exhausted:
            made.append((measure or self.measure)(planner.ask()))
            planner.tell(made[-1])
        return pd.concat(made, ignore_index=True)

    def on_target(self, planner):
        truth = self.truth(planner.best().recipe)
        return all(
            goal.band[0] <= truth[n] <= goal.band[1] for n, goal in planner.spec.goals.items()
        )


@pytest.fixture
def bench():
    return Bench()
