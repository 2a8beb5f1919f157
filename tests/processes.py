"""Starting programs for a test, and waiting on them."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager

import psutil

PLAL = [sys.executable, "-m", "plal"]
PREFECT = [sys.executable, "-m", "prefect"]


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited too long"
        time.sleep(0.1)
    return found


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def running(module, processes):
    """The youngest that runs it: on Windows, a launcher with the same arguments is its parent."""
    running_it = [one for one in processes if not gone(one) and module in one.cmdline()]
    return next(one for one in running_it if not set(one.children()) & set(running_it))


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
