import json
import shutil

import numpy as np
import pytest

import crowdview
from crowdview.core.errors import CrowdviewError
from crowdview.pipeline.runs import DetectedRun, restore_run
from crowdview.project import Project
from tests.neural.stand_in import FRAMES, HIDDEN_ON, NAME, STANDER, walker


def detect(footage, model, **settings):
    with crowdview.open_footage(footage) as opened:
        return crowdview.detect(opened, crowdview.Settings("neural", model, **settings))


def test_boxes_are_tracked_and_a_gap_is_filled(shapes, model):
    table = crowdview.run_table(detect(shapes, model))
    assert set(table["detector"]) == {"neural"}
    assert np.bincount(table["track"])[1:].tolist() == [FRAMES, FRAMES]
    assert np.all((table["score"] > 0.9) & (table["score"] < 1))
    (filled,) = np.flatnonzero(table["filled"])
    box = [table[side][filled] for side in ("x", "y", "width", "height")]
    assert table["frame"][filled] == HIDDEN_ON
    assert box == pytest.approx(walker(HIDDEN_ON), abs=1)


def test_other_settings_reuse_the_scans_but_other_weights_do_not(shapes, model, network):
    detect(shapes, model)
    small = detect(shapes, model, heights=crowdview.Heights(largest=40))
    assert small.on_frame(1).box == pytest.approx(np.array([STANDER]))
    assert len(detect(shapes, model, changed={"threshold": 1}).labels().boxes) == 0
    assert network.calls == FRAMES
    (model / "model.safetensors").write_bytes(b"other weights")
    detect(shapes, model)
    assert network.calls == 2 * FRAMES


def test_explain_accepts_what_detect_writes(command, shapes, model):
    options = ("--frame", HIDDEN_ON, "--method", "neural", "--model", model)
    hypotheses = json.loads(command("explain", shapes, "--json", *options).stdout)["hypotheses"]
    assert [h["outcome"] for h in hypotheses] == ["accepted", "suppressed", "filled"]
    accepted = [h["box"] for h in hypotheses if h["accepted"]]
    assert accepted == detect(shapes, model).on_frame(HIDDEN_ON).box.tolist()
    assert "neural" in command("explain", shapes, *options).stdout


def test_count_audit_and_render_use_it(command, shapes, model, tmp_path):
    options = ("--method", "neural", "--model", model)
    zones = tmp_path / "zones.json"
    zones.write_text('{"zones": [{"name": "all", "points": [[0,0],[160,0],[160,120],[0,120]]}]}')
    counts = json.loads(command("count", shapes, "--zones", zones, "--json", *options).stdout)
    assert counts["zones"]["all"]["peak"] == 2

    truth = tmp_path / "truth.txt"
    rows = truth.read_text().splitlines(keepends=True)
    truth.write_text("".join(row for row in rows if row.split(",")[1] != "1"))
    findings = json.loads(command("audit", shapes, truth, "--json", *options).stdout)["findings"]
    assert any(f["box"] == pytest.approx(walker(f["frame"]), abs=2) for f in findings)

    still = tmp_path / "still.png"
    command("render", shapes, "-o", still, "--frames", "1:1", "--pixelate", *options)
    with crowdview.open_footage(shapes) as before, crowdview.open_footage(still) as after:
        x, y, _, height = walker(1)
        edge = np.s_[y : y + height, x - 1 : x + 1]
        assert not np.array_equal(before.read(1)[edge], after.read(1)[edge])


def test_it_says_before_it_downloads_and_downloads_once(command, shapes, network, hub, tmp_path):
    words = ("detect", shapes, "-o", tmp_path / "found.txt", "--method", "neural", "--model", NAME)
    assert command(*words).stderr.startswith(f"Downloading {NAME} from Hugging Face")
    (hub / "requests").unlink()
    assert "Downloading" not in command(*words, "--force").stderr
    assert not (hub / "requests").exists()


@pytest.mark.parametrize("options", [(), ("--method", "neural")])
def test_a_settings_file_starts_no_download(command, shapes, hub, tmp_path, options):
    sent = tmp_path / "sent.json"
    sent.write_text(json.dumps({"method": "neural", "model": NAME}))
    with pytest.raises(CrowdviewError, match=f"run with --method neural --model {NAME}"):
        command("detect", shapes, "-o", tmp_path / "found.txt", "--settings", sent, *options)
    assert not (hub / "requests").exists()


def test_a_project_opens_without_its_model(command, shapes, network, hub, tmp_path):
    path = tmp_path / "sent.crowdview"
    command("detect", shapes, "-o", path, "--method", "neural", "--model", NAME)
    (hub / "requests").unlink()
    project = Project.open(path)
    (stored,) = project.runs
    assert isinstance(restore_run(stored, project), DetectedRun)
    shutil.rmtree(hub / "cache")
    assert len(restore_run(stored, project).labels().boxes) == 2 * FRAMES
    assert not (hub / "requests").exists()
    project.close()


def test_a_method_refuses_a_model_that_lacks_its_columns(shapes):
    with pytest.raises(CrowdviewError, match=r"paper method needs.*part boxes"):
        crowdview.detect(shapes, crowdview.Settings("paper", NAME))


def test_the_crowd_method_works_on_plain_boxes(shapes, model):
    run = crowdview.detect(shapes, crowdview.Settings("crowd", model))
    assert run.counts(np.arange(1, FRAMES + 1), 0.5).tolist() == [2] * FRAMES
