"""The shortfall of an extreme, of one within a limit and of a front, beside the peers'.

Peers take minutes, so their answers are cached. Their times are not: on the first seed they run
again, in turn with the planner. Without them installed, only the cache is used.
"""

import json
import time
import zlib
from importlib.util import find_spec
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.planner.contenders import BATCH, Contender
from benchmarks.planner.efficiency import CACHE
from benchmarks.planner.options import parser_with_seeds
from benchmarks.planner.questions import FRONT_SIZE, KINDS, Question, families, make_question
from plal import Planner
from plal.recommender.numerics import Floats

CHECKPOINTS = (12, 20, 28, 40)
_AS_GOOD_AS_NONE = 0.01
"""Smaller shortfalls of one extreme count as this, or one exact hit would decide the mean."""


class PlalExtremes:
    def __init__(self, question: Question, seed: int, **spec: Any) -> None:
        self._question, self.planner = question, Planner(question.spec(**spec), seed)

    def ask(self, count: int) -> Floats:
        return self._question.lab.points(self.planner.ask(count))

    def tell(self, results: pd.DataFrame) -> None:
        self.planner.tell(results)

    def best(self) -> Floats:
        is_front = self._question.kind == "front"
        answer = self.planner.front(FRONT_SIZE) if is_front else self.planner.best().recipe
        return self._question.lab.points(answer)


def campaign(contender: Contender, question: Question, seed: int) -> dict[str, Any]:
    """The answer at each checkpoint, and the CPU seconds of a step that fits and plans."""
    rng, answers, seconds = np.random.default_rng([seed, 1]), [], []
    batch = contender.ask(BATCH)
    for made in range(BATCH, max(CHECKPOINTS) + 1, BATCH):
        results = question.lab.measure(batch, rng)
        started = time.process_time()
        contender.tell(results)
        if made < max(CHECKPOINTS):
            batch = contender.ask(BATCH)
            seconds.append(time.process_time() - started)
        if made in CHECKPOINTS:
            answers.append(contender.best().tolist())
    # The peers' second batch needs no model.
    return {"answers": answers, "seconds": float(np.mean(seconds[1:]))}


def peer_campaign(
    peer: str, question: Question, seed: int, may_run: bool, timed: bool = False
) -> dict[str, Any] | None:
    # The lab is part of the key, so that a changed one is never scored from the cache.
    middle = question.merits(question.lab.bounds.mean(axis=0)[None]).round(6)
    key = f"{peer} {question.kind} {middle} {question.lab.noise.round(6)} {question.limit or 0:.5g}"
    path = CACHE / f"{seed}-{zlib.crc32(key.encode()):08x}.json"
    if may_run and find_spec("baybe") and (timed or not path.exists()):
        from benchmarks.planner.extreme_peers import BaybeExtreme, BotorchExtremes

        contender = (BaybeExtreme if peer == "BayBE" else BotorchExtremes)(question, seed)
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(run := campaign(contender, question, seed)))
        return run
    return json.loads(path.read_text()) | {"seconds": np.nan} if path.exists() else None


def score(kind: str, seeds: range, baybe_seeds: int, run_peers: bool) -> pd.DataFrame:
    rows = []
    for seed in seeds:
        with_baybe = kind == "extreme" and seed - seeds.start < baybe_seeds
        for family in families(kind):
            question = make_question(kind, family, seed)
            runs = {
                peer: peer_campaign(peer, question, seed, run_peers, timed=seed == seeds.start)
                for peer in ("BoTorch", "BayBE")[: 1 + with_baybe]
            }
            runs["plal"] = campaign(PlalExtremes(question, seed), question, seed)
            for method, run in runs.items():
                if run is not None:
                    short = [question.shortfall(np.array(answer)) for answer in run["answers"]]
                    rows.append((method, family, seed, *short, run["seconds"]))
    columns = ["method", "family", "seed", *CHECKPOINTS, "CPU s"]
    return pd.DataFrame(rows, columns=columns).set_index(columns[:3])


def averaged(kind: str, scores: pd.DataFrame) -> pd.DataFrame:
    """By family and over all: geometrically for one extreme, and otherwise arithmetically."""

    def mean(runs: pd.DataFrame) -> "pd.Series[float]":
        means = runs.mean()
        if kind == "extreme":
            logs = np.log(runs[list(CHECKPOINTS)].clip(lower=_AS_GOOD_AS_NONE))
            means.update(np.exp(pd.DataFrame(logs).mean()))
        return means

    groups = {str(family): runs for family, runs in scores.groupby("family", sort=False)}
    return pd.DataFrame({name: mean(runs) for name, runs in (groups | {"all": scores}).items()}).T


def report(kind: str, scores: pd.DataFrame) -> None:
    """Each peer is compared with the planner on exactly the labs that the peer ran."""
    ours = pd.DataFrame(scores.loc["plal"])
    print(f"\n{kind}: plal on {len(ours)} labs\n{averaged(kind, ours).round(3).to_string()}")
    for peer in scores.index.unique("method").drop("plal"):
        theirs = pd.DataFrame(scores.loc[peer])
        paired = ours.loc[theirs.index]
        paired["CPU s"] = paired["CPU s"].where(theirs["CPU s"].notna())
        both = {"plal": averaged(kind, paired), peer: averaged(kind, theirs)}
        table = pd.concat(both, axis=1).round(3).to_string()
        print(f"\n{kind}: beside {peer} on {len(theirs)} labs\n{table}", flush=True)
        print(difference(kind, paired, theirs).round(3).to_string())


def difference(kind: str, ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    """Ours less the peer's at its last checkpoint: for one extreme, in their logarithms."""
    ours, last = ours[list(CHECKPOINTS)], theirs[max(CHECKPOINTS)]
    if kind == "extreme":
        ours, last = (np.log(one.clip(lower=_AS_GOOD_AS_NONE)) for one in (ours, last))
    apart = ours.sub(last, axis=0)
    by_family = apart[max(CHECKPOINTS)].groupby("family", sort=False).agg(["mean", "sem"])
    overall = apart.agg(["mean", "sem"]).T.rename("all, after {}".format)
    return pd.concat([by_family, overall]).set_axis(["difference", "standard error"], axis=1)


def main() -> None:
    parser = parser_with_seeds(__doc__, labs=4)
    parser.add_argument("--kinds", nargs="+", choices=list(KINDS), default=list(KINDS))
    parser.add_argument("--baybe-seeds", type=int, default=1, help="BayBE is the slowest")
    parser.add_argument("--cached-only", action="store_true", help="run no peer")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    for kind in options.kinds:
        report(kind, score(kind, seeds, options.baybe_seeds, not options.cached_only))


if __name__ == "__main__":
    main()
