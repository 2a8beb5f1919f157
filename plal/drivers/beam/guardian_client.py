"""plal's side of the guardian process. If that fails, this side takes the port and switches off."""

import json
import subprocess
import sys
from collections.abc import Mapping
from contextlib import closing, suppress
from threading import Condition, Lock, Thread
from typing import Any

import psutil

from plal.core.errors import Notice
from plal.drivers.beam.lease import LaserSetup, Lease
from plal.drivers.beam.switch import Beam, BeamSwitch
from plal.drivers.clock import Clock
from plal.drivers.errors import DeviceError

GUARDIAN = "plal.drivers.beam.guardian"

_SETUP_TIMEOUT_S = 30.0
# Longer than the guardian stays quiet while it struggles to switch off.
_SILENCE_S = 2.5
_LOST = "The guardian process, which watches the laser, stopped responding."


def keep_trying(setup: LaserSetup, clock: Clock) -> None:
    """Leave a guardian behind that tries to switch off, for as long as that takes."""
    Thread(target=_spawn(setup, clock, serving=False).wait, daemon=True).start()


def _spawn(setup: LaserSetup, clock: Clock, *, serving: bool = True) -> "subprocess.Popen[bytes]":
    """Start the guardian out of reach of Ctrl-C, a closing console and a kill of plal's group."""
    # -P keeps a stray serial.py in the user's folder from being imported.
    command = [sys.executable, "-P", "-m", GUARDIAN]
    command.append(json.dumps([setup, clock.scale, serving]))
    pipes: dict[str, Any] = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    if not serving:
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
        # An editor or scheduler may run plal in a job that kills every member at once.
        with suppress(PermissionError):
            breakaway = flags | subprocess.CREATE_BREAKAWAY_FROM_JOB
            return subprocess.Popen(command, creationflags=breakaway, **pipes)
        return subprocess.Popen(command, creationflags=flags, **pipes)
    return subprocess.Popen(command, start_new_session=True, **pipes)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    """On Windows the process may be a launcher, whose child is the guardian and has the port."""
    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(True) if process.poll() is None else ():
            child.kill()
    process.kill()


class GuardianClient(BeamSwitch):
    def __init__(self, setup: LaserSetup, clock: Clock) -> None:
        self._setup = setup
        self._clock = clock
        self._process: subprocess.Popen[bytes] | None = None
        self._news = Condition()
        self._rescue = Lock()
        self._serial = self._switched_on = 0
        self._awaited = 0
        self._answer: dict[str, Any] | None = None
        self._beam = Beam(may_be_on=False)
        self._heard = clock.now()
        self._unanswered = 0
        self._traffic: list[str] = []

    def start(self) -> None:
        """Start the guardian, unless it is running."""
        with self._rescue:
            if self._process is not None:
                return
            self._process = _spawn(self._setup, self._clock)
            Thread(target=self._listen, args=(self._process,), daemon=True).start()
        self._call("renew")

    def configure(self, settings: Mapping[str, float]) -> dict[str, float]:
        self.start()
        return dict(self._call("configure", dict(settings)))

    def announce(self) -> None:
        self._call("announce")

    def arm(self) -> None:
        self._call("arm")

    def switch_on(self, seconds: float) -> None:
        # Not awaited: the caller has a scanner to feed.
        with self._news:
            self._beam, self._heard = Beam(may_be_on=True), self._clock.now()
            self._switched_on, self._unanswered = self._serial + 1, 0
        self._send("switch_on", seconds)

    def renew(self) -> Beam:
        silent = self._clock.now() - self._heard > _SILENCE_S * self._clock.scale
        # Silence alone is not enough: it may be this process that was frozen.
        if self._process is None or (silent and self._unanswered > 1):
            self._take_over(self._process)
        else:
            self._unanswered += 1
            self._send("renew")
        return self._beam

    def switch_off(self) -> Beam:
        with suppress(DeviceError):
            self._call("switch_off", patience_s=_SILENCE_S)
        return self._beam

    def take_traffic(self) -> list[str]:
        with self._news:
            taken, self._traffic = self._traffic, []
        return taken

    def close(self) -> None:
        process, self._process = self._process, None
        if process is None or process.stdin is None:
            return
        with suppress(OSError):
            process.stdin.close()
        # One that does not exit is still trying to switch off, and is left to it.
        with suppress(subprocess.TimeoutExpired):
            process.wait(_SILENCE_S)

    def _call(self, action: str, *arguments: object, patience_s: float = _SETUP_TIMEOUT_S) -> Any:
        process = self._process
        with self._news:
            self._awaited, self._answer = self._serial + 1, None
            self._send(action, *arguments)
            while self._answer is None and self._process and self._news.wait(patience_s):
                pass
            answer: dict[str, Any] | None = self._answer
        if answer is None:
            self._take_over(process)
            raise DeviceError(_LOST)
        if "error" in answer:
            notice = Notice.stored(answer["error"], answer["remedy"])
            raise DeviceError(notice.cause, *notice.remedy)
        return answer["result"]

    def _send(self, action: str, *arguments: object) -> None:
        self._serial += 1
        process = self._process
        if process is not None and process.stdin is not None:
            # A broken pipe is the listener's to notice.
            with suppress(OSError, ValueError):
                process.stdin.write(json.dumps([self._serial, action, arguments]).encode() + b"\n")
                process.stdin.flush()

    def _listen(self, process: "subprocess.Popen[bytes]") -> None:
        """Runs on its own thread, which may switch the beam off but never keeps it on."""
        assert process.stdout is not None
        with suppress(OSError, ValueError), process.stdout as pipe:
            for line in pipe:
                self._note(process, json.loads(line))
        if process is self._process:
            self._take_over(process)

    def _note(self, process: "subprocess.Popen[bytes]", report: dict[str, Any]) -> None:
        with self._news:
            self._traffic += report["traffic"]
            if process is not self._process or report["serial"] < self._switched_on:
                return
            self._beam, self._heard, self._unanswered = Beam(*report["beam"]), self._clock.now(), 0
            if report["serial"] == self._awaited and self._answer is None:
                self._answer = report
            self._news.notify_all()

    def _take_over(self, process: "subprocess.Popen[bytes] | None") -> None:
        with self._rescue:
            if process is not None:
                with self._news:
                    self._process = None
                _kill(process)
                with suppress(subprocess.TimeoutExpired):
                    process.wait(1)
                with suppress(OSError):
                    assert process.stdin is not None
                    process.stdin.close()
            last = self._beam
            with closing(Lease(self._setup, self._clock)) as lease:
                rescued = lease.switch_off()
            if lease.lit:
                keep_trying(self._setup, self._clock)
            with self._news:
                self._traffic += lease.take_traffic()
                now = self._clock.now()
                self._beam = Beam(
                    may_be_on=rescued.may_be_on,
                    seconds=last.seconds + (now - self._heard if last.may_be_on else 0),
                    fault=last.fault or (_LOST if last.may_be_on else rescued.fault),
                    since=last.since,
                )
                self._heard = now
                self._news.notify_all()
