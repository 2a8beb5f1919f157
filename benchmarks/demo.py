"""The demo beside a trivial Prefect flow, both from a cold start: python -m benchmarks.demo"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from statistics import median

import psutil

ROUNDS = 3
TRIVIAL = "from prefect import flow\nflow(lambda: None, name='trivial')()"


def measure(command: list[str]) -> tuple[float, float]:
    """Wall seconds, and the peak resident megabytes of the process and its children together."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {
            "PREFECT_HOME": scratch,
            "DO_NOT_TRACK": "1",
            "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
            "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
            "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
        }
        environment.pop("PREFECT_API_URL", None)
        start, peak = time.perf_counter(), 0
        process = psutil.Popen(
            command,
            cwd=scratch,
            env=environment,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            time.sleep(0.1)
        if process.returncode:
            raise SystemExit(f"{command} failed")
        return time.perf_counter() - start, peak / 1e6


def main() -> None:
    commands = {
        "trivial flow": [sys.executable, "-c", TRIVIAL],
        "plal demo": [sys.executable, "-m", "plal", "demo"],
    }
    rounds = [{name: measure(command) for name, command in commands.items()} for _ in range(ROUNDS)]
    seconds = {name: median(one[name][0] for one in rounds) for name in commands}
    for name in commands:
        print(f"{name}: {seconds[name]:.1f} s, {max(one[name][1] for one in rounds):.0f} MB")
    print(f"ratio: {seconds['plal demo'] / seconds['trivial flow']:.2f}")


if __name__ == "__main__":
    main()
