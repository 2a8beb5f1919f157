"""Feeding a path to Grbl, line by line, as fast as it has room."""

import math
from collections import deque
from collections.abc import Iterator

from plal.drivers.clock import Clock
from plal.drivers.errors import DeviceError
from plal.drivers.scanner.base import Motion
from plal.drivers.scanner.grbl_messages import Report, complaint, parse_report, silence
from plal.drivers.wire import Wire

REPLY_TIMEOUT_S = 0.8
# Grbl's makers advise at most five status requests a second.
STATUS_INTERVAL_S = 0.2

Line = tuple[bytes, float]
"""What to send, and how many mm it moves."""


def replies(wire: Wire, deadline: float) -> Iterator[str]:
    for line in wire.lines(b"\n", deadline):
        if text := line.decode("ascii", "replace").strip():
            yield text


class Stream:
    """Keeps Grbl's receive buffer full, by counting the bytes that it has not acknowledged."""

    def __init__(
        self,
        wire: Wire,
        clock: Clock,
        lines: Iterator[Line],
        buffer_bytes: int,
        most_pending_mm: float = math.inf,
    ) -> None:
        self._wire, self._clock, self._lines = wire, clock, lines
        self._buffer_bytes = buffer_bytes
        self._most_pending_mm = most_pending_mm
        self._next = next(lines, None)
        self._pending: deque[tuple[int, float]] = deque()
        self._pending_bytes = 0
        self._sent_mm = self.acknowledged_mm = 0.0
        self._sent_since_request = 0
        self._report_due: float | None = None
        self._request_due = clock.now()
        self._motion = Motion(clock.now(), moving=False, position=(), travelled_mm=0.0)
        self._fill()

    @property
    def ended(self) -> bool:
        return not self._pending

    @property
    def _travelled_mm(self) -> float:
        """With the line that Grbl has in hand."""
        return self.acknowledged_mm + self._pending[0][1]

    def run(self, until: float) -> Motion:
        clock = self._clock
        if self._report_due is None and clock.now() >= self._request_due:
            self._wire.write(b"?")
            self._sent_since_request = 0
            self._report_due = clock.after(REPLY_TIMEOUT_S)
            self._request_due = clock.after(STATUS_INTERVAL_S)
        for line in replies(self._wire, until):
            if line == "ok" and self._pending:
                size, length = self._pending.popleft()
                self._pending_bytes -= size
                self.acknowledged_mm += length
                self._fill()
                if self.ended:
                    return self._motion
                self._motion = self._motion._replace(
                    travelled_mm=self._travelled_mm, counted_at=clock.now()
                )
            elif report := parse_report(line):
                self._note(report)
            elif not line.startswith("["):  # grblHAL sends messages and its modes unasked.
                # Grbl carries on after an error, from the wrong place. The caller resets it.
                raise complaint(line)
        if self._report_due is not None and until >= self._report_due:
            raise silence()
        return self._motion

    def _fill(self) -> None:
        batch = b""
        while self._next and (not self._pending or self._has_room_for(*self._next)):
            line, length = self._next
            batch += line
            self._pending.append((len(line), length))
            self._pending_bytes += len(line)
            self._sent_mm += length
            self._next = next(self._lines, None)
        if batch:
            self._sent_since_request += len(batch)
            self._wire.write(batch)

    def _has_room_for(self, line: bytes, length: float) -> bool:
        return (
            self._pending_bytes + len(line) < self._buffer_bytes
            and self._sent_mm + length - self.acknowledged_mm <= self._most_pending_mm
        )

    def _note(self, report: Report) -> None:
        if report.state not in ("Run", "Idle"):
            raise DeviceError(f"The scanner stopped in state {report.state}. Check its inputs.")
        size_in_hand = self._pending[0][0]
        # Of the lines sent before the request, only the one being run may have left the buffer.
        expected = self._pending_bytes - self._sent_since_request - size_in_hand
        if report.free_bytes is not None and self._buffer_bytes - report.free_bytes < expected:
            raise DeviceError("A line to the scanner, or its reply, was lost. Check its cable.")
        self._report_due = None
        self._motion = Motion(
            self._clock.now(),
            moving=report.state == "Run",
            position=report.position,
            travelled_mm=self._travelled_mm,
        )
