"""Where drivers get the time, so that an emulated rig can run faster than a real one."""

import time
from abc import ABC, abstractmethod


class Clock(ABC):
    def __init__(self, scale: float = 1.0) -> None:
        self.scale = scale
        """Seconds on this clock for each real second that a driver is willing to wait."""

    @abstractmethod
    def now(self) -> float: ...

    @abstractmethod
    def sleep_until(self, moment: float) -> None: ...

    def after(self, real_seconds: float) -> float:
        """A deadline. Patience is counted in real seconds, however fast the clock runs."""
        return self.now() + real_seconds * self.scale

    def real_seconds_until(self, moment: float) -> float:
        return max(0.0, (moment - self.now()) / self.scale)


class RealClock(Clock):
    def now(self) -> float:
        # The same in every process, and finer than `monotonic` is on Windows.
        return time.perf_counter() * self.scale

    def sleep_until(self, moment: float) -> None:
        time.sleep(self.real_seconds_until(moment))


class SimulatedClock(Clock):
    """Time passes only when something waits, and the wait takes none."""

    _now = 0.0

    def now(self) -> float:
        return self._now

    def sleep_until(self, moment: float) -> None:
        self._now = max(self._now, moment)
