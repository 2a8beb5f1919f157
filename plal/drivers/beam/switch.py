"""Whoever holds the laser's switch on the polling loop's behalf."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import NamedTuple

from plal.drivers.beam.state import StateKeeper
from plal.drivers.clock import Clock

POLL_S = 0.1
LEASE_S = 2.0
# A delivered setting this close to the recipe still counts as that recipe.
SAME_SETTING = 0.02


class Beam(NamedTuple):
    may_be_on: bool
    seconds: float = 0.0
    fault: str | None = None
    cue: str | None = None
    """What a person who works the laser must do now."""
    since: float = 0.0
    """When those seconds began, on the clock that every process shares."""


class BeamSwitch(ABC):
    @abstractmethod
    def configure(self, settings: Mapping[str, float]) -> dict[str, float]:
        """Set the laser up without emitting, and return the settings as read back."""

    @abstractmethod
    def announce(self) -> None:
        """Store that the beam is on, before it is, or raise. Only `switch_off` takes that back."""

    @abstractmethod
    def arm(self) -> None:
        """Raise `DeviceError` unless the laser is ready to fire."""

    @abstractmethod
    def switch_on(self, seconds: float) -> None:
        """Warm up and emit for that long, while the lease is renewed. `renew` tells how it goes."""

    @abstractmethod
    def renew(self) -> Beam:
        """Extend the lease, unless it has lapsed. Only the polling loop calls this."""

    @abstractmethod
    def switch_off(self) -> Beam:
        """Never raises: a failure leaves `may_be_on` set, with the reason in `fault`."""

    @abstractmethod
    def take_traffic(self) -> list[str]: ...

    @abstractmethod
    def close(self) -> None: ...


# Without a gate, the scanner moves for this long before and after the person's turn.
LEAD_IN_S = 5.0
RUN_OUT_S = 15.0
_COUNTDOWN_S = 10.0


class ByHand(BeamSwitch):
    def __init__(self, clock: Clock, gated: bool, keeper: StateKeeper) -> None:
        self._keeper = keeper
        self._clock = clock
        self._gated = gated
        self._started: float | None = None
        self._seconds = 0.0

    def configure(self, settings: Mapping[str, float]) -> dict[str, float]:
        return dict(settings)

    def announce(self) -> None:
        self._started = None
        self._keeper.announce()

    def arm(self) -> None:
        self._started = None

    def switch_on(self, seconds: float) -> None:
        self._started = self._clock.after(0 if self._gated else LEAD_IN_S)
        self._seconds = seconds

    def renew(self) -> Beam:
        if self._started is None:
            return Beam(may_be_on=False)
        self._keeper.note("on", lit=True)
        elapsed = self._clock.now() - self._started
        if self._gated:
            return Beam(may_be_on=elapsed < self._seconds, seconds=elapsed, since=self._started)
        left = self._seconds - elapsed
        if elapsed < 0:
            cue = f"Switch emission on in {math.ceil(-elapsed)} s."
        elif left > min(_COUNTDOWN_S, self._seconds / 2):
            cue = "Switch emission ON now, and wait for the countdown."
        elif left > 0:
            cue = f"Switch emission off in {math.ceil(left)} s."
        else:
            cue = f"Switch emission OFF now. The scanner runs {RUN_OUT_S:g} s more."
        seconds = min(max(elapsed, 0), self._seconds)
        return Beam(may_be_on=left + RUN_OUT_S > 0, seconds=seconds, cue=cue, since=self._started)

    def switch_off(self) -> Beam:
        """Cut short, the beam stays on until the person, or the scanner's gate, stops it."""
        beam, self._started = self.renew(), None
        return beam

    def take_traffic(self) -> list[str]:
        return []

    def close(self) -> None:
        pass
