"""What every laser and scanner driver must do, as pytest suites that a lab can subclass.

A subclass supplies two fixtures: the driver (`laser` or `scanner`), and `device`, the test's
own view of the emulator behind it. Never point these at a laser that can really emit.
"""

from typing import Protocol

import pytest

from plal.drivers.beam.switch import POLL_S, SAME_SETTING
from plal.drivers.errors import DeviceError
from plal.drivers.laser.base import Laser, LaserStatus
from plal.drivers.scanner.base import Motion, Scanner


class Device(Protocol):
    def is_active(self) -> bool:
        """Whether the laser is emitting, or the scanner moving."""

    def trip(self) -> None:
        """Open the laser's interlock, or raise an alarm in the scanner."""

    def fall_silent(self) -> None:
        """Go on obeying commands, but never answer again."""


class LaserContract:
    settings = {"level": 50.0, "rate": 10_000.0}
    """Values that the laser accepts, for the settings that it declares."""

    def warm_up(self, laser: Laser) -> None:
        laser.warm_up()
        laser.clock.sleep_until(laser.clock.now() + laser.warm_up_s)

    def switch_on(self, laser: Laser) -> None:
        self.warm_up(laser)
        laser.set_emission(True)

    def test_status_reports_a_ready_laser_and_changes_nothing(
        self, laser: Laser, device: Device
    ) -> None:
        assert laser.status() == LaserStatus(emitting=False, faults=())
        assert not device.is_active()

    def test_configure_reads_each_setting_back_without_emitting(
        self, laser: Laser, device: Device
    ) -> None:
        assert laser.configure(self.settings) == pytest.approx(self.settings, rel=SAME_SETTING)
        assert not device.is_active()

    def test_emission_follows_commands_however_often_they_come(
        self, laser: Laser, device: Device
    ) -> None:
        for on in (False, False, True, True, False):
            if on and not device.is_active():
                self.warm_up(laser)
            laser.set_emission(on)
            assert laser.status() == LaserStatus(emitting=on, faults=())
            assert laser.is_emitting() == device.is_active() == on

    def test_warming_up_fires_nothing_but_counts_as_emitting_until_it_is_switched_off(
        self, laser: Laser, device: Device
    ) -> None:
        self.switch_on(laser)
        laser.set_emission(False)
        self.warm_up(laser)
        warms = laser.warm_up_s > 0
        assert laser.status() == LaserStatus(emitting=warms, faults=(), warming=warms)
        assert not device.is_active()
        laser.set_emission(False)
        assert not laser.is_emitting()

    def test_keeping_warm_gives_no_light(self, laser: Laser, device: Device) -> None:
        self.switch_on(laser)
        laser.set_emission(False)
        laser.keep_warm()
        assert laser.status() == LaserStatus(emitting=False, faults=())
        assert not device.is_active()

    def test_a_new_connection_finds_the_beam_and_switches_it_off(
        self, laser: Laser, device: Device
    ) -> None:
        self.switch_on(laser)
        laser.wire.close()
        successor = type(laser)(laser.wire, laser.clock)
        assert successor.status().emitting == device.is_active()
        successor.set_emission(False)
        assert not device.is_active()

    @pytest.mark.parametrize("polls_before", range(3))
    def test_an_open_interlock_is_reported_within_a_second_and_does_not_block_switching_off(
        self, laser: Laser, device: Device, polls_before: int
    ) -> None:
        self.switch_on(laser)
        for _ in range(polls_before):
            laser.status()
        device.trip()
        deadline = laser.clock.after(1)
        while not any("interlock" in fault for fault in laser.status().faults):
            laser.clock.sleep_until(laser.clock.after(POLL_S))
            assert laser.clock.now() < deadline
        laser.set_emission(False)
        assert not device.is_active()

    def test_silence_is_an_error_within_a_second(self, laser: Laser, device: Device) -> None:
        device.fall_silent()
        deadline = laser.clock.after(1)
        with pytest.raises(DeviceError):
            laser.status()
        assert laser.clock.now() <= deadline

    def test_configure_trusts_only_what_it_reads_back(self, laser: Laser, device: Device) -> None:
        device.fall_silent()
        with pytest.raises(DeviceError):
            laser.configure(self.settings)

    def test_off_is_sent_even_when_nothing_answers(self, laser: Laser, device: Device) -> None:
        self.switch_on(laser)
        device.fall_silent()
        with pytest.raises(DeviceError):  # noqa: PT012
            laser.set_emission(False)
            laser.is_emitting()
        assert not device.is_active()


class ScannerContract:
    speed_mm_s = 1000.0

    def scan_for(self, scanner: Scanner, seconds: float) -> list[Motion]:
        polls = round(seconds * 10)
        return [scanner.scan(scanner.clock.after(0.1)) for _ in range(polls)]

    def begin(self, scanner: Scanner) -> list[Motion]:
        if not scanner.knows_centre:
            scanner.take_as_centre()
        scanner.prepare(self.speed_mm_s)
        scanner.start()
        return self.scan_for(scanner, 1)

    def test_inspect_finds_nothing_wrong_and_moves_nothing(
        self, scanner: Scanner, device: Device
    ) -> None:
        assert scanner.inspect() == []
        assert not device.is_active()

    def test_an_impossible_speed_is_refused(self, scanner: Scanner, device: Device) -> None:
        scanner.inspect()
        assert scanner.speed_refusal(self.speed_mm_s) is None
        assert scanner.speed_refusal(1e9)
        with pytest.raises(DeviceError):
            scanner.prepare(1e9)

    def test_prepare_leaves_it_at_rest(self, scanner: Scanner, device: Device) -> None:
        scanner.take_as_centre()
        scanner.prove_speed(self.speed_mm_s)
        assert not device.is_active()
        scanner.prepare(self.speed_mm_s)
        assert not device.is_active()

    def test_it_scans_at_the_speed_asked(self, scanner: Scanner, device: Device) -> None:
        first = self.begin(scanner)[-1]
        last = self.scan_for(scanner, 3)[-1]
        assert device.is_active()
        assert last.moving
        assert last.position != first.position
        seconds = last.travelled_by - first.travelled_by
        speed = (last.travelled_mm - first.travelled_mm) / seconds
        assert speed == pytest.approx(self.speed_mm_s, rel=0.1)

    @pytest.mark.parametrize("stop", ["halt", "finish"])
    def test_it_stops_and_can_start_again(
        self, scanner: Scanner, device: Device, stop: str
    ) -> None:
        for _ in range(2):
            assert self.begin(scanner)[-1].moving
            getattr(scanner, stop)()
            assert not device.is_active()

    def test_a_new_connection_can_halt_it(self, scanner: Scanner, device: Device) -> None:
        self.begin(scanner)
        scanner.wire.close()
        type(scanner)(scanner.wire, scanner.clock, scanner.spec, scanner.path).halt()
        assert not device.is_active()

    def test_an_alarm_is_an_error_within_half_a_second(
        self, scanner: Scanner, device: Device
    ) -> None:
        self.begin(scanner)
        device.trip()
        with pytest.raises(DeviceError):
            self.scan_for(scanner, 0.5)
        assert self.begin(scanner)[-1].moving

    def test_silence_is_an_error_and_halt_is_still_sent(
        self, scanner: Scanner, device: Device
    ) -> None:
        self.begin(scanner)
        device.fall_silent()
        with pytest.raises(DeviceError):
            self.scan_for(scanner, 2)
        with pytest.raises(DeviceError):
            scanner.halt()
        assert not device.is_active()
