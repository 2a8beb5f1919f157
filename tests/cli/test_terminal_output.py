"""Tables fit the window, and a command that is slow says so."""

import io
import sys
import time
from importlib.metadata import version

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from plal import Campaign
from plal.cli import progress
from plal.cli.table import table_lines


class Screen(io.StringIO):
    def isatty(self):
        return True

    def lines(self):
        """What is left to be seen, once each carriage return has done its work."""
        seen = []
        for line in self.getvalue().split("\n"):
            shown = ""
            for stroke in line.split("\r"):
                shown = stroke + shown[len(stroke) :]
            seen.append(shown.rstrip())
        return seen


def test_a_batch_with_seven_goals_fits_and_loses_nothing(plal, tmp_path):
    outputs = {f"result_number_{n}": {"target": 10, "tolerance": 5, "unit": "nm"} for n in range(7)}
    parameters = {f"setting_{n}": {"low": 1, "high": 9, "unit": "mJ"} for n in range(3)}
    with Campaign.create(tmp_path / "c", {"parameters": parameters, "outputs": outputs}) as made:
        batch = made.suggest()
        made.record(batch[["sample"]].assign(**dict.fromkeys(outputs, (8.0, 9.0, 11.0, 12.0))))
        names = made.suggest()["sample"]
    table = [one for one in plal("suggest", tmp_path / "c").out.splitlines() if one[:2] == "  "]
    assert all(len(line) <= 100 and line == line.rstrip() for line in table)
    assert all(name in " ".join(table).split() for name in (*outputs, *parameters))
    for name in names:
        cells = [cell for line in table if name in line for cell in line.split()[1:]]
        assert len(cells) == len(outputs) + len(parameters)


@given(
    width=st.integers(40, 160),
    cells=st.lists(st.lists(st.text("ab 金()", max_size=60), min_size=9, max_size=9), min_size=1),
)
def test_any_table_fits_any_window(width, cells):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COLUMNS", str(width))
        patch.setattr(sys, "stdout", Screen())
        lines = table_lines(cells[0], cells[1:])
    assert all(cell_len(line) <= width and line == line.rstrip() for line in lines)
    assert "".join(lines).count("a") >= str(cells).count("a")


@pytest.mark.parametrize("kind", [Screen, io.StringIO])
def test_a_slow_command_says_what_it_does_on_a_terminal_only(kind, plal, folder, monkeypatch):
    screen, status = kind(), Campaign.status

    def slow(campaign):
        deadline = time.monotonic() + (10 if screen.isatty() else 0.5)
        while not screen.getvalue() and time.monotonic() < deadline:
            time.sleep(0.02)
        return status(campaign)

    monkeypatch.setattr(progress, "PATIENCE_S", 0)
    monkeypatch.setattr(Campaign, "status", slow)
    monkeypatch.setattr(sys, "stderr", screen)
    assert plal("status", folder, "--json").json["verdict"] == "searching"
    assert ("Learning from the latest results" in screen.getvalue()) == screen.isatty()


def test_progress_leaves_no_trace_and_spares_a_prompt(monkeypatch):
    screen = Screen()
    monkeypatch.setattr(progress, "PATIENCE_S", 0)
    monkeypatch.setattr(sys, "stdout", screen)
    monkeypatch.setattr(sys, "stderr", screen)
    with progress.shown("A long description of the work"):
        while not screen.getvalue():
            time.sleep(0.02)
        print("Done.\n> ", end="")
        time.sleep(0.5)
    assert screen.lines() == ["Done.", ">"]


def test_the_program_tells_its_version(plal):
    assert plal("--version").out == f"plal {version('plal')}\n"
