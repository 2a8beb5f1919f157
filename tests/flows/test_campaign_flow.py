"""The loop through the real command, on a real Prefect server."""

import csv
import hashlib
import io
import json
import os
import subprocess
import sys

import httpx
import psutil
import pytest

from tests.processes import PLAL, gone, running, wait_for


def test_the_demo_meets_its_target_the_same_way_each_time(command, plal, tmp_path):
    said = command("demo", tmp_path / "one").stdout
    assert all(words in said for words in ("Target met", "synthetic", "report.html"))
    status = json.loads(command("demo", tmp_path / "two", "--json").stdout)
    assert (status["verdict"], status["simulated"]) == ("met", True)
    one, two = (
        plal("export", tmp_path / name, "--dry-run", "--json").json for name in ("one", "two")
    )
    assert [row | {"date": None} for row in one] == [row | {"date": None} for row in two]
    assert {(row["state"], row["origin"]) for row in one} == {("measured", "synthetic")}
    assert "synthetic" in (tmp_path / "one" / "dry-run" / "report.html").read_text(encoding="utf-8")
    assert not (tmp_path / "one" / "plal.db").exists()


def test_a_dry_run_learns_from_the_real_side_and_leaves_it_unchanged(
    command, plal, folder, edit_spec
):
    rows = [f"1.87,{minutes},3250,{900 + minutes},{minutes / 10}" for minutes in range(2, 26, 2)]
    (folder / "past.csv").write_text("\n".join(["fluence,time,speed,size,absorbance", *rows]))
    plal("import", folder, folder / "past.csv")
    edit_spec("max_samples = 40", "max_samples = 4")
    before = hashlib.sha256((folder / "plal.db").read_bytes()).digest()
    assert "own measurements" in command("run", folder, "--dry-run").stdout
    assert hashlib.sha256((folder / "plal.db").read_bytes()).digest() == before
    simulated = plal("export", folder, "--dry-run", "--json").json
    assert len(simulated) == 4
    assert all(row["size"] > 500 for row in simulated)


def test_a_campaign_with_no_laser_and_no_instruments_can_be_rehearsed(command, tmp_path):
    (tmp_path / "campaign.toml").write_text(
        'name = "soup"\nmax_samples = 8\n[parameters.salt]\nlow = 0\nhigh = 5\n'
        '[parameters.pot]\nchoices = ["iron", "clay"]\n'
        "[outputs.taste]\ntarget = 3\ntolerance = 0.01\n"
    )
    done = command("run", tmp_path, "--dry-run", "--json")
    assert "physical model" in done.stderr
    assert json.loads(done.stdout)["samples"]["measured"] == 8


def test_a_manual_run_asks_waits_and_resumes(command, prefect_environment, plal, folder, edit_spec):
    edit_spec("max_samples = 40", "max_samples = 3")
    assert "no keyboard" in command("run", folder, typed="maybe\ny\n", code=1).stderr
    with subprocess.Popen(
        [*PLAL, "run", folder],
        env=prefect_environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as run:
        try:
            run.stdin.write("f\ny\n")
            run.stdin.flush()
            wait_for(lambda: plal("status", folder, "--json").json["samples"]["planned"] == 0)
            assert "Another run" in command("run", folder, code=1).stderr
            for row in csv.DictReader(io.StringIO(plal("export", folder).out)):
                if row["state"] == "made":
                    plal("record", folder, row["sample"], "size=120", "absorbance=1")
            assert run.wait(timeout=120) == 0
            assert "The budget is spent" in run.stdout.read()
        finally:
            run.kill()
    states = plal("status", folder, "--json").json["samples"]
    assert (states["measured"], states["failed"]) == (2, 1)


def test_unattended_is_refused_on_a_rig_that_needs_a_person(plal, folder):
    assert "changer" in plal("run", folder, "--unattended", fails=True).err


@pytest.fixture
def waiting_run(plal, folder, tmp_path):
    """A run with a server of its own, at its first prompt."""
    environment = os.environ | {"HOME": str(tmp_path), "USERPROFILE": str(tmp_path)}
    with subprocess.Popen(
        [*PLAL, "run", folder],
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as run:
        try:
            wait_for(lambda: "[y]" in run.stdout.readline())
            children = psutil.Process(run.pid).children(recursive=True)
            yield run, running("plal.flows.server_process", children)
        finally:
            run.kill()


def test_our_server_is_private_and_dies_with_the_run(waiting_run, tmp_path):
    run, server = waiting_run
    (address,) = {one.laddr for one in server.net_connections() if one.status == "LISTEN"}
    assert address.ip == "127.0.0.1"
    assert (
        httpx.post(f"http://127.0.0.1:{address.port}/api/flows/filter", trust_env=False).status_code
        == 401
    )
    assert server.environ()["PREFECT_SERVER_ANALYTICS_ENABLED"] == "false"
    assert not (tmp_path / ".prefect").exists()
    run.kill()
    wait_for(lambda: gone(server), 20)


def test_losing_the_server_loses_nothing(waiting_run, plal, folder):
    run, server = waiting_run
    server.kill()
    said = run.communicate("y\ny\nq\n", timeout=90)[0]
    assert (run.returncode, "Traceback" in said) == (0, False)
    assert plal("status", folder, "--json").json["samples"]["made"] == 2


@pytest.mark.parametrize("name", ["status", "suggest", "export"])
def test_commands_that_run_no_flow_never_import_prefect(folder, name):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "plal", name, folder],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0
    assert "sqlalchemy" in done.stderr
    assert "prefect" not in done.stderr
