"""Nothing says "off" that the laser has not confirmed, and a beam that was left on goes off."""

import subprocess
import sys
import threading
import time

import pytest
import tomlkit

from plal import Campaign
from plal.drivers.beam.lease import Lease
from plal.drivers.beam.rescue import adopt, laser_setup
from plal.drivers.beam.state import read_state, rig_home, write_state
from plal.drivers.errors import BeamMayBeOnError
from plal.drivers.station import open_station
from plal.operations.rehearsal.emulator import EMULATED_RIG_FILE
from plal.operations.run.firing import SampleInterruptedError
from plal.operations.run.operator import OperatorUI
from plal.spec.devices import LaserSpec
from plal.store.database import Database
from tests.drivers.support import SPEC, life_size_bench, recipe, served_bench, wait_until


@pytest.fixture
def home(folder):
    return rig_home(folder / "dry-run")


@pytest.fixture
def bench(folder):
    with served_bench(speedup=20) as bench:
        tables = bench.rig.model_dump(exclude_defaults=True)
        (folder / EMULATED_RIG_FILE).write_text(tomlkit.dumps(tables))
        yield bench


@pytest.fixture
def orphan(bench, home):
    """A beam whose run and guardian were both killed."""
    adopt(home, bench.rig)
    lease = Lease(laser_setup(bench.rig, home), bench.clock)
    lease.switch_on(1e6)
    lease.close()
    return bench


@pytest.mark.parametrize("fault", ["drop", "corrupt", "deaf", "disconnect"])
def test_the_state_is_never_off_while_the_laser_emits(folder, home, fault):
    seen = set()
    with life_size_bench() as bench:
        receive = bench.receive

        def receive_and_look(device, data):
            receive(device, data)
            if bench.laser.emitting and device == "laser":
                seen.add(read_state(home).state)

        bench.receive = receive_and_look
        with open_station(bench.rig, SPEC, folder, bench.clock) as station:
            assert read_state(home).state == "off"
            bench.inject(f"laser.{fault}@0.5+5")
            assert not station.fire(station.prepare("S1", recipe())).beam_confirmed_off
            assert read_state(home).state == "unknown"
            bench.clock.sleep_until(bench.clock.after(6))
    assert "on" in seen
    assert "off" not in seen
    assert (read_state(home).state, bench.laser.emitting) == ("off", False)


def test_a_state_that_nobody_watches_or_that_is_damaged_is_unknown(home, monkeypatch):
    home.mkdir(parents=True)
    assert read_state(home)[:3:2] == ("unknown", False)
    write_state(home, "on", lit=True)
    assert read_state(home).state == "on"
    monkeypatch.setattr("plal.drivers.beam.state._STALE_S", 0)
    assert read_state(home).alarm
    (home / "beam.json").write_text('{"state": "off"')
    assert read_state(home).alarm


def test_stop_refuses_a_folder_that_is_no_campaign(plal, folder):
    for wrong in (folder.parent, folder / "inbox"):
        assert "NOTHING WAS STOPPED" in plal("stop", wrong, fails=True).err
        assert not (wrong / ".stop").exists()
    assert "by hand" in plal("stop", folder).out


@pytest.mark.parametrize("command", ["stop", "check", "run"])
def test_a_beam_left_on_goes_off_whatever_is_wrong_with_the_files(plal, folder, orphan, command):
    (folder / "campaign.toml").write_text("target = 120 nm")
    (folder / "rig.toml").write_text("port = COM3")
    done = plal(command, folder, fails=command != "stop")
    assert not orphan.laser.emitting
    assert command == "run" or "off" in done.out


def test_with_the_cable_out_plal_says_so_and_keeps_trying(plal, folder, home, orphan):
    orphan.inject("laser.disconnect+1000")
    assert "THE BEAM MAY BE ON" in plal("stop", folder, fails=True).err
    assert "BEAM MAY BE ON" in plal("export", folder).err
    assert orphan.laser.emitting
    orphan.inject("laser.disconnect+0")
    wait_until(lambda: read_state(home).state == "off")
    assert not orphan.laser.emitting


def test_a_dismissed_alarm_is_not_off(plal, folder, home, orphan):
    orphan.inject("laser.disconnect+1000")
    write_state(home, "unknown", "The cable is out.", lit=True)
    assert "unknown" in plal("stop", folder, "--dismiss").out
    assert read_state(home)[:3:2] == ("unknown", False)
    assert plal("export", folder).err == ""


def test_another_laser_cannot_vouch_for_one_that_was_left_on(home, orphan):
    other = orphan.rig.model_copy(update={"laser": LaserSpec(port="bench://other/laser")})
    orphan.inject("laser.disconnect+1000")
    with pytest.raises(BeamMayBeOnError):
        adopt(home, other)
    assert read_state(home).alarm


def make_one(folder, operator, **options):
    with Campaign(folder, **options) as campaign:
        campaign.prepare_run(unattended=True)
        campaign.live()
        campaign.make({"fluence": 1.87, "time": 2, "speed": 3000})
        with campaign.running(operator, campaign.stop_requests(), unattended=True) as run:
            run.make(run._open()[0].id)


def test_a_frozen_terminal_does_not_hold_up_a_stop(folder, bench):
    thaw = threading.Event()

    class Frozen(OperatorUI):
        def beam(self, progress):
            Campaign(folder).request_stop()
            wait_until(lambda: not bench.laser.emitting and not bench.scanner.motion.moves)
            thaw.set()

    with pytest.raises(SampleInterruptedError, match="A stop was requested"):
        make_one(folder, Frozen(), rig=folder / EMULATED_RIG_FILE)
    assert thaw.wait(5)


def test_a_database_that_hangs_stops_the_beam_and_the_scanner(folder, bench, monkeypatch):
    def hang(self, action):
        wait_until(lambda: not bench.scanner.motion.moves)
        return False

    monkeypatch.setattr("plal.operations.run.firing.LOCKED_LIMIT_S", 0.3)
    monkeypatch.setattr(Database, "write_now", hang)
    began = time.monotonic()
    with pytest.raises(SampleInterruptedError, match="database"):
        make_one(folder, OperatorUI(), rig=folder / EMULATED_RIG_FILE)
    assert time.monotonic() - began < 30
    assert bench.switchings == [True, False]


def test_no_sample_begins_after_a_pause(folder):
    class Pausing(OperatorUI):
        def step(self, text, sample=None):
            Campaign(folder).request_stop(after_sample=True)

    make_one(folder, Pausing(), dry_run=True)
    with Campaign(folder, dry_run=True) as campaign:
        assert {sample.state for sample in campaign.snapshot().samples} == {"planned"}


def test_a_stop_reaches_the_run_before_any_library_is_loaded(folder):
    stops = Campaign(folder).stop_requests()
    without = "import sys; sys.modules.update(typer=None, pydantic=None)"
    program = f"{without}; from plal.__main__ import main; main()"
    done = subprocess.run([sys.executable, "-c", program, "stop", folder], capture_output=True)
    assert b"typer" in done.stderr
    assert stops.now()
