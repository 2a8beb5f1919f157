"""A laser that a person works, while plal drives the scanner and keeps the time."""

import math

from plal.drivers.beam.keeper import Beam, Keeper
from plal.drivers.clock import Clock

# Without a gate, the scanner moves for this long before and after the person's turn.
LEAD_IN_S = 5.0
RUN_OUT_S = 15.0
_COUNTDOWN_S = 10.0


class ByHand(Keeper):
    def __init__(self, clock: Clock, gated: bool) -> None:
        self._clock = clock
        self._gated = gated
        self._started: float | None = None
        self._seconds = 0.0

    def configure(self, level_percent: float, rate_hz: int) -> float:
        return level_percent

    def arm(self) -> None:
        self._started = None

    def switch_on(self, seconds: float) -> None:
        self._started = self._clock.after(0 if self._gated else LEAD_IN_S)
        self._seconds = seconds

    def renew(self) -> Beam:
        if self._started is None:
            return Beam(may_be_on=False)
        elapsed = self._clock.now() - self._started
        if self._gated:
            return Beam(may_be_on=elapsed < self._seconds, seconds=elapsed)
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
        return Beam(may_be_on=left + RUN_OUT_S > 0, seconds=seconds, cue=cue)

    def switch_off(self) -> Beam:
        """Cut short, the beam stays on until the person, or the scanner's gate, stops it."""
        beam, self._started = self.renew(), None
        return beam

    def take_traffic(self) -> list[str]:
        return []

    def close(self) -> None:
        pass
