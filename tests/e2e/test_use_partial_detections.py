"""Detections that cover only some frames, or that are cut off at a score."""

import json
from types import SimpleNamespace

import pytest

from crowdview.cli.detect_batch import open_output
from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable
from crowdview.footage import open_footage
from crowdview.formats import read_labels
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.settings import Settings
from tests.gui.labels import FOUND, MISSED, STRAY, WEAK, write_mot, write_truth
from tests.pipeline.commands import run_command, run_detect
from tests.pipeline.stage import film, picture


def write_tracks(path, frames):
    people = list(enumerate((FOUND, MISSED), 1))
    return write_mot(path, [(f, track, box, 0.9) for f in frames for track, box in people])


@pytest.mark.parametrize("frames", [range(1, 31), range(1, 31, 5)])
def test_frames_that_were_not_analysed_are_not_counted_as_empty(
    numbered_clip, tmp_path, capsys, frames
):
    zones, table = tmp_path / "zones.json", tmp_path / "counts.csv"
    zones.write_text(json.dumps({"lines": [{"points": [[96, 96], [96, 0]]}]}))
    tracks = write_tracks(tmp_path / "det.txt", frames)
    options = ("--tracks", tracks, "--json", "--csv", table, "--interval", 2)
    said = run_command("count", numbered_clip, "--zones", zones, *options)
    assert f"cover {len(frames)} of 120 frames" in said
    assert json.loads(capsys.readouterr().out)["frames_analysed"] == len(frames)
    assert table.read_text("utf-8").splitlines()[-1].endswith(',0,"","",""')


def test_the_audit_speaks_only_for_the_frames_that_were_analysed(numbered_clip, tmp_path, capsys):
    truth, found = write_truth(tmp_path / "gt.txt"), write_tracks(tmp_path / "d.txt", range(1, 31))
    assert "Audited 30 of 120" in run_command("audit", numbered_clip, truth, "--detections", found)
    assert capsys.readouterr().out == "Nothing looks wrong on the audited frames.\n"
    found.write_text("")
    with pytest.raises(CrowdviewError, match="Nothing was audited"):
        run_command("audit", numbered_clip, truth, "--detections", found)


@pytest.mark.parametrize("through_project", [False, True])
@pytest.mark.parametrize(
    ("tracks", "kept"), [((1, 2, -1, 3), [0.9, 0.5]), ((-1, -1, -1, -1), [0.9, 0.5, 0.8])]
)
def test_a_cutoff_leaves_out_weak_boxes_and_loose_ones_among_tracks(
    tmp_path, tracks, kept, through_project
):
    rows = zip([1] * 4, tracks, (FOUND, MISSED, STRAY, WEAK), (0.9, 0.5, 0.8, 0.4), strict=True)
    source = write_mot(tmp_path / "det.txt", rows)
    if through_project:
        run_command("convert", source, source := tmp_path / "p.crowdview")
    output = tmp_path / ("cut.crowdview" if through_project else "cut.txt")
    run_command("convert", source, output, "--cutoff", 0.5)
    run_command("convert", output, tmp_path / "out.txt")
    assert read_labels(tmp_path / "out.txt").labels.boxes.score.tolist() == kept


def test_a_cutoff_leaves_truth_whole(tmp_path):
    run_command("convert", write_truth(tmp_path / "gt.txt"), tmp_path / "out.txt", "--cutoff", 5)
    assert len(read_labels(tmp_path / "out.txt").labels.boxes) == 240


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    pictures = (picture((20 + 8 * step, 50)) for step in range(8))
    return film(tmp_path_factory.mktemp("camera") / "video.mp4", pictures)


@pytest.mark.parametrize(("method", "cutoff"), [("crowd", 0.5), ("crowd", 0), ("full-body", 0)])
def test_detect_cuts_off_as_convert_does(clip, tmp_path, monkeypatch, method, cutoff):
    monkeypatch.chdir(tmp_path)
    options = ("--method", method, "--model", "dpm")  # It leaves weak boxes even on a plain clip.
    run_detect(clip, *options, "-o", "all.txt")
    run_command("convert", "all.txt", "later.txt", "--cutoff", cutoff)
    for output in ("cut.txt", "cut.crowdview"):
        run_detect(clip, *options, "-o", output, "--cutoff", cutoff)
    run_command("convert", "cut.crowdview", "project.txt")
    whole, later, cut, project = (
        (tmp_path / f"{name}.txt").read_text() for name in ("all", "later", "cut", "project")
    )
    assert 0 < len(cut) < len(whole)
    assert cut == later == project


def test_loose_boxes_before_the_first_track_are_left_out_too(clip, tmp_path):
    def result(frame, track):
        boxes = BoxTable.build([frame], [FOUND], score=[0.9], track=[track])
        return SimpleNamespace(frame=frame, table=lambda: boxes)

    output = tmp_path / "out.txt"
    with (
        open_footage(clip) as footage,
        open_output(output, footage, FramePipeline(Settings()), False, None, cutoff=0) as put,
    ):
        for frame, track in enumerate((-1, -1, 7, -1), 1):
            put(result(frame, track))
    assert read_labels(output).labels.boxes.frame.tolist() == [3]


def test_a_result_with_another_cutoff_is_not_up_to_date(clip, tmp_path):
    command = (clip.parent, "-o", tmp_path / "out", "--force")
    run_detect(*command, "--cutoff", 0.5)
    assert "up to date" in run_detect(*command, "--cutoff", 0.5)
    assert "up to date" not in run_detect(*command)
