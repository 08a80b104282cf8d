"""Another detector's raw boxes, in place of a detector."""

import json
import shutil

import numpy as np
import pytest

import crowdview
from crowdview import CrowdviewError, Settings
from crowdview.formats import write_labels
from tests.pipeline.commands import run_command
from tests.pipeline.raw_boxes import FRAMES, UNTRACKED, table, write_raw


def test_nms_keeps_each_frames_own_boxes_and_scores(blank, tmp_path):
    found = table(blank, write_raw(tmp_path / "raw.txt"), **UNTRACKED)
    assert found["x"] == pytest.approx([x + 2 * f for f in range(1, 7) for x in (20, 150)])
    assert found["score"] == pytest.approx([0.9, 0.7] * FRAMES)
    assert set(found["track"]) == {-1}
    assert len(table(blank, tmp_path / "raw.txt", most_overlap=0.7, **UNTRACKED)["x"]) == 3 * FRAMES


@pytest.mark.parametrize("method", ["nms", "crowd"])
def test_the_command_tracks_them_through_a_frame_that_has_none(blank, tmp_path, method):
    raw = write_raw(tmp_path / "raw.txt", (0.99, 0.9, 0.99), frames=[1, 2, 3, 5, 6])
    out = tmp_path / "out.txt"
    run_command(
        "detect", blank, "-o", out, "--candidates", raw, "--method", method, "--cutoff", 0.5
    )
    rows = np.loadtxt(out, delimiter=",")
    assert sorted(map(tuple, rows[:, :2])) == [(f, t) for f in range(1, 7) for t in (1, 2)]


def test_the_trace_names_the_box_that_suppressed(blank, tmp_path):
    settings = Settings("nms", candidates=write_raw(tmp_path / "raw.txt"))
    double = crowdview.explain(blank, 3, settings)["hypotheses"][1]
    assert (double["outcome"], double["by"], double["box"][0]) == ("suppressed", 1, 32)
    assert "IoU of 0.67" in double["reason"]


@pytest.mark.parametrize(("format", "name"), [("coco", "raw.json"), ("yolo", "raw")])
def test_other_formats_give_the_same(blank, tmp_path, format, name):
    mot = write_raw(tmp_path / "raw.txt")
    with crowdview.open_footage(blank) as footage:
        write_labels(crowdview.read_labels(mot).labels, tmp_path / name, format, footage=footage)
    ours, theirs = table(blank, mot, **UNTRACKED), table(blank, tmp_path / name, **UNTRACKED)
    assert theirs["x"] == pytest.approx(ours["x"], abs=0.01)


@pytest.mark.parametrize(
    ("scores", "kept", "note"),
    [((2, 1, 0), [0.881, 0.5], "log-odds"), ((90, 80, 7), [0.9, 0.07], "percentages")],
)
def test_scores_on_other_scales_keep_their_order(blank, tmp_path, caplog, scores, kept, note):
    found = table(blank, write_raw(tmp_path / "raw.txt", scores), **UNTRACKED)
    assert found["score"][:2] == pytest.approx(kept, abs=1e-3)
    assert note in caplog.text


def test_changed_candidates_are_never_served_stored_results(blank, tmp_path):
    raw = write_raw(tmp_path / "raw.txt")
    table(blank, raw, **UNTRACKED)
    assert table(blank, write_raw(raw, (0.6, 0.5, 0.4)), **UNTRACKED)["score"].max() < 0.61


def test_a_settings_file_finds_candidates_beside_itself(tmp_path):
    (tmp_path / "s.json").write_text(json.dumps({"method": "nms", "candidates": "raw.txt"}))
    settings = crowdview.load_settings(tmp_path / "s.json")
    assert settings.candidates == tmp_path / "raw.txt"
    assert Settings.from_json(settings.to_json()).to_json() == settings.to_json()
    assert settings.with_model("dpm").candidates is None


def test_what_cannot_work_is_refused(blank, tmp_path):
    raw, out = write_raw(tmp_path / "raw.txt"), tmp_path / "out.txt"
    late, other = write_raw(tmp_path / "late.txt", frames=[90]), shutil.copy(blank, tmp_path)
    for arguments, message in [
        ((blank, "-o", out, "--candidates", raw, "--method", "paper"), "raw.txt does not give"),
        ((blank, "-o", out, "--candidates", raw, "--model", "network"), "one or the other"),
        ((blank, "-o", out, "--candidates", late), "after the last frame"),
        ((blank, "-o", out, "--candidates", blank), "not a label file"),
        ((blank, "-o", raw, "--candidates", raw, "--force"), "raw.txt"),
        (
            (blank, shutil.move(other, tmp_path / "b.mp4"), "-o", tmp_path, "--candidates", raw),
            "one footage",
        ),
    ]:
        with pytest.raises(CrowdviewError, match=message):
            run_command("detect", *arguments)
    assert not out.exists()


def test_final_boxes_show_what_was_suppressed_and_by_whom(blank, tmp_path, capsys):
    raw, final = write_raw(tmp_path / "raw.txt"), tmp_path / "final.txt"
    # The first raw box, rounded differently, and one that is no raw box.
    final.write_text("1,-1,23.4,41,30,80,0.85\n1,-1,201,41,30,80,0.3\n")
    run_command("explain", blank, "--frame", 1, "--json", "--candidates", raw, "--final", final)
    found = json.loads(capsys.readouterr().out)["hypotheses"]
    assert [(each["outcome"], each["by"]) for each in found] == [
        ("accepted", None), ("suppressed", 1), ("rejected", None), ("accepted", None)
    ]  # fmt: skip
    kept = crowdview.run_table(crowdview.detect(blank, Settings(candidates=raw, final=final)))
    assert [*kept["x"], *kept["score"]] == pytest.approx([22.4, 200, 0.85, 0.3])
    with pytest.raises(CrowdviewError, match="needs --candidates"):
        run_command("explain", blank, "--frame", 1, "--final", final)


def test_soft_nms_lowers_the_doubles_score(blank, tmp_path):
    found = table(blank, write_raw(tmp_path / "raw.txt"), "soft-nms", sigma=0.5, **UNTRACKED)
    assert found["score"][:3] == pytest.approx([0.9, 0.8 * np.exp(-((2 / 3) ** 2) / 0.5), 0.7])
