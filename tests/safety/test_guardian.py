"""Real processes, killed and frozen with the beam on. How fast is measured in benchmarks/safety."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from plal.domain.delivery import Delivery
from plal.drivers.beam.guardian_client import GUARDIAN
from plal.drivers.station import open_station
from plal.simulators.bench.server import send_fault
from tests.drivers.support import SPEC, recipe, served_bench, wait_until
from tests.processes import gone, running

FIRE = """
import sys
from pathlib import Path
from plal.spec.rig import RigSpec
from plal.spec.campaign import CampaignSpec
from plal.drivers.station import open_station
import signal; signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP"): signal.signal(signal.SIGHUP, signal.SIG_DFL)
if sys.platform == "win32":
    import ctypes, threading, time
    def deliver(event=Path("console event")):
        while not (event.exists() and event.read_text()): time.sleep(0.05)
        # A new process group ignores Ctrl-C, which Wine takes to mean every event.
        ctypes.windll.kernel32.SetConsoleCtrlHandler(None, False)
        ctypes.windll.kernel32.CtrlRoutine(int(event.read_text()))
    threading.Thread(target=deliver, daemon=True).start()
rig, spec = RigSpec.model_validate_json(sys.argv[1]), CampaignSpec.model_validate_json(sys.argv[2])
with open_station(rig, spec, Path.cwd()) as station:
    try:
        station.fire(station.prepare("S1", {"fluence": 1.87, "time": 25, "speed": 3000}))
    finally:
        print(station.last_delivery.model_dump_json())
"""
OWN_GROUP = (
    {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    if sys.platform == "win32"
    else {"start_new_session": True}
)


@pytest.fixture
def bench():
    with served_bench() as bench:
        yield bench


@pytest.fixture
def firing(bench, tmp_path):
    """A process in mid-ablation, and its guardian."""
    command = [sys.executable, "-c", FIRE, bench.rig.model_dump_json(), SPEC.model_dump_json()]
    with psutil.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, **OWN_GROUP) as main:
        family = [main]
        try:
            wait_until(lambda: bench.laser.emitting)
            family += main.children(recursive=True)
            yield main, the_guardian(family)
        finally:
            for process in family:
                with suppress(psutil.NoSuchProcess):
                    process.kill()


def the_guardian(processes):
    return running(GUARDIAN, processes)


def interpreter(guardian):
    """The process that runs plal: on Windows, the one that was started may be only a launcher."""
    return next(one for one in guardian.parents() if GUARDIAN not in one.cmdline())


def outcome(main):
    return Delivery.model_validate_json(main.communicate(timeout=30)[0])


def test_the_guardian_switches_off_and_leaves_when_plal_is_killed(bench, firing, tmp_path):
    main, guardian = firing
    if sys.platform == "win32":
        interpreter(guardian).kill()
    else:
        os.killpg(main.pid, signal.SIGKILL)
    wait_until(lambda: gone(guardian))
    assert bench.switchings == [True, False]
    with open_station(bench.rig, SPEC, tmp_path) as station:
        delivery = station.fire(station.prepare("S2", recipe(2)))
    assert delivery.fault is None
    assert list(bench.samples) == ["S2"]


def test_an_orphaned_guardian_keeps_trying_over_a_dead_link(bench, firing):
    _, guardian = firing
    send_fault(bench.rig.laser.port, "laser.disconnect+2.5")
    interpreter(guardian).kill()
    wait_until(lambda: gone(guardian))
    assert bench.switchings == [True, False]


def test_a_frozen_plal_loses_the_beam_for_good(bench, firing):
    main, guardian = firing
    (frozen := interpreter(guardian)).suspend()
    wait_until(lambda: not bench.laser.emitting)
    frozen.resume()
    assert outcome(main).fault
    assert bench.switchings == [True, False]


@pytest.mark.parametrize("harm", ["kill", "terminate", "suspend"])
def test_plal_takes_the_port_from_a_failed_guardian(bench, firing, harm):
    main, guardian = firing
    getattr(guardian, harm)()
    delivery = outcome(main)
    assert "guardian" in delivery.fault
    assert delivery.beam_confirmed_off
    assert bench.switchings == [True, False]
    assert gone(guardian)


@pytest.mark.parametrize(
    "name", ["CTRL_BREAK_EVENT"] if sys.platform == "win32" else ["SIGINT", "SIGHUP"]
)
def test_the_terminals_signals_reach_plal_but_not_the_guardian(bench, firing, name):
    main, _ = firing
    try:
        (os.kill if sys.platform == "win32" else os.killpg)(main.pid, getattr(signal, name))
    except OSError:
        if sys.platform != "win32":
            raise
        pytest.skip("needs a console, which Wine gives to no process that has pipes")
    ends_safely(bench, main)


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows has these")
@pytest.mark.parametrize("event", ["1", "2"], ids=["ctrl-break", "window closed"])
def test_a_console_event_halts_the_scanner_too(bench, firing, tmp_path, event):
    """It is delivered as Windows does it: by a call to CtrlRoutine, on a thread of its own."""
    (tmp_path / "console event").write_text(event)
    ends_safely(bench, firing[0])


def ends_safely(bench, main):
    delivery = outcome(main)
    assert "KeyboardInterrupt" in delivery.fault
    assert delivery.beam_confirmed_off
    assert bench.switchings == [True, False]
    assert not bench.scanner.motion.moves


def test_between_samples_the_guardian_is_replaced_and_allows_no_beam(bench, tmp_path):
    before = psutil.Process().children(recursive=True)
    with open_station(bench.rig, SPEC, tmp_path) as station:
        bench.laser.emitting = True
        wait_until(lambda: not bench.laser.emitting)
        guardian = the_guardian(set(psutil.Process().children(True)) - set(before))
        guardian.kill()
        wait_until(lambda: not guardian.is_running())
        assert station.fire(station.prepare("S1", recipe(2))).fault is None
