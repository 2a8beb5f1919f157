"""What the pages and the actions share."""

from dataclasses import dataclass
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader
from starlette.requests import Request

from plal.campaign import wording
from plal.console.board import Board
from plal.console.runs import Runs
from plal.report import answer
from plal.report.pages import templates as report_templates


@dataclass(frozen=True)
class Desk:
    board: Board
    runs: Runs


def desk_of(request: Request) -> Desk:
    desk: Desk = request.app.state.desk
    return desk


@cache
def templates() -> Environment:
    loaders = [PackageLoader("plal.console"), PackageLoader("plal.report")]
    environment = report_templates().overlay(loader=ChoiceLoader(loaders), auto_reload=False)
    environment.globals = environment.globals | {"words": wording, "answer": answer}
    return environment
