"""The lease on emission, kept by whichever process has the laser's port."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from plal.core.errors import notice_of
from plal.drivers.beam.state import StateKeeper, read_state
from plal.drivers.beam.switch import LEASE_S, POLL_S, SAME_SETTING, Beam, BeamSwitch
from plal.drivers.clock import Clock, SimulatedClock
from plal.drivers.errors import DeviceError
from plal.drivers.laser.base import LaserStatus
from plal.drivers.registry import make_laser
from plal.drivers.wire import LineSettings, Wire

_OFF_PATIENCE_S = 1.0
_RETRY_PAUSE_S = 0.02
_EMISSION_DELAY_S = 1.0
_RELAY_DELAY_S = 2.0


class LaserSetup(NamedTuple):
    """Plain values, so that they can be handed to another process."""

    driver: str
    port: str
    baud: int | None = None
    heartbeat_port: str | None = None
    heartbeat_line: str = "dtr"
    home: str | None = None
    """Where the beam's state is stored."""


def heartbeat_wire(port: str, clock: Clock) -> Wire:
    return Wire("heartbeat", port, LineSettings(baud=9600, control_lines_high=False), clock)


class Lease(BeamSwitch):
    def __init__(self, setup: LaserSetup, clock: Clock) -> None:
        self._setup = setup
        self._clock = clock
        self._laser = make_laser(setup.driver, setup.port, setup.baud, clock)
        port = setup.heartbeat_port
        self._heartbeat = heartbeat_wire(port, clock) if port else None
        self._heartbeat_high = False
        self._lease_ends: float | None = None
        self._seconds = self._started = self._ends = self._poll_takes_s = 0.0
        self._slowest_switch_s = 0.0
        self._warming = False
        """While it is, `_ends` is when the pulses are to begin."""
        self._cools_at = math.inf
        self._seen_emitting = False
        self.beam = Beam(may_be_on=False)
        home = Path(setup.home) if setup.home else None
        self._keeper = StateKeeper(
            home, clock, can_outlive_us=not isinstance(clock, SimulatedClock)
        )
        self._announced = False
        self.lit = home is not None and read_state(home).lit
        """Whether the laser was switched on, or seen on, since it last confirmed being off."""

    @property
    def is_kept_warm(self) -> bool:
        return self._cools_at < math.inf

    def announce(self) -> None:
        if not self._announced:
            self._keeper.announce()
            self.lit = self._announced = True

    def configure(self, settings: Mapping[str, float]) -> dict[str, float]:
        return self._laser.configure(settings)

    def arm(self) -> None:
        # A dead-man relay holds the interlock open until it has felt the heartbeat.
        deadline = self._clock.after(_RELAY_DELAY_S if self._heartbeat else 0)
        while True:
            self._beat()
            status = self._laser.status()
            if status.emitting or not status.faults or self._clock.now() >= deadline:
                break
            self._clock.sleep_until(self._clock.after(POLL_S))
        if status.emitting:
            self.lit = True
            self.switch_off()
            raise DeviceError("The laser was emitting before plal asked. Find what switched it on.")
        if status.faults:
            raise DeviceError(f"The laser is not ready: {_listed(status)}.")
        self._beat()  # A slow laser's status has taken most of a second.
        self.beam = Beam(may_be_on=False)

    def switch_on(self, seconds: float) -> None:
        self.announce()
        self.beam = Beam(may_be_on=True)
        self._seconds, self._cools_at = seconds, math.inf
        self._seen_emitting, self._warming = False, True
        self._lease_ends = self._clock.after(LEASE_S)
        self._proceed(self._warm_up if self._laser.warm_up_s else self._fire)

    def renew(self) -> Beam:
        self.extend_lease()
        self.watch()
        return self.beam

    def extend_lease(self) -> None:
        if self._lease_ends is None or self._clock.now() > self._lease_ends:
            return
        self._lease_ends = self._clock.after(LEASE_S)
        try:
            self._beat()
        except DeviceError as error:
            self.switch_off(error.cause)

    @property
    def next_watch(self) -> float:
        if self._lease_ends is None:
            return self._clock.after(POLL_S if self.lit else 10 * POLL_S)
        return min(self._clock.after(POLL_S), self._ends, self._lease_ends + 1e-6)

    def watch(self) -> None:
        """Poll the laser, and switch it off if anything is amiss or its time is up."""
        if self._lease_ends is None:
            self._keep_off()
        elif self._clock.now() > self._lease_ends:
            self.switch_off(
                f"plal did not respond for {LEASE_S:g} s, so its lease on the beam lapsed."
            )
        elif self._seen_emitting and self._clock.now() >= self._ends:
            if not self.switch_off().fault:
                self._keep_warm()
        elif fault := self._poll():
            self.switch_off(fault)
        elif self._warming and self._clock.now() >= self._ends:
            self._proceed(self._fire)
        else:
            seconds = 0.0 if self._warming else self._clock.now() - self._started
            self.beam = Beam(may_be_on=True, seconds=seconds, since=self._started)
            self._keeper.note("on", lit=True)

    def try_once_more(self) -> bool:
        """Whether the laser is now off. A failure is not stored: another may have the port."""
        if self._try_off()[1] is None:
            self.lit = False
            self._keeper.note("off")
        return not self.lit

    def switch_off(self, fault: str | None = None) -> Beam:
        fired = self._lease_ends is not None and not self._warming
        self._lease_ends, self._cools_at, self._announced = None, math.inf, False
        deadline, attempts = self._clock.after(_OFF_PATIENCE_S), []
        while True:
            sent, doubt = self._try_off()
            attempts.append(sent)
            if doubt and (self.lit or self._clock.now() >= deadline):
                self._note_doubt(doubt)
            if doubt is None or self._clock.now() >= deadline:
                break
            self._clock.sleep_until(self._clock.after(_RETRY_PAUSE_S))
        if doubt is None:
            self.lit = False
            self._keeper.note("off")
            self._keeper.settle()
        if fired and self._is_time_in_doubt(attempts):
            fault = fault or doubt or "The laser was slow to answer, so the time is in doubt."
        self.beam = Beam(
            may_be_on=doubt is not None,
            seconds=sent - self._started if fired else self.beam.seconds,
            fault=self.beam.fault or fault or doubt,
            since=self._started,
        )
        return self.beam

    def take_traffic(self) -> list[str]:
        return self._laser.wire.take_traffic()

    def close(self) -> None:
        self._keeper.settle()
        self._laser.wire.close()
        if self._heartbeat:
            self._heartbeat.close()

    def _proceed(self, step: Callable[[], None]) -> None:
        try:
            step()
        except Exception as error:
            self.switch_off(notice_of(error).cause)
        else:
            self.watch()

    def _warm_up(self) -> None:
        self._laser.warm_up()
        self._started = self._clock.now()
        self._ends = self._started + self._laser.warm_up_s

    def _fire(self) -> None:
        self._laser.wire.wait_for_gap()
        self._started, self._warming = self._clock.now(), False
        self._ends = self._started + self._seconds
        self._slowest_switch_s = 0.0
        self._set_emission(True, self._started)

    def _set_emission(self, on: bool, sent: float) -> None:
        self._laser.set_emission(on)
        self._slowest_switch_s = max(self._slowest_switch_s, self._clock.now() - sent)

    def _is_time_in_doubt(self, offs_sent: list[float]) -> bool:
        """The laser may have obeyed any of the commands, at any moment before it answered."""
        matters = SAME_SETTING * (offs_sent[-1] - self._started)
        usual = max(POLL_S * self._clock.scale, self._poll_takes_s)
        return offs_sent[-1] - offs_sent[0] > matters or self._slowest_switch_s > max(
            matters, usual
        )

    def _keep_warm(self) -> None:
        if self._laser.keep_warm_s:
            self._cools_at = self._clock.now() + self._laser.keep_warm_s
            with suppress(DeviceError):  # It is off, and the next sample only starts colder.
                self._laser.keep_warm()

    def _poll(self) -> str | None:
        began = self._clock.now()
        if self._seen_emitting and began + self._poll_takes_s > self._ends:
            return None  # It would make the sample too long.
        try:
            status = self._laser.status()
        except Exception as error:
            return notice_of(error).cause
        self._poll_takes_s = self._clock.now() - began + 2 * self._laser.wire.settings.gap_s
        if status.faults:
            return f"The laser reports that {_listed(status)}."
        firing = status.emitting and not status.warming
        if self._warming and firing:
            return "The laser began to fire while it was warming up."
        overdue = self._clock.now() > self._started + _EMISSION_DELAY_S * self._clock.scale
        obeys = status.emitting if self._warming else firing
        if not obeys and (self._seen_emitting or overdue):
            return "The laser is not emitting, though it was told to. Check its key and interlock."
        self._seen_emitting |= firing
        return None

    def _keep_off(self) -> None:
        try:
            emitting = self._laser.is_emitting()
        except Exception as error:  # With no lease out, the next `arm` reports a dead link.
            emitting = False
            self._note_doubt(notice_of(error).cause)
        else:
            if self._announced or emitting:
                self._keeper.note("on", lit=True)
            elif not self.lit:
                self._keeper.note("off")
        self.lit |= emitting
        is_due = self.lit or self._clock.now() >= self._cools_at
        if emitting or (is_due and not self._announced):
            self.switch_off()

    def _note_doubt(self, why: str) -> None:
        self._keeper.note("unknown", why, lit=self.lit)

    def _try_off(self) -> tuple[float, str | None]:
        """When the command was sent, and why off is still in doubt."""
        sent = self._clock.now()
        try:
            self._laser.wire.wait_for_gap()
            sent = self._clock.now()
            self._set_emission(False, sent)
            emitting = self._laser.is_emitting()
        except Exception as error:
            return sent, notice_of(error).cause
        self.lit |= emitting
        doubt = "The laser still reports emission after being told to stop."
        return sent, doubt if emitting else None

    def _beat(self) -> None:
        if self._heartbeat:
            self._heartbeat_high = not self._heartbeat_high
            self._heartbeat.set_control_line(self._setup.heartbeat_line, self._heartbeat_high)


def _listed(status: LaserStatus) -> str:
    return ", and ".join(status.faults)
