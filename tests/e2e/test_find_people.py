import json

import pytest

from crowdview.core.errors import CrowdviewError
from crowdview.project import Project
from crowdview.tracking.appearance import AppearanceModel
from tests.gui.labels import write_mot
from tests.pipeline.commands import run_command
from tests.pipeline.dressed import box_of


@pytest.fixture
def find(dressed, capsys):
    def run(*options, source=None):
        given = [source] if source else [dressed[0], "--tracks", dressed[1]]
        run_command("find", *given, *options, "--json")
        return json.loads(capsys.readouterr().out)["matches"]

    return run


def tracks(matches):
    return [match["track"] for match in matches]


@pytest.fixture
def project(dressed, tmp_path):
    run_command("convert", dressed[1], tmp_path / "p.crowdview", "--footage", dressed[0])
    return tmp_path / "p.crowdview"


def test_every_other_track_is_ranked_under_its_own_number(find):
    best, *rest = matches = find("--like", 5)
    assert (best["track"], best["first"], best["last"], best["together"]) == (30, 13, 20, False)
    assert best["box"] == list(box_of(30, best["frame"]))
    assert {match["track"]: match["together"] for match in rest} == {7: True, 12: False}
    assert best["score"] > rest[0]["score"] >= rest[1]["score"]
    assert find("--like", "2:30,40") == matches


@pytest.mark.parametrize(
    ("clothes", "expected"),
    [("Red", [5, 30]), ("blue", [5, 12, 30]), ("blue top and black trousers", [12]), ("pink", [])],
)
def test_people_are_found_by_what_they_wear(find, clothes, expected):
    assert sorted(tracks(find("--wearing", clothes))) == expected


def test_boxes_without_tracks_are_searched_one_by_one(find, dressed, tmp_path):
    rows = [(frame, -1, box_of(track, frame), 1) for track, frame in ((5, 2), (7, 2), (30, 15))]
    given = "--tracks", write_mot(tmp_path / "loose.txt", rows)
    matches = find(*given, "--like", "2:30,40", source=dressed[0])
    assert [(match["track"], match["frame"]) for match in matches] == [(-1, 15), (-1, 2)]


def test_a_project_keeps_the_appearances_and_its_flags_hold(find, project, monkeypatch):
    with Project.open(project) as opened:
        opened.records("flag").add({"frame": 3, "box": box_of(7, 3), "note": ""})
    first = find("--like", 5, source=project)
    assert tracks(first) == [30, 12]
    monkeypatch.delattr(AppearanceModel, "describe")
    assert find("--like", 5, source=project) == first


def test_counts_of_a_project_follow_its_corrections(dressed, project, tmp_path, capsys):
    def forward(*given):
        run_command("count", *given, "--json")
        return json.loads(capsys.readouterr().out)["lines"]["door"]["forward"]

    door = {"name": "door", "points": [[100, 90], [100, 0]]}
    (tmp_path / "zones.json").write_text(json.dumps({"lines": [door]}))
    as_labels = dressed[0], "--tracks", project, "--zones", tmp_path / "zones.json"
    with pytest.raises(CrowdviewError, match="no lines or zones"):
        forward(project)
    assert forward(*as_labels) == 0
    with Project.open(project) as opened:
        opened.records("place").add({"kind": "line", **door})
        early, late = ({"frame": f, "box": box_of(t, f)} for t, f in ((5, 4), (30, 16)))
        opened.records("correction").add({"kind": "join", **early, "other": late})
    assert forward(project) == forward(*as_labels) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "Give one of"),
        (["--like", 5, "--wearing", "red"], "Give one of"),
        (["--like", 6], "Nobody has the track number 6"),
        (["--like", "her"], "TRACK or FRAME:X,Y"),
        (["--like", "2:200,5"], "Nobody is followed at 200,5"),
        (["--like", "99:30,40"], "There is no frame 99"),
        (["--wearing", "tartan"], "The colours are black"),
        (["--like", 5, "--exact"], "Leave out the detector options"),
    ],
)
def test_a_bad_query_is_refused(find, options, message):
    with pytest.raises(CrowdviewError, match=message):
        find(*options)
