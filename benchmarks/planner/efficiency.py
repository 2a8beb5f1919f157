"""The miss after so many samples, for the planner and its peers, on the same labs.

Peers take minutes, so their scores are cached. Without them installed, only the cache is used.
"""

import json
import zlib
from importlib.util import find_spec
from pathlib import Path

import pandas as pd

from benchmarks.planner.contenders import CHECKPOINTS, Plal, factorial_miss, misses
from benchmarks.planner.families import FAMILIES, make_lab
from benchmarks.planner.labs import Lab
from benchmarks.planner.options import parser_with_seeds

CACHE = Path(__file__).parents[1] / ".cache" / "planner"
PEERS = ("BoTorch", "BoTorch, logged inputs", "BayBE")
_PEER_CHECKPOINTS = (12, 20, 28, 40)


def peer_misses(peer: str, lab: Lab, seed: int, may_run: bool) -> dict[int, float]:
    # The target is part of the key, so that a changed lab is never scored from the cache.
    key = zlib.crc32(f"{peer} {lab.goal.round(6)} {lab.noise.round(6)}".encode())
    path = CACHE / f"{seed}-{key:08x}.json"
    if not path.exists():
        if not may_run or find_spec("baybe") is None:
            return {}
        from benchmarks.planner.peers import Baybe, Botorch

        contender = (Baybe if peer == "BayBE" else Botorch)(lab, seed, log_inputs="logged" in peer)
        CACHE.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(misses(contender, lab, seed, _PEER_CHECKPOINTS)))
    return dict(zip(_PEER_CHECKPOINTS, json.loads(path.read_text()), strict=True))


def score(seeds: range, baybe_seeds: int, run_peers: bool) -> pd.DataFrame:
    rows = []
    for seed in seeds:
        for family in FAMILIES:
            lab = make_lab(family, seed)
            ours = misses(Plal(lab, seed), lab, seed, CHECKPOINTS)
            scores = {
                "plal": dict(zip(CHECKPOINTS, ours, strict=True)),
                "factorial and look-up": {81: factorial_miss(lab, seed)},
            }
            for peer in PEERS:
                if peer != "BayBE" or seed - seeds.start < baybe_seeds:
                    scores[peer] = peer_misses(peer, lab, seed, run_peers)
            rows += [
                (family, seed, method, samples, miss)
                for method, by_samples in scores.items()
                for samples, miss in by_samples.items()
            ]
    return pd.DataFrame(rows, columns=["family", "seed", "method", "samples", "miss"])


def report(scores: pd.DataFrame) -> None:
    """Each peer is compared with the planner on exactly the labs that the peer ran."""
    print(scores.pivot_table("miss", "method", "samples").round(2).to_string(na_rep=""))
    ours = scores[scores["method"] == "plal"].pivot_table("miss", ["family", "seed"], "samples")
    for peer, theirs in scores[scores["samples"] == 40].groupby("method"):
        if peer == "plal":
            continue
        paired = ours.join(theirs.set_index(["family", "seed"])["miss"].rename("peer"), how="inner")
        table = paired.groupby("family", sort=False).mean()
        table.loc["mean"] = table.mean()
        table.loc["standard error"] = paired.sub(paired["peer"], axis=0).sem()
        print(f"\nplal by samples, and {peer} after 40, on {len(paired)} labs")
        print(table.round(2).to_string())


def main() -> None:
    parser = parser_with_seeds(__doc__, labs=20)
    parser.add_argument("--baybe-seeds", type=int, default=4, help="BayBE is the slowest")
    parser.add_argument("--cached-only", action="store_true", help="run no peer")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    report(score(seeds, options.baybe_seeds, not options.cached_only))


if __name__ == "__main__":
    main()
