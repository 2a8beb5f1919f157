"""Starting programs for a test, and waiting on them."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

PLAL = [sys.executable, "-m", "plal"]
PREFECT = [sys.executable, "-m", "prefect"]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.1)
    return found


@contextmanager
def started(*command, **options):
    """Ends the process on the way out as a user would, with Ctrl-C, or else by force."""
    options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "text": True} | options
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM if os.name == "nt" else signal.SIGINT)
            try:
                process.wait(30)
            finally:
                process.kill()
