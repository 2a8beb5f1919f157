"""What a campaign may claim after edits, with labels, and of orders. All data are synthetic."""

import subprocess
import sys

import pytest

from plal import Campaign
from plal.core.errors import PlalError

TIME = 'name = "x"\n[parameters.time]\nlow = 2\nhigh = 30\nstep = 1\n'
HEIGHT = '[parameters.height]\nlow = 3\nhigh = 15\nstep = 1\nunit = "mm"\n'
SIZE = '[outputs.size]\ntarget = 20\ntolerance = 4\nunit = "nm"\n'
ENDS = [(25, 8, 35, 1), (3, 8, 11, 2)]
TWENTY = list(enumerate([3, 8, 20, 28] + [10] * 16))


@pytest.fixture
def lab(tmp_path):
    """Writes the spec, imports any rows, and gives the campaign."""
    (folder := tmp_path / "lab").mkdir()
    (folder / "campaign.toml").write_text(TIME + SIZE)
    with Campaign.open(folder) as campaign:

        def edit(spec, headings="", rows=()):
            (folder / "campaign.toml").write_text(spec)
            if rows:
                table = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
                table.write_text(
                    "\n".join([headings, *(",".join(map(str, r)) for r in rows), ""]), "utf-8"
                )
                campaign.import_files(table)
            campaign.status()
            return campaign

        yield edit


def test_samples_that_differed_in_a_deleted_parameter_are_no_replicates(lab):
    rows = [(10, 3 + 2 * n, 17 + 1.2 * n, 1 + n // 3) for n in range(6)]
    lab(TIME + HEIGHT + SIZE, "time,height,size,batch", rows + ENDS)
    status = lab(TIME + SIZE).status()
    assert status.verdict == "searching"
    assert "height is no longer a parameter" in status.notices[0].cause
    assert lab(TIME + SIZE + "[conditions]\nheight_mm = 13\n").status().verdict == "searching"


def test_samples_that_shared_a_deleted_parameter_still_confirm(lab):
    rows = [(10, 8, 19.5 + n / 5, 1 + n // 3) for n in range(6)]
    lab(TIME + HEIGHT + SIZE, "time,height,size,batch", rows + ENDS)
    assert lab(TIME + SIZE).status().verdict == "met"


@pytest.mark.parametrize(
    ("heading", "verdict"),
    [("Rig", "searching"), ("operator", "searching"), ("cell", "searching"), ("quality", "met")],
)
def test_a_label_that_splits_the_replicates_stops_met_unless_it_is_a_remark(lab, heading, verdict):
    rows = [(t, 15 + t / 2 + (n % 2 - 0.5) * 9 + n % 3 / 5, n // 4, "AB"[n % 2]) for n, t in TWENTY]
    status = lab(TIME + SIZE, f"time,size,batch,{heading}", rows).status()
    assert status.verdict == verdict
    assert (f"goes with {heading.casefold()}" in status.reason) == (verdict != "met")


def test_a_limit_of_the_instrument_stays_one_from_typing_to_export_and_back(lab, plal, tmp_path):
    spec = TIME + SIZE + "[outputs.pdi]\nmax = 0.3\n"
    rows = [(3, 13, "<0.01"), (9, 19, "≤ 0.01"), (20, "> 1 um", 0.4), (28, ">1000", ">0.3")]
    campaign = lab(spec, "time,size,pdi", rows)
    (vial,) = campaign.make(time=10, vials=1).samples
    assert "pdi <0.05" in plal("record", campaign.folder, vial, "size=20", "pdi=<0,05").out
    with pytest.raises(PlalError, match="already has pdi = <0"):
        campaign.record(vial, pdi=0.05)
    assert plal("show", campaign.folder, vial, "--json").json["values"]["pdi"] == "<0.05"
    assert campaign.status().orders[0].vials == {vial: "pass"}
    table = campaign.samples()
    assert list(table["size"]) == [13, 19, ">1000", ">1000", 20]
    assert campaign.assess({"time": 28}).measured["size"].sign == ">"
    assert "&gt;1000" in campaign.report().read_text(encoding="utf-8")
    for name in ("all.csv", "all.xlsx"):
        campaign.export(tmp_path / name)
        assert campaign.import_files(tmp_path / name).files[0].known == 5
        with Campaign.create(tmp_path / f"from {name}", campaign.spec) as other:
            other.import_files(tmp_path / name)
            assert other.samples()[["size", "pdi"]].equals(table[["size", "pdi"]])
    in_microns = spec.replace('"nm"', '"um"\nearlier = { factor = 0.001 }')
    assert lab(in_microns).samples()["size"][2] == ">1"


def test_the_zoo_says_that_it_takes_a_limit_for_a_number(lab, monkeypatch):
    monkeypatch.setattr("plal.recommender.zoo.comparison.installed", lambda: ["linear"])
    campaign = lab(TIME + SIZE, "time,size", [(3, "<5"), *((t, t) for t in range(8, 30, 4))])
    said = "For size, each result such as <5 counts as its limit."
    assert said in campaign.retrain().summary[-1]
    assert said in campaign.compare().notes[-1]


def test_a_limit_that_the_shell_took_for_a_file_takes_nothing_back(lab, plal, tmp_path):
    campaign = lab(TIME + SIZE, "time,size", [(3, 13)])
    words = ["record", str(campaign.folder), campaign.samples()["sample"][0], "--why", "slip"]
    command = [sys.executable, "-m", "plal", *words, "size="]
    with (tmp_path / "1000").open("w") as file:
        ended = subprocess.run(command, cwd=tmp_path, stdout=file, stderr=subprocess.PIPE)
    assert b'"size=>1000"' in ended.stderr
    assert campaign.samples()["size"][0] == 13
    assert "typed for size is taken back" in plal(*words, "size=").out


def test_an_order_keeps_the_goals_that_it_was_placed_for(lab):
    campaign = lab(TIME + SIZE)
    (usual,) = campaign.make(time=10, vials=1).samples
    (special,) = campaign.make(time=20, vials=1, wish={"size": "30+-1"}).samples
    campaign.set_goals(size=50)
    campaign.record(usual, size=21)
    campaign.record(special, size=30.5)
    assert [one.vials for one in campaign.status().orders] == [{usual: "pass"}, {special: "pass"}]
    renamed = '[outputs.d]\nmax = 1\nunit = "um"\nearlier = { name = "size", factor = 0.001 }\n'
    status = lab(TIME + renamed).status()
    assert f"for d 0.02 ± 0.004 um: {usual} pass" in status.orders[0].in_words(status.spec)


def test_a_wish_keeps_the_other_goals_until_they_are_lifted(lab, plal):
    rows = [(time, 10 + time, time / 10) for time in (3, 8, 12, 17, 22, 28)]
    campaign = lab(TIME + SIZE + "[outputs.pdi]\nmax = 1.2\n", "time,size,pdi", rows)
    shown = plal("recommend", campaign.folder, "size=35").out
    assert "Kept from the campaign: pdi at most 1.2. To lift one, wish for pdi=any." in shown
    assert "No recipe listed here is likely" in shown
    assert "Lifted: pdi" in plal("recommend", campaign.folder, "size=35", "pdi=any").out
    assert campaign.recommend(size=35, pdi="any")[0].chance_on_target > 0.9
    with pytest.raises(PlalError, match="nothing is asked for"):
        campaign.set_goals(size="any", pdi="any")
    assert campaign.set_goals(pdi="any").keys() == {"size"}


def test_a_warm_start_is_shown_and_answers_before_any_result(lab, plal, tmp_path):
    rows = "".join(f"{time},{10 + time + time % 3 / 4}\n" for time in range(2, 30, 2))
    (tmp_path / "gold.csv").write_text(f"time,size\n{rows}")
    campaign = lab(f"warm_start = '../gold.csv'\n{TIME}{SIZE}")
    assert campaign.recommend(size=30)[0].recipe["time"] == pytest.approx(20, abs=3)
    for command in (["status"], ["recommend"], ["predict", "time=5"]):
        shown = plal(command[0], campaign.folder, *command[1:]).out
        assert "A warm start is in use: 14 rows from ../gold.csv" in shown
    assert "A warm start is in use" in campaign.report().read_text(encoding="utf-8")
