"""Draws the synthetic magnesium table that the demo's twin is fitted to.

No row is a measurement. The design, and the mean and pooled standard deviation at each ablation
time, are those of the magnesium study by Nyabadza, Vazquez, Coyle, Fitzpatrick and Brabazon
(Appl. Sci. 2021, 11, 10974), in which fluence and scan speed showed no clear effect.
"""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd

TABLE = Path(__file__).parents[1] / "plal" / "configs" / "magnesium" / "synthetic_runs.csv"
SEED = 0
FLUENCES = (1.83, 1.88, 1.91)
SPEEDS = (3000, 3250, 3500)
REPLICATES = 3
# Minutes: (mean, pooled standard deviation of replicates).
SIZE_NM = {2: (153.3, 41.4), 5: (139.1, 37.1), 25: (109.5, 36.9)}
ABSORBANCE = {2: (0.435, 0.127), 5: (0.713, 0.165), 25: (1.922, 0.359)}


def draw_table() -> pd.DataFrame:
    rng = np.random.default_rng(SEED)
    runs = itertools.product(FLUENCES, SIZE_NM, SPEEDS, range(REPLICATES))
    table = pd.DataFrame([run[:3] for run in runs], columns=["fluence", "time", "speed"])
    for name, statistics, decimals in (("size", SIZE_NM, 1), ("absorbance", ABSORBANCE, 3)):
        for minutes, (mean, sd) in statistics.items():
            rows = table["time"] == minutes
            skewed = rng.gamma((mean / sd) ** 2, size=(int(rows.sum()) // REPLICATES, REPLICATES))
            within = skewed - skewed.mean(axis=1, keepdims=True)
            between = skewed.mean(axis=1, keepdims=True) - skewed.mean()
            # Rescaled, so that the table has the study's statistics and not only its odds.
            within /= np.sqrt(within.var(axis=1, ddof=1).mean())
            between /= between.std(ddof=1) * np.sqrt(REPLICATES)
            table.loc[rows, name] = (mean + sd * (within + between)).ravel().round(decimals)
    return table.assign(origin="synthetic")


if __name__ == "__main__":
    draw_table().to_csv(TABLE, index=False, lineterminator="\n")
