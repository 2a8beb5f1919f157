"""Timing a scan, since a controller reports the speed that it planned and not the real one."""

import math
from bisect import bisect_right

from plal.drivers.clock import Clock
from plal.drivers.errors import DeviceError
from plal.drivers.scanner.base import Motion
from plal.spec.paths import ScanPath

_STALL_S = 1.0
# The scanner may trail its plan by this long, beyond moving at this share of the speed asked.
_LAG_ALLOWANCE_S = 2.0
_SLOWEST_SHARE = 0.8


class Pace:
    """Of a scan that begins now."""

    def __init__(self, speed_mm_s: float, path: ScanPath, clock: Clock) -> None:
        self._speed_mm_s, self._path, self._clock = speed_mm_s, path, clock
        self._began, self._best_lead_mm = clock.now(), 0.0
        self._last_move: Motion | None = None
        self._progress = [(0.0, 0.0)]
        """Seconds since it began, and how many mm it had travelled by then."""

    def check(self, motion: Motion) -> None:
        """Takes note of it, and raises if the scanner has stalled or is crawling."""
        elapsed = motion.travelled_by - self._began
        self._progress.append((elapsed, motion.travelled_mm))
        if self._last_move is None or motion.position != self._last_move.position:
            self._last_move = motion
        elif motion.at - self._last_move.at >= _STALL_S * self._clock.scale:
            raise DeviceError("The scanner stalled. Check its drives.")
        # Measured from its best, so that a good first hour cannot hide a crawl.
        floor = _SLOWEST_SHARE * self._speed_mm_s
        lead_mm = motion.travelled_mm - floor * elapsed
        self._best_lead_mm = max(self._best_lead_mm, lead_mm)
        look_ahead_mm = math.tau * self._path.size_mm
        allowance_mm = floor * _LAG_ALLOWANCE_S * self._clock.scale + look_ahead_mm
        if self._best_lead_mm - lead_mm > allowance_mm:
            raise DeviceError(
                f"The scanner fell below {floor:.4g} mm/s, when asked for {self._speed_mm_s:g}. "
                "Its controller, or this computer, cannot keep up; scan more slowly."
            )

    def mean_speed(self, since: float, seconds: float) -> float:
        """In mm/s, over that stretch of the clock alone."""
        start = since - self._began
        lost_mm = max(self._behind_mm(start + seconds) - self._behind_mm(start), 0.0)
        return max(self._speed_mm_s - lost_mm / seconds, 0.0)

    def _behind_mm(self, elapsed: float) -> float:
        """How far the scanner trailed its plan at that moment."""
        after = max(bisect_right(self._progress, (elapsed, math.inf)), 1)
        # A reply may be read late, but a scanner never makes up ground. So the least is right.
        behind = min(self._speed_mm_s * at - mm for at, mm in self._progress[after - 1 :])
        # One that runs out of moves has kept its speed until then.
        run_out = [self._speed_mm_s * elapsed - mm for _, mm in self._progress[after : after + 1]]
        return max(0.0, behind, *run_out)
