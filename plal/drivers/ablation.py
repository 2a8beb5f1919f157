"""The polling loop that watches one sample, and the order in which it ends."""

from collections.abc import Callable
from dataclasses import dataclass

from plal.core.errors import notice_of
from plal.domain.delivery import Progress
from plal.drivers.beam.switch import POLL_S, Beam, BeamSwitch
from plal.drivers.clock import Clock
from plal.drivers.errors import DeviceError
from plal.drivers.host import held_open
from plal.drivers.scanner.base import Motion, Scanner
from plal.drivers.scanner.pace import Pace

STOPPED = "A stop was requested."

_PATIENCE_S = 1.0
# The stored state is "on" for this long before emission, so that no page still shows "off".
_WARNING_S = 1.0
_PROGRESS_INTERVAL_S = 0.5


@dataclass
class Ablation:
    switch: BeamSwitch
    scanner: Scanner | None
    clock: Clock
    seconds: float
    speed_mm_s: float
    gate_is_the_switch: bool
    """Whether a person has left emission on, so that only the scanner stops the beam."""

    def __post_init__(self) -> None:
        self.beam = Beam(may_be_on=False)
        self.fault: str | None = None
        self._pace: Pace | None = None
        self._announced = self._scanner_failed = False

    @property
    def mean_speed_mm_s(self) -> float:
        """While the beam was on."""
        if self._pace is None or self.beam.seconds <= 0:
            return self.speed_mm_s
        return self._pace.mean_speed(self.beam.since, self.beam.seconds)

    def run(self, should_stop: Callable[[], bool], on_progress: Callable[[Progress], None]) -> None:
        """Leaves the outcome in `beam` and `fault`, even when it raises."""
        with held_open() as told_to_end:

            def stop_is_wanted() -> bool:
                if told_to_end():
                    raise KeyboardInterrupt
                return should_stop()

            try:
                self._announce()
                self.switch.arm()
                if stop_is_wanted():
                    self.fault = STOPPED
                else:
                    self._begin()
                    self._watch(stop_is_wanted, on_progress)
                    self._review_last_moments()
            except Exception as error:
                self.fault = notice_of(error).cause
                self._scanner_failed = bool(self._pace) and isinstance(error, DeviceError)
            except BaseException as interruption:
                self.fault = f"plal was interrupted ({notice_of(interruption).cause})."
                raise
            finally:
                self._end()

    def _announce(self) -> None:
        self._announced = True
        self.switch.announce()
        self.clock.sleep_until(self.clock.now() + _WARNING_S)

    def _begin(self) -> None:
        if self.gate_is_the_switch:
            self._switch_on()
        if self.scanner:
            self._pace = Pace(self.speed_mm_s, self.scanner.path, self.clock)
            self.scanner.start()
            deadline = self.clock.after(_PATIENCE_S)
            while not self.scanner.scan(self.clock.after(POLL_S / 4)).moving:
                if self.clock.now() > deadline:
                    raise DeviceError("The scanner did not start moving. Check its drives.")
        if not self.gate_is_the_switch:
            self._switch_on()

    def _switch_on(self) -> None:
        self.beam, self._announced = Beam(may_be_on=True), False
        self.switch.switch_on(self.seconds)

    def _watch(
        self, should_stop: Callable[[], bool], on_progress: Callable[[Progress], None]
    ) -> None:
        progress_due = self.clock.now()
        while True:
            self.beam = self.switch.renew()
            if self.beam.fault or not self.beam.may_be_on:
                self.fault = self.beam.fault
                return
            until = self.clock.after(POLL_S)
            if (left := self.seconds - self.beam.seconds) > 0:
                # The nudge keeps rounding from ending the wait a hair early, again and again.
                until = min(until, self.clock.now() + left + 1e-6)
            if should_stop():
                self.fault = STOPPED
                return
            if self.clock.now() >= progress_due:
                progress_due = self.clock.after(_PROGRESS_INTERVAL_S)
                on_progress(Progress(self.beam.seconds, self.seconds, self.beam.cue))
            if self.scanner:
                self._scan(self.scanner, until)
            else:
                self.clock.sleep_until(until)

    def _review_last_moments(self) -> None:
        """A scanner that failed just before the end has not had time to show it."""
        if self.scanner and not (self.fault or self.gate_is_the_switch):
            ended, deadline = self.clock.now(), self.clock.after(2 * _PATIENCE_S)
            while self._scan(self.scanner, self.clock.after(POLL_S / 4)).at <= ended:
                if self.clock.now() > deadline:
                    raise DeviceError("The scanner stopped reporting. Check its cable.")

    def _scan(self, scanner: Scanner, until: float) -> Motion:
        motion = scanner.scan(until)
        if self._pace:
            self._pace.check(motion)
        return motion

    def _end(self) -> None:
        """Emission first, then the scanner: a beam that stands still is the worse danger."""
        try:
            # A switch that reports a fault has already tried.
            if self._announced:
                self.beam = self.switch.switch_off()._replace(seconds=0.0)
            elif self.beam.may_be_on and not self.beam.fault:
                self.beam = self.switch.switch_off()
        finally:
            stopped = self._stop_scanner()
        if self.gate_is_the_switch:
            self.beam = self.beam._replace(may_be_on=not stopped)
        elif self.beam.may_be_on and self.beam.fault:
            self.beam = self.switch.switch_off()
        self.fault = self.fault or self.beam.fault
        if self.fault is None and self.beam.seconds < self.seconds * (1 - 1e-6):
            self.fault = "Emission ended early."

    def _stop_scanner(self) -> bool:
        if self.scanner is None:
            return True
        # `finish` goes back to the centre, which takes a sound scanner and no beam.
        beam_is_loose = self.beam.may_be_on and not self.gate_is_the_switch
        first = self.scanner.halt if self._scanner_failed or beam_is_loose else self.scanner.finish
        for stop in (first, self.scanner.halt):
            try:
                stop()
            except Exception as error:
                failure = notice_of(error).cause
            else:
                return True
        # With the laser confirmed off, the sample is sound; the next `prepare` meets the failure.
        if self.gate_is_the_switch:
            self.fault = self.fault or failure
        return False
