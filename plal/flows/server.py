"""Starting and stopping a private Prefect server. Nothing here imports Prefect itself."""

import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from threading import Event, Lock, Thread
from typing import BinaryIO

import httpx
from filelock import FileLock

from plal.core.errors import PlalError

START_TIMEOUT_S = 180
_REVIVE_S = 2

_CLIENT_DEFAULTS = {
    "PREFECT_LOGGING_LEVEL": "INFO",
    # The run's log goes to the server; the terminal is for the person at the bench.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_LOGGING_INTERNAL_LEVEL": "CRITICAL",
    # The default spends minutes on a server that has gone, and our truth is not there anyway.
    "PREFECT_CLIENT_MAX_RETRIES": "1",
}


@dataclass(frozen=True)
class Server:
    api_url: str
    home: Path
    own: bool
    when_ready: Callable[[], None] = lambda: None

    def wait_until_ready(self) -> None:
        try:
            answer = httpx.get(
                f"{self.api_url}/health", timeout=httpx.Timeout(START_TIMEOUT_S, connect=15)
            )
        except httpx.HTTPError as error:
            raise PlalError(self._not_answering(error)) from None
        if answer.is_server_error:
            raise PlalError(self._not_answering(answer.reason_phrase))
        self.when_ready()

    def _not_answering(self, cause: object) -> str:
        if self.own:
            return (
                f"The Prefect server did not start ({cause}); {self.home / 'server.log'} says why. "
                f"{self.home} holds only run history, so it is safe to delete it and try again."
            )
        return (
            f"The Prefect server at {self.api_url} does not answer ({cause}). Start it, or unset "
            "PREFECT_API_URL so that plal runs its own."
        )


@contextmanager
def prefect_server(home: Path, *, serving: bool = False) -> Iterator[Server]:
    """Point this process at the server in `PREFECT_API_URL`, or else at one of our own.

    Prefect reads its settings when it is imported, so import it inside this block. One that is
    `serving` has Prefect's pages, and is started again if it dies, since the schedule needs it.
    """
    home = home.resolve()
    home.mkdir(parents=True, exist_ok=True)
    os.environ["PREFECT_HOME"] = str(home)
    os.environ.update(_CLIENT_DEFAULTS | dict(os.environ))
    # A lab's web proxy must not be handed our secret.
    exempt = os.environ.get("no_proxy", os.environ.get("NO_PROXY", ""))
    os.environ.update(no_proxy=f"127.0.0.1,{exempt}")
    if api_url := os.environ.get("PREFECT_API_URL"):
        yield Server(api_url.rstrip("/"), home, own=False)
        return
    secret = f"plal:{secrets.token_urlsafe(24)}"
    with _setting_up(home) as set_up, _spawned(home, secret, serving=serving) as address:
        os.environ.update(PREFECT_API_URL=f"{address}/api", PREFECT_API_AUTH_STRING=secret)
        try:
            yield Server(f"{address}/api", home, own=True, when_ready=set_up)
        finally:
            for name in ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING"):
                os.environ.pop(name, None)


@contextmanager
def _setting_up(home: Path) -> Iterator[Callable[[], None]]:
    """Servers may share a home, but only one at a time may create or migrate its database."""
    with FileLock(home / "start.lock") as lock:
        if not (home / "ready").exists():
            # A first start that was killed leaves that database half made.
            shutil.rmtree(home / "data", ignore_errors=True)

        def done() -> None:
            (home / "ready").write_text(version("prefect"), encoding="utf-8")
            lock.release()

        yield done


def _is_migrated(home: Path) -> bool:
    ready = home / "ready"
    is_there = ready.exists() and (home / "data" / "prefect.db").exists()
    return is_there and ready.read_text(encoding="utf-8") == version("prefect")


@contextmanager
def _spawned(home: Path, secret: str, *, serving: bool) -> Iterator[str]:
    data = home / "data"
    data.mkdir(exist_ok=True)
    environment = os.environ | {
        "PREFECT_HOME": str(data),
        "PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{data / 'prefect.db'}",
        "PREFECT_SERVER_API_AUTH_STRING": secret,
        "PREFECT_API_AUTH_STRING": secret,
        "PREFECT_SERVER_UI_ENABLED": str(serving),
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(data / "ui"),
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "WARNING",
        # Each of these costs seconds at every start, and no flow of ours uses a block.
        "PREFECT_SERVER_DATABASE_MIGRATE_ON_START": str(not _is_migrated(home)),
        "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        "PREFECT_SERVER_MEMOIZE_BLOCK_AUTO_REGISTRATION": "false",
    }
    with (home / "server.log").open("wb") as log, ExitStack() as processes:
        closing, turn = Event(), Lock()

        def start(port: int) -> tuple[subprocess.Popen[str], str]:
            process = processes.enter_context(_server_process(port, environment, data, log))
            assert process.stdout is not None
            return process, process.stdout.readline().strip()

        def revive() -> None:
            latest = process
            while not closing.wait(_REVIVE_S):
                with turn:
                    if latest.poll() is not None and not closing.is_set():
                        processes.close()
                        latest, _ = start(httpx.URL(address).port or 0)

        process, address = start(0)
        if serving:
            Thread(target=revive, name="server watch", daemon=True).start()
        try:
            yield address
        finally:
            with turn:
                closing.set()


@contextmanager
def _server_process(
    port: int, environment: dict[str, str], data: Path, log: BinaryIO
) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "plal.flows.server_process", str(os.getpid()), str(port)],
        env=environment,
        cwd=data,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=log,
        text=True,
        # Ctrl-C is for the run, which needs the server a moment longer.
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(timeout=5)
            except subprocess.TimeoutExpired:
                process.kill()
