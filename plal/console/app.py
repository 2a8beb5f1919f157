"""The console's routes, and serving them on loopback."""

import secrets
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib.resources import files
from threading import Event, Thread

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route

from plal.campaign.errors import PlalError
from plal.console import views
from plal.console.access import Access
from plal.console.actions import ACTIONS, Form
from plal.console.board import Board
from plal.console.desk import Desk, desk_of
from plal.console.runs import Runs
from plal.flows.loopback import listen_on_loopback
from plal.operations.campaign import open_campaign
from plal.operations.running import RunRequest
from plal.operations.stopping import request_stop

_ASSETS = {
    "style.css": ("plal.report", "templates/style.css"),
    "figures.js": ("plal.report", "templates/figures.js"),
    "console.css": ("plal.console", "static/console.css"),
    "console.js": ("plal.console", "static/console.js"),
    "plotly.js": ("plotly", "package_data/plotly.min.js"),
}
# These change nothing that a page shows, and must not wait for a model to be refitted.
_IMMEDIATE = ("start", "pause", "answer")


@dataclass(frozen=True)
class Console:
    link: str
    """With the secret in it."""
    desk: Desk


@contextmanager
def open_console(request: RunRequest, port: int = 0) -> Iterator[Console]:
    side, _ = request.checked()
    try:
        listener = listen_on_loopback(port)
    except OSError as error:
        raise PlalError(f"Port {port} cannot be used ({error.strerror}). Choose another.") from None
    with (
        listener,
        open_campaign(request.folder, simulated=side.simulated, create=True) as campaign,
        closing(Runs(request)) as runs,
    ):
        desk, closed = Desk(Board(campaign, request), runs), Event()
        secret, port = secrets.token_urlsafe(24), listener.getsockname()[1]
        app = Access(_application(desk), secret, port)
        config = uvicorn.Config(app, log_config=None, access_log=False, lifespan="off", ws="none")
        server = uvicorn.Server(config)
        prepare = partial(views.prepare, desk.board)
        threads = [
            Thread(target=server.run, args=([listener],), daemon=True),
            Thread(target=desk.board.keep_up_to_date, args=(closed, prepare), daemon=True),
        ]
        for thread in threads:
            thread.start()
        try:
            yield Console(f"http://127.0.0.1:{port}/?token={secret}", desk)
        finally:
            runs.stop()
            server.should_exit = True
            closed.set()
            for thread in threads:
                thread.join(timeout=5)


def _application(desk: Desk) -> Starlette:
    routes = [
        Route("/", views.now),
        Route("/samples", views.samples),
        Route("/samples/{id:int}", views.sample),
        Route("/explore", views.explore),
        Route("/models", views.models),
        Route("/pulse", views.pulse),
        Route("/report", views.report),
        Route("/worksheet", views.worksheet),
        Route("/samples.csv", views.export),
        Route("/archive/{name}", views.source_file),
        Route("/assets/{name}", _asset),
        Route("/do/stop", _stop, methods=["POST"]),
        Route("/do/{action}", _act, methods=["POST"]),
    ]
    app = Starlette(routes=routes, exception_handlers={PlalError: _refusal, OSError: _refusal})
    app.state.desk = desk
    return app


async def _stop(request: Request) -> Response:
    # Not in the pool of threads, where it could queue behind slow pages.
    board = desk_of(request).board
    request_stop(board.request.folder)
    if board.rig.laser.port or board.campaign.side.simulated:
        return PlainTextResponse("Stop was requested.")
    return PlainTextResponse("Stop was requested.\nplal cannot switch this laser: do that by hand.")


async def _act(request: Request) -> Response:
    desk, name = desk_of(request), request.path_params["action"]
    if name not in ACTIONS:
        raise HTTPException(404)
    async with request.form() as data:
        outcome = await run_in_threadpool(ACTIONS[name], desk, Form(data))
    if name not in _IMMEDIATE:
        await run_in_threadpool(desk.board.update)
    return PlainTextResponse(outcome)


def _refusal(request: Request, error: Exception) -> Response:
    return PlainTextResponse(str(error), 400)


async def _asset(request: Request) -> Response:
    name = request.path_params["name"]
    if name not in _ASSETS:
        raise HTTPException(404)
    kind = "text/css" if name.endswith(".css") else "text/javascript"
    return Response(_read_asset(name), media_type=kind, headers={"Cache-Control": "max-age=3600"})


@cache
def _read_asset(name: str) -> bytes:
    package, path = _ASSETS[name]
    return (files(package) / path).read_bytes()
