import csv
import shutil

import numpy as np
import pytest

from crowdview.core.detections import Detections, FrameResult
from crowdview.core.files import bundled
from crowdview.core.parts import PartType
from crowdview.diagnose.run_table import run_table, write_run_table
from crowdview.pipeline import recipe
from crowdview.pipeline.background import BackgroundDetection, DetectionRequest
from crowdview.pipeline.runs import DetectedRun, restore_run
from crowdview.pipeline.settings import Settings
from crowdview.project import Project
from tests.project.support import assert_same_rows, hypotheses, reopened


@pytest.fixture
def project(tmp_path):
    project = Project.new()
    project.save_as(tmp_path / "p.crowdview")
    return project


@pytest.fixture
def run(tmp_path):
    model = shutil.copy(bundled("models", "person.npz"), tmp_path / "model.npz")
    return DetectedRun.prepare(Settings(model=model))


def restored(project):
    project = reopened(project)
    (stored,) = project.runs
    return restore_run(stored, project)


def test_a_run_reads_the_same_whether_unsaved_saved_or_reopened(project, run):
    random, latest, frames = np.random.default_rng(0), {}, np.arange(1, 41)

    def check(run):
        found = [latest.get(frame, hypotheses(0)) for frame in frames]
        assert run.analysed(frames).tolist() == [frame in latest for frame in frames]
        assert run.counts(frames, 0.5).tolist() == [(f.score >= 0.5).sum() for f in found]
        boxes = run.labels().boxes
        assert np.array_equal(boxes.box, np.concatenate([f.box for f in found]))
        types = [PartType(d).key for f in found for d in f.part_type]
        assert [given["detector"] for given in boxes.attributes] == types
        for frame, expected in latest.items():
            assert_same_rows(run.hypotheses(frame), expected)

    for seed in range(40):
        frame = int(random.integers(1, 30))
        latest[frame] = hypotheses(int(random.integers(0, 5)), seed)
        run.put(FrameResult(frame, latest[frame]))
        if seed % 7 == 4:
            run.save(project.runs)
        check(run)
    run.save(project.runs)
    again = restored(project)
    check(again)
    assert (again.settings.to_json(), again.finished) == (run.settings.to_json(), False)


@pytest.mark.parametrize("change", ["model", "no model", "version", "code"])
def test_a_run_made_in_another_way_keeps_only_its_boxes(project, run, change, monkeypatch):
    run.put(FrameResult(1, hypotheses(3)))
    run.save(project.runs)
    if change == "model":
        with run.settings.model.open("ab") as file:
            file.write(b"\0")
    elif change == "no model":
        run.settings.model.unlink()
    elif change == "code":
        monkeypatch.setattr("crowdview.pipeline.recipe.code_identity", lambda: "edited")
    else:
        monkeypatch.setattr("crowdview.pipeline.recipe.version", lambda _: "99")
    again = restored(project)
    assert not isinstance(again, DetectedRun)
    assert (again.name, len(again.on_frame(1))) == ("crowd (earlier)", 3)


def test_a_run_is_not_resumed_by_a_subprocess_with_other_code(run, tmp_path):
    request = DetectionRequest(tmp_path, run.settings, recipe=run.recipe | {"code": "older"})
    detection = BackgroundDetection(request)
    detection.wait()
    (ended,) = detection.events()
    assert "crowdview has changed" in ended.error


def test_another_onnx_runtime_is_other_code(monkeypatch):
    before, installed = recipe.code_identity(), recipe.version
    monkeypatch.setattr(recipe, "version", lambda n: "99" if n == "onnxruntime" else installed(n))
    assert recipe.code_identity.__wrapped__() != before


@pytest.mark.parametrize("lacking", ["part_boxes", "detector_scores", "filled", "track"])
def test_a_stored_run_may_gain_and_lack_columns(project, run, lacking, tmp_path):
    columns = hypotheses(2).columns() | {"age": np.array([30, 41])}
    del columns["block_scores"], columns[lacking]
    stored = project.runs.start(run.name, run.recipe)
    stored.put(1, Detections.build())
    stored.put(2, Detections.build(**columns))
    again = restored(project)
    assert np.array_equal(again.labels().boxes.box, columns["box"])
    table = run_table(again)
    assert table["age"].tolist() == [30, 41]
    assert {len(column) for column in table.values()} == {2}
    write_run_table(again, tmp_path / "run.csv")
    rows = csv.DictReader((tmp_path / "run.csv").read_text().splitlines())
    assert [row["age"] for row in rows] == ["30", "41"]


def test_other_settings_or_footage_make_another_run(run):
    assert run.is_made_as(DetectedRun(run.settings, run.detector).recipe)
    assert not run.is_made_as(DetectedRun(run.settings.with_method("paper"), run.detector).recipe)
    assert not run.is_made_as(DetectedRun(run.settings, run.detector, "other").recipe)
