import json

import pytest

from tests.gui.labels import write_mot

ZONES = {
    "lines": [{"name": "door", "points": [[96, 96], [96, 0]]}],
    "zones": [{"name": "hall", "points": [[120, 50], [192, 50], [192, 96], [120, 96]]}],
}


@pytest.fixture
def zones(tmp_path):
    (tmp_path / "zones.json").write_text(json.dumps(ZONES))
    return tmp_path / "zones.json"


def test_true_tracks_give_exact_counts_and_reports(crowdview, numbered_clip, zones, tmp_path):
    rows = [(f, track, (f + 10 * track, 40, 16, 40), 1) for f in range(1, 121) for track in (1, 2)]
    rows += [(f, 3, (170 - f, 40, 16, 40), 1) for f in range(1, 121)]
    tracks = write_mot(tmp_path / "gt.txt", rows)
    table, page = tmp_path / "counts.csv", tmp_path / "summary.html"
    reports = ("--csv", table, "--interval", 2, "--html", page, "--start", "2026-03-14 09:30")
    done = crowdview(
        "count", numbered_clip, "--zones", zones, "--tracks", tracks, "--json", *reports
    )
    counts = json.loads(done.stdout)
    assert counts["lines"] == {"door": {"forward": 2, "backward": 1}}
    assert (counts["zones"]["hall"]["peak"], counts["zones"]["hall"]["visits"]) == (2, 3)
    second = '"2026-03-14 09:30:02","2026-03-14 09:30:04",100,3,2,1,1,1'
    assert table.read_text("utf-8").splitlines()[2] == second
    assert "<td>door</td><td>2</td><td>1</td><td>to the right</td>" in page.read_text("utf-8")


def test_boxes_without_tracks_are_refused(crowdview, numbered_clip, zones, tmp_path):
    loose = write_mot(tmp_path / "det.txt", [(f, -1, (f, 40, 16, 40), 0.9) for f in range(1, 121)])
    table = tmp_path / "counts.csv"
    done = crowdview("count", numbered_clip, "--zones", zones, "--tracks", loose, "--csv", table)
    assert (done.returncode, done.stdout, table.exists()) == (1, "", False)
    assert "det.txt: Its boxes are not linked into tracks" in done.stderr


def test_people_are_found_in_the_footage_alone(crowdview, short_demo, zones):
    everywhere = [[-99, -99], [9999, -99], [9999, 9999], [-99, 9999]]
    zones.write_text(json.dumps({"zones": [{"name": "all", "points": everywhere}]}))
    done = crowdview("count", short_demo.video, "--zones", zones, "--json")
    assert json.loads(done.stdout)["zones"]["all"]["peak"] > 0
