"""Another detector's raw boxes, in place of a detector."""

import json
import shutil

import numpy as np
import pytest

import crowdview
from crowdview import CrowdviewError, Settings
from crowdview.formats import write_labels
from tests.pipeline.commands import run_command
from tests.pipeline.stage import film, picture

FRAMES = 6
UNTRACKED = {"longest_gap": 0}


@pytest.fixture(scope="module")
def clip(tmp_path_factory):
    return film(tmp_path_factory.mktemp("clip") / "clip.mp4", [picture()] * FRAMES)


def write_raw(path, scores=(0.9, 0.8, 0.7), frames=range(1, FRAMES + 1)):
    """On each frame: a walker, a double of them with an IoU of 2/3, and someone apart."""
    rows = [
        f"{frame},-1,{x + 2 * frame + 1},41,30,80,{score}\n"
        for frame in frames
        for x, score in zip((20, 26, 150), scores, strict=True)
    ]
    path.write_text("".join(rows))
    return path


def table(clip, raw, method="nms", **changed):
    settings = Settings(method, candidates=raw, changed=changed)
    return crowdview.run_table(crowdview.detect(clip, settings))


def test_nms_keeps_each_frames_own_boxes_and_scores(clip, tmp_path):
    found = table(clip, write_raw(tmp_path / "raw.txt"), **UNTRACKED)
    assert found["x"] == pytest.approx([x + 2 * f for f in range(1, 7) for x in (20, 150)])
    assert found["score"] == pytest.approx([0.9, 0.7] * FRAMES)
    assert set(found["track"]) == {-1}
    assert len(table(clip, tmp_path / "raw.txt", most_overlap=0.7, **UNTRACKED)["x"]) == 3 * FRAMES


@pytest.mark.parametrize("method", ["nms", "crowd"])
def test_the_command_tracks_them_through_a_frame_that_has_none(clip, tmp_path, method):
    raw = write_raw(tmp_path / "raw.txt", (0.99, 0.9, 0.99), frames=[1, 2, 3, 5, 6])
    out = tmp_path / "out.txt"
    run_command("detect", clip, "-o", out, "--candidates", raw, "--method", method, "--cutoff", 0.5)
    rows = np.loadtxt(out, delimiter=",")
    assert sorted(map(tuple, rows[:, :2])) == [(f, t) for f in range(1, 7) for t in (1, 2)]


def test_the_trace_names_the_box_that_suppressed(clip, tmp_path):
    settings = Settings("nms", candidates=write_raw(tmp_path / "raw.txt"))
    double = crowdview.explain(clip, 3, settings)["hypotheses"][1]
    assert (double["outcome"], double["by"], double["box"][0]) == ("suppressed", 1, 32)
    assert "IoU of 0.67" in double["reason"]


@pytest.mark.parametrize(("format", "name"), [("coco", "raw.json"), ("yolo", "raw")])
def test_other_formats_give_the_same(clip, tmp_path, format, name):
    mot = write_raw(tmp_path / "raw.txt")
    with crowdview.open_footage(clip) as footage:
        write_labels(crowdview.read_labels(mot).labels, tmp_path / name, format, footage=footage)
    ours, theirs = table(clip, mot, **UNTRACKED), table(clip, tmp_path / name, **UNTRACKED)
    assert theirs["x"] == pytest.approx(ours["x"], abs=0.01)


@pytest.mark.parametrize(
    ("scores", "kept", "note"),
    [((2, 1, 0), [0.881, 0.5], "log-odds"), ((90, 80, 7), [0.9, 0.07], "percentages")],
)
def test_scores_on_other_scales_keep_their_order(clip, tmp_path, caplog, scores, kept, note):
    found = table(clip, write_raw(tmp_path / "raw.txt", scores), **UNTRACKED)
    assert found["score"][:2] == pytest.approx(kept, abs=1e-3)
    assert note in caplog.text


def test_changed_candidates_are_never_served_stored_results(clip, tmp_path):
    raw = write_raw(tmp_path / "raw.txt")
    table(clip, raw, **UNTRACKED)
    assert table(clip, write_raw(raw, (0.6, 0.5, 0.4)), **UNTRACKED)["score"].max() < 0.61


def test_a_settings_file_finds_candidates_beside_itself(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps({"method": "nms", "candidates": "raw.txt"}))
    settings = crowdview.load_settings(tmp_path / "s.json")
    assert settings.candidates == tmp_path / "raw.txt"
    assert Settings.from_json(settings.to_json()).to_json() == settings.to_json()
    assert settings.with_model("dpm").candidates is None


def test_what_cannot_work_is_refused(clip, tmp_path):
    raw, out = write_raw(tmp_path / "raw.txt"), tmp_path / "out.txt"
    late, other = write_raw(tmp_path / "late.txt", frames=[90]), shutil.copy(clip, tmp_path)
    for arguments, message in [
        ((clip, "-o", out, "--candidates", raw, "--method", "paper"), "raw.txt does not give"),
        ((clip, "-o", out, "--candidates", raw, "--model", "network"), "one or the other"),
        ((clip, "-o", out, "--candidates", late), "after the last frame"),
        ((clip, "-o", out, "--candidates", clip), "not a label file"),
        ((clip, "-o", raw, "--candidates", raw, "--force"), "raw.txt"),
        (
            (clip, shutil.move(other, tmp_path / "b.mp4"), "-o", tmp_path, "--candidates", raw),
            "one footage",
        ),
    ]:
        with pytest.raises(CrowdviewError, match=message):
            run_command("detect", *arguments)
    assert not out.exists()
