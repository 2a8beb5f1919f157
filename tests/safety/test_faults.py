"""Every way a sample can be cut short, timed on a simulated clock and judged by the emulator."""

from contextlib import suppress
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from plal.drivers.beam.lease import Lease
from plal.drivers.beam.rescue import laser_setup
from plal.drivers.errors import BeamMayBeOnError, DeviceError
from plal.drivers.station import open_station
from plal.drivers.wire import Wire
from plal.simulators.bench.faults import FAULTS
from tests.drivers.support import SPEC, life_size_bench, recipe


@pytest.fixture
def bench():
    with life_size_bench() as bench:
        yield bench


@pytest.fixture
def station(bench, tmp_path):
    with open_station(bench.rig, SPEC, tmp_path, bench.clock) as station:
        yield station


def assert_safe(bench):
    assert bench.switchings == [True, False]
    assert not bench.scanner.motion.moves
    assert bench.samples == {}


@pytest.mark.parametrize(
    ("fault", "limit_s", "cause"),
    [
        ("interlock", 0.2, "interlock is open"),
        ("alarm", 0.2, "limit switch"),
        ("stall", 1.5, "stalled"),
        ("laser.drop", 0.6, "did not answer"),
        ("laser.late", 0.6, "did not answer"),
        ("laser.deaf", 0.6, "did not answer"),
        ("laser.corrupt", 0.6, "laser"),
        ("laser.disconnect", 0.6, "Lost the link"),
        ("scanner.drop", 1.2, "scanner"),
        ("scanner.late", 1.2, "does not report"),
        ("scanner.deaf", 1.2, "scanner"),
        ("scanner.corrupt", 1.2, "scanner"),
        ("scanner.disconnect", 0.2, "Lost the link"),
    ],
)
def test_a_fault_switches_off_and_the_next_sample_is_sound(bench, station, fault, limit_s, cause):
    bench.inject(f"{fault}@1.03" + "+0.5" * fault.endswith("disconnect"))
    delivery = station.fire(station.prepare("S1", recipe(60)))
    (struck,), (on, off) = bench.named("fault"), bench.named("emission")
    assert off["at"] - struck["at"] < limit_s
    assert cause in delivery.fault
    assert delivery.beam_confirmed_off
    assert delivery.beam_seconds == pytest.approx(off["at"] - on["at"], abs=1)
    bench.clock.sleep_until(bench.clock.after(3))
    assert station.fire(station.prepare("S2", recipe())).fault is None
    assert bench.samples == {"S2": pytest.approx(recipe(), rel=1e-3)}


@pytest.mark.parametrize("device", ["laser", "scanner"])
def test_replies_that_arrive_in_pieces_are_no_fault(bench, station, device):
    bench.inject(f"{device}.split@1+0.3")
    assert station.fire(station.prepare("S1", recipe())).fault is None


@pytest.mark.parametrize(("seconds", "spoilt"), [(2.05, True), (30.05, False)])
def test_a_lost_reply_to_off_spoils_only_a_sample_too_short_for_the_doubt(
    bench, station, seconds, spoilt
):
    bench.inject(f"laser.drop@{seconds - 0.001}")
    delivery = station.fire(station.prepare("S1", recipe(seconds)))
    assert delivery.beam_confirmed_off
    assert ("in doubt" in str(delivery.fault)) == spoilt


def freeze_once(bench, monkeypatch, command, seconds, when=lambda: True):
    """The computer stands still just before it sends that command, the first time that it may."""
    receive, waiting = bench.receive, [True]

    def late(device, data):
        if data.startswith(command) and when() and waiting and waiting.pop():
            bench.clock.sleep_until(bench.clock.after(seconds))
        receive(device, data)

    monkeypatch.setattr(bench, "receive", late)


@pytest.mark.parametrize("switching_off", [False, True])
@pytest.mark.parametrize(("seconds", "spoilt"), [(2, True), (30, False)])
def test_a_switching_that_is_held_up_spoils_only_a_sample_too_short_for_the_doubt(
    bench, station, monkeypatch, switching_off, seconds, spoilt
):
    prepared = station.prepare("S1", recipe(seconds))
    freeze_once(bench, monkeypatch, b"8400" if switching_off else b"8401", 0.3)
    assert ("in doubt" in str(station.fire(prepared).fault)) == spoilt


@pytest.mark.parametrize(
    ("after_s", "frozen_s", "slowest", "fastest"),
    [(0.5, 0.7, 2000, 2400), (1.0, 0.3, 2600, 2950), (None, 0.7, 2990, 3001)],
)
def test_the_recorded_speed_is_that_of_the_time_when_the_beam_was_on(
    bench, station, monkeypatch, after_s, frozen_s, slowest, fastest
):
    def is_due():
        if after_s is None:
            return bench.switchings == [True, False]
        return (
            bench.laser.emitting and bench.clock.now() > bench.named("emission")[0]["at"] + after_s
        )

    prepared = station.prepare("S1", recipe(2))
    freeze_once(bench, monkeypatch, b"90", frozen_s, is_due)
    delivery = station.fire(prepared)
    assert slowest < bench.samples["S1"]["speed"] < fastest
    assert delivery.settings["speed"] == pytest.approx(bench.samples["S1"]["speed"], rel=0.04)


def test_a_scanner_that_fails_just_before_the_end_spoils_the_sample(bench, station):
    bench.inject("scanner.late@2.6")
    assert "does not report" in station.fire(station.prepare("S1", recipe(3))).fault


def test_emission_goes_off_before_the_scanner_stops(bench, station):
    station.fire(station.prepare("S1", recipe()), should_stop=lambda: bench.laser.emitting)
    assert_safe(bench)
    assert bench.named("emission")[1]["scanning"]


def test_a_stop_that_came_first_keeps_the_beam_off(bench, station):
    delivery = station.fire(station.prepare("S1", recipe()), should_stop=lambda: True)
    assert (delivery.beam_seconds, bench.switchings) == (0, [])
    assert "stop" in delivery.fault


def test_an_interlock_opened_after_the_confirmation_keeps_the_beam_off(bench, station):
    prepared = station.prepare("S1", recipe())
    bench.inject("interlock")
    assert "interlock" in station.fire(prepared).fault
    assert bench.switchings == []


@pytest.mark.parametrize("error", [KeyboardInterrupt, SystemExit, OSError])
def test_an_exception_in_a_callback_leaves_a_partial_delivery(bench, station, error):
    def fail(progress):
        if progress.beam_seconds > 1:
            raise error

    prepared = station.prepare("S1", recipe())
    with suppress(OSError) if error is OSError else pytest.raises(error):
        station.fire(prepared, on_progress=fail)
    assert_safe(bench)
    assert error.__name__ in station.last_delivery.fault
    assert 1 < station.last_delivery.beam_seconds < 2


def test_a_lapsed_lease_is_never_revived(bench):
    lease = Lease(laser_setup(bench.rig), bench.clock)
    lease.switch_on(60)
    bench.clock.sleep_until(bench.clock.after(2.1))
    assert "lapsed" in lease.renew().fault
    assert not lease.renew().may_be_on
    assert bench.switchings == [True, False]


def test_a_beam_that_cannot_be_switched_off_is_reported_as_loudly_as_possible(bench, tmp_path):
    def fire():
        with open_station(bench.rig, SPEC, tmp_path, bench.clock) as station:
            bench.inject("laser.deaf@1+1000")
            assert not station.fire(station.prepare("S1", recipe())).beam_confirmed_off
            assert not bench.scanner.motion.moves
            with pytest.raises(BeamMayBeOnError):
                station.prepare("S2", recipe())

    with pytest.raises(BeamMayBeOnError, match="THE BEAM MAY BE ON"):
        fire()


def test_whoever_takes_the_rig_makes_it_safe_first_and_last(bench, tmp_path):
    bench.receive("laser", b"8401000085\r84")
    bench.receive("scanner", b"M3S1000G1X1000F60\nG1X")
    with open_station(bench.rig, SPEC, tmp_path, bench.clock):
        assert_safe(bench)
        assert not bench.scanner.gate_open
        bench.laser.emitting = True
    assert not bench.laser.emitting


def test_the_heartbeat_follows_renewals_and_nothing_else(bench, monkeypatch):
    beats = []
    monkeypatch.setattr(Wire, "set_control_line", lambda _, line, high: beats.append((line, high)))
    setup = laser_setup(bench.rig)._replace(heartbeat_port="loop://", heartbeat_line="rts")
    lease = Lease(setup, bench.clock)
    bench.inject("interlock+0.25")  # As a relay holds it open until it has felt a few beats.
    lease.arm()
    lease.switch_on(60)
    lease.renew()
    assert beats == [("rts", high) for high in (True, False) * 3]
    lease.watch()
    lease.switch_off()
    lease.renew()
    assert len(beats) == 6


@patch("plal.drivers.scanner.grbl._PROOF_S", 0.02)
@settings(max_examples=60)
@given(st.lists(st.tuples(st.sampled_from(FAULTS), st.integers(0, 400)), min_size=1, max_size=3))
def test_faults_at_any_byte_give_a_true_sample_or_none(tmp_path_factory, faults):
    folder = tmp_path_factory.getbasetemp() / "any-byte"
    with life_size_bench() as bench:
        receive, writes, deliveries = bench.receive, iter(range(10**9)), {}

        def receive_with_faults(device, data):
            write = next(writes)
            for name, moment in faults:
                if moment == write:
                    bench.inject(name)
            receive(device, data)

        bench.receive = receive_with_faults
        for sample in ("S1", "S2", "S3", "S4", "S5", "S6"):
            with (
                suppress(DeviceError, BeamMayBeOnError),
                open_station(bench.rig, SPEC, folder, bench.clock) as station,
            ):
                deliveries[sample] = station.fire(station.prepare(sample, recipe(0.5)))
                assert not (bench.laser.emitting and deliveries[sample].beam_confirmed_off)
            bench.clock.sleep_until(bench.clock.after(3))
    fired = [event["sample"] for event in bench.named("emission") if event["on"]]
    assert len(fired) == len(set(fired))
    sound = {sample: each for sample, each in deliveries.items() if not each.fault}
    assert len(sound) >= 3
    assert set(sound) == set(bench.samples)
    for sample, delivery in sound.items():
        assert delivery.settings["fluence"] == bench.samples[sample]["fluence"]
        assert delivery.beam_seconds == pytest.approx(bench.samples[sample]["time"] * 60, abs=0.05)
