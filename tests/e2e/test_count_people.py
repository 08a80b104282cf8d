import json

import pytest

from crowdview.core.errors import CrowdviewError
from tests.gui.labels import write_mot
from tests.pipeline.commands import run_command
from tests.pipeline.stage import walk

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
    assert counts["min_height"] is None
    assert (counts["zones"]["hall"]["peak"], counts["zones"]["hall"]["visits"]) == (2, 3)
    second = '"2026-03-14 09:30:02","2026-03-14 09:30:04",100,3,2,1,1,1'
    assert table.read_text("utf-8").splitlines()[2] == second
    assert "<td>door</td><td>2</td><td>1</td><td>to the right</td>" in page.read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--csv", "counts.csv"], "det.txt: Its boxes are not linked into tracks"),
        (["--csv", "counts.csv", "--events", "counts.csv"], "given for two outputs"),
        (["--html", "zones.json", "--force"], "one of the inputs"),
        (["--cutoff", "nan"], "finite"),
        (["--min-height", "60"], "Leave out the detector options"),
    ],
)
def test_bad_input_writes_nothing(numbered_clip, zones, tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    loose = write_mot(tmp_path / "det.txt", [(f, -1, (f, 40, 16, 40), 0.9) for f in range(1, 121)])
    with pytest.raises(CrowdviewError, match=message):
        run_command("count", numbered_clip, "--zones", zones, "--tracks", loose, *options)
    assert sorted(tmp_path.iterdir()) == [loose, zones]


def test_people_are_found_in_the_footage_alone(zones, tmp_path, capsys):
    zones.write_text(json.dumps({"lines": [{"name": "door", "points": [[50, 0], [50, 176]]}]}))
    clip = walk(tmp_path / "walk.mp4", 12)
    run_command("count", clip, "--zones", zones, "--json", "--min-height", 70)
    counts = json.loads(capsys.readouterr().out)
    assert counts["lines"]["door"] == {"forward": 1, "backward": 0}
    assert (counts["min_height"], counts["max_height"]) == (70, None)


def test_counts_and_clips_state_the_smallest_person_searched_for(zones, tmp_path, capsys):
    clip, page = walk(tmp_path / "walk.mp4", 2), tmp_path / "summary.html"
    run_command("count", clip, "--zones", zones, "--html", page)
    usual = "People under 20 px tall were not searched for."
    assert usual in capsys.readouterr().out
    assert usual in page.read_text("utf-8")
    sizes = "--min-height", 70, "--max-height", 90
    said = run_command("render", clip, "-o", tmp_path / "clip.mp4", "--pixelate", *sizes)
    assert "People under 70 px or over 90 px tall were not searched for." in said
