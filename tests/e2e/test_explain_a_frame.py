import csv
import json

import numpy as np
import pytest

import crowdview as api

SIZES = ("--min-height", 56, "--max-height", 130)


@pytest.mark.parametrize(
    ("method", "model"),
    [("crowd", "network"), ("crowd", "dpm"), ("paper", "dpm"), ("full-body", "dpm")],
)
def test_what_is_accepted_is_what_is_detected(short_demo, method, model):
    settings = api.Settings(method, model, heights=api.Heights(56, 130))
    with api.open_footage(short_demo.video) as footage:
        table = api.run_table(api.detect(footage, settings, range(4, 5)))
        told = api.explain(footage, 4, settings)["hypotheses"]
    accepted = [h for h in told if h["accepted"]]
    assert len(accepted) > 3
    assert [h["id"] for h in accepted] == table["id"].tolist()
    assert [h["detector"] for h in accepted] == table["detector"].tolist()
    assert [h["score"] for h in accepted] == table["score"].tolist()
    assert [h["box"][0] for h in accepted] == table["x"].tolist()


def test_the_command_agrees_with_detect(crowdview, short_demo, tmp_path):
    crowdview("detect", short_demo.video, "--frames", "3", "-o", tmp_path / "d.txt", *SIZES)
    account = json.loads(
        crowdview("explain", short_demo.video, "--frame", 3, "--json", *SIZES).stdout
    )
    boxes = [h["box"] for h in account["hypotheses"] if h["accepted"]]
    written = api.read_labels(tmp_path / "d.txt").labels.boxes.box
    assert np.allclose(np.sort(boxes, axis=0), np.sort(written, axis=0), atol=0.01)
    assert account["steps"][0]["kind"] == "responses"


def test_a_frame_that_is_not_there_is_refused(crowdview, short_demo):
    result = crowdview("explain", short_demo.video, "--frame", 99)
    assert (result.returncode, result.stdout) == (1, "")
    assert "99" in result.stderr
    assert "Traceback" not in result.stderr


def test_a_script_scores_a_run_and_writes_its_table(short_demo, tmp_path):
    settings = api.Settings("paper", heights=api.Heights(56, 130))
    with api.open_footage(short_demo.video) as footage:
        run = api.detect(footage, settings, range(2, 4))
    score = api.evaluate_run(api.read_labels(short_demo.truth), run)
    assert score.frames.tolist() == [2, 3]
    assert score.ap > 0.3

    table = api.run_table(run)
    api.write_run_table(run, tmp_path / "run.csv")
    rows = list(csv.DictReader((tmp_path / "run.csv").read_text().splitlines()))
    assert list(rows[0]) == list(table)
    assert sum(name.startswith("block_") for name in table) == 15
    for name in ("frame", "head_x", "block_legs", "detector_full_body"):
        assert [float(row[name]) for row in rows] == pytest.approx(table[name], rel=1e-6)
    with pytest.raises(api.CrowdviewError, match="already exists"):
        api.write_run_table(run, tmp_path / "run.csv")
