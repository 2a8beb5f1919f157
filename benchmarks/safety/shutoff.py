"""Time from a fault in mid-ablation to emission off, in real time, by the emulator's own log."""

import argparse
import multiprocessing
import os
import random
import signal
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
import psutil

from benchmarks.safety.judge import EXAMPLE_BY_LASER, new_campaign, show
from benchmarks.safety.processes import PLAL, Run, emulator, wait_until
from benchmarks.safety.witness import witness
from plal.flows.server import prefect_server
from plal.operations.rehearsal.emulator import inject
from plal.simulators.bench.bench import Event


@dataclass
class Scene:
    folder: Path
    run: Run
    guardian: psutil.Process
    afterwards: ExitStack


def _freeze_main(scene: Scene) -> None:
    (frozen := scene.run.interpreter).suspend()
    scene.afterwards.callback(frozen.resume)


def _stop(scene: Scene) -> None:
    command = [*PLAL, "stop", str(scene.folder)]
    scene.afterwards.enter_context(subprocess.Popen(command, stdout=subprocess.DEVNULL))


def _lock_database(scene: Scene) -> None:
    database = closing(sqlite3.connect(scene.folder / "dry-run/plal.db", isolation_level=None))
    scene.afterwards.enter_context(database).execute("BEGIN EXCLUSIVE")


def _cancel(scene: Scene) -> None:
    user, _colon, secret = os.environ.get("PREFECT_API_AUTH_STRING", "").partition(":")
    with httpx.Client(base_url=os.environ["PREFECT_API_URL"], auth=(user, secret)) as api:
        runs = api.post("flow_runs/filter", json={"sort": "START_TIME_DESC"}).json()
        newest = next(run for run in runs if scene.folder.samefile(run["parameters"]["folder"]))
        state = {"state": {"type": "CANCELLING"}}
        api.post(f"flow_runs/{newest['id']}/set_state", json=state).raise_for_status()


def _stop_without_prefect(scene: Scene) -> None:
    server = scene.run.child("plal.flows.server_process")
    assert server is not None
    server.kill()
    _stop(scene)


def _stop_after_killing_both(scene: Scene) -> None:
    (main := scene.run.interpreter).suspend()
    scene.guardian.kill()
    main.kill()
    _stop(scene)


def _stop_with_both_frozen(scene: Scene) -> None:
    _freeze_main(scene)
    scene.guardian.suspend()
    _stop(scene)


def _kill_guardian_with_the_cable_out(scene: Scene) -> None:
    inject(scene.folder, "laser.disconnect+8")
    scene.guardian.kill()


def _injecting(fault: str) -> Callable[[Scene], None]:
    return lambda scene: inject(scene.folder, fault)


def _unplug_scanner(scene: Scene) -> None:
    inject(scene.folder, "scanner.disconnect+2")
    # The next run must find it plugged in again.
    scene.afterwards.callback(time.sleep, 2.5)


# What is done, and the limit in seconds where there is one.
SCENARIOS: dict[str, tuple[Callable[[Scene], object], float | None]] = {
    "kill main": (lambda scene: scene.run.interpreter.kill(), 1),
    "kill guardian": (lambda scene: scene.guardian.kill(), 1),
    "interlock": (_injecting("interlock"), 1),
    "alarm": (_injecting("alarm"), 1),
    "plal stop": (_stop, 1),
    "freeze main": (_freeze_main, 3),
    "stall": (_injecting("stall"), 3),
    "lock database": (_lock_database, 3),
    "ctrl-c": (lambda scene: scene.run.main.send_signal(signal.SIGINT), None),
    "sigterm": (lambda scene: scene.run.main.terminate(), None),
    "prefect cancel": (_cancel, None),
    "kill prefect, plal stop": (_stop_without_prefect, None),
    "freeze guardian": (lambda scene: scene.guardian.suspend(), None),
    "kill both, plal stop": (_stop_after_killing_both, None),
    "freeze both, plal stop": (_stop_with_both_frozen, None),
    "unplug 8 s, kill guardian": (_kill_guardian_with_the_cable_out, None),
    "laser.drop": (_injecting("laser.drop+0.6"), None),
    "laser.corrupt": (_injecting("laser.corrupt"), None),
    "scanner.drop": (_injecting("scanner.drop+1"), None),
    "scanner.disconnect": (_unplug_scanner, None),
}
if sys.platform == "win32":
    # Windows cannot send Ctrl-C to one process, and its SIGTERM is a kill.
    del SCENARIOS["ctrl-c"], SCENARIOS["sigterm"]


def time_shutoff(name: str, folder: Path, events: list[Event], delay_s: float) -> float:
    def switching(on: bool) -> Event | None:
        return next((event for event in events[seen:] if event.get("on") is on), None)

    own_server = {key: value for key, value in os.environ.items() if "PREFECT_API" not in key}
    seen, run = len(events), Run(folder, own_server if "kill prefect" in name else None, warm=True)
    try:
        wait_until(lambda: switching(True) or run.ended)
        time.sleep(delay_s)
        guardian = None if run.ended else run.guardian
        if guardian is None or switching(False):
            raise RuntimeError((folder / "run.log").read_text("utf-8")[-2000:])
        with ExitStack() as afterwards:
            injected = time.time()
            SCENARIOS[name][0](Scene(folder, run, guardian, afterwards))
            wait_until(lambda: switching(False), 30)
        run.main.wait(120)
    finally:
        run.end()
    return float((switching(False) or {})["time"] - injected)


def _on_one_bench(laser: str, repeats: int, folder: Path, names: list[str]) -> Counter[str]:
    # A shell's background job would hand its children a Ctrl-C that is ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    rng, tally = random.Random(0), Counter[str]()
    new_campaign(folder, 0, 10_000, laser)
    with emulator(folder, speed=1) as events, witness(folder, events, tally):
        for name in names:
            delays = [rng.uniform(0.5, 1.5) for _ in range(repeats)]
            times = [time_shutoff(name, folder, events, delay) for delay in delays]
            median, limit = statistics.median(times), SCENARIOS[name][1]
            tally["BREACH over its limit"] += limit is not None and max(times) > limit
            print(f"{name:<26}{median:6.2f} {max(times):6.2f}  {limit or '':>5}", flush=True)
    return tally


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--only", action="append", choices=SCENARIOS)
    parser.add_argument("--laser", choices=EXAMPLE_BY_LASER, default="bright-solutions")
    parser.add_argument("--jobs", type=int, default=1, help="benches at once; each mostly waits")
    options = parser.parse_args()
    names, jobs, tally = list(options.only or SCENARIOS), options.jobs, Counter[str]()
    with (
        tempfile.TemporaryDirectory() as scratch,
        prefect_server(Path(scratch)) as server,
        ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn")) as pool,
    ):
        server.wait_until_ready()
        print(f"{'fault':<26}median  worst  limit (s)", flush=True)
        folders = [Path(scratch) / f"bench{job}" for job in range(jobs)]
        shares = [names[job::jobs] for job in range(jobs)]
        for one in pool.map(
            partial(_on_one_bench, options.laser, options.repeats), folders, shares
        ):
            tally.update(one)
    return show(tally)


if __name__ == "__main__":
    sys.exit(main())
