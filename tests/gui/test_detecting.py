import multiprocessing

import numpy as np
from PySide6.QtWidgets import QFileDialog, QMessageBox
from typer.testing import CliRunner

from crowdview.cli.app import app
from crowdview.core.parts import PartType
from crowdview.detectors.heights import Heights
from crowdview.evaluate import evaluate
from crowdview.footage import open_footage
from crowdview.gui.debug.frame_panel import FramePanel
from crowdview.gui.session.detection import COMPILING
from crowdview.gui.shell.detect_dialog import DetectDialog
from crowdview.pipeline.background import BackgroundDetection, Compiling
from crowdview.pipeline.frame import FramePipeline
from crowdview.pipeline.runner import DetectionRunner
from crowdview.pipeline.runs import DetectedRun
from crowdview.pipeline.settings import Settings
from tests.footage.clips import copy_packets
from tests.gui.labels import centre
from tests.project.support import assert_same_rows

QUICK = Settings("paper", heights=Heights(56, 130))


def test_people_are_found_scored_and_inspected(user, short_demo):
    session = user.open(short_demo.video, short_demo.truth, settings=lambda: QUICK)
    run = session.runs.shown
    user.wait(lambda: run.finished)
    user.settle()
    assert user.session_view.top_bar.status.text.text() == "Analysed 6 of 6 frames"
    with open_footage(short_demo.video) as footage:
        (direct,) = DetectionRunner(footage, FramePipeline(QUICK), reuse=False).results(range(1, 2))
    assert np.array_equal(session.scene().detections.box, direct.detections.box)
    ap = evaluate(session.truth.source.labels(), run.labels()).ap
    assert session.score.evaluation(run).ap == ap > 0.5

    before = user.pixels()
    user.click(*centre(direct.detections.box[0]))
    assert "Strongest part" in user.shown(FramePanel).details.text.text()
    assert not np.array_equal(user.pixels(), before)
    user.push("Full body")
    scene = session.scene()
    assert PartType.FULL_BODY not in scene.types[scene.shown]

    run.put(direct._replace(detections=direct.detections.take(slice(1))))
    session.runs.filled.emit(run, np.array([1]))
    user.settle()
    assert len(session.scene().detections) == 1
    assert session.score.evaluation(run).ap < ap


def test_detection_follows_the_view_and_can_be_cancelled_and_resumed(user, numbered_clip, tmp_path):
    session = user.open(copy_packets(numbered_clip, tmp_path / "long.mp4", repeats=100))
    arrived = []
    session.runs.filled.connect(lambda run, frames: arrived.append(frames.tolist()))
    session.playhead.seek(6001)
    user.push("Detect…")
    dialog = user.shown(DetectDialog)
    user.pick(dialog.method, "full-body")
    user.push("Detect", dialog)
    run = session.runs.shown
    user.wait(lambda: arrived)
    assert run.name == "full-body"
    assert 6001 in arrived[0]

    session.playhead.seek(3000)
    user.wait(lambda: 3000 in run.frames())
    user.push("Cancel")
    user.wait(lambda: not multiprocessing.active_children())
    done = run.analysed_count
    assert done < 6000
    assert user.session_view.people.describe(2) == "Not analysed yet"

    user.push("Resume")
    user.wait(lambda: run.analysed_count > done)
    frames = np.concatenate(arrived)
    assert len(frames) == len(set(frames))

    multiprocessing.active_children()[0].kill()
    assert "stopped unexpectedly" in user.dismiss_message()
    assert session.detection.resumable() is run


def test_a_model_that_cannot_be_used_is_explained(user, numbered_clip, tmp_path):
    session = user.open(numbered_clip, settings=lambda: Settings(model=tmp_path / "gone.npz"))
    assert "gone.npz" in user.dismiss_message()
    assert not session.runs.all
    assert not session.detection.stage


def test_an_error_in_the_worker_is_shown(user, numbered_clip, tmp_path):
    session = user.open(copy_packets(numbered_clip, tmp_path / "moved.mp4"))
    session.footage.path.unlink()
    session.detection.start(lambda: QUICK)
    assert "moved.mp4 does not exist" in user.shown(QMessageBox).text()


def test_compiling_is_announced(user, numbered_clip, monkeypatch):
    monkeypatch.setattr(BackgroundDetection, "events", lambda self: [Compiling()])
    user.open(numbered_clip, settings=lambda: QUICK)
    status = user.session_view.top_bar.status
    user.wait(lambda: status.text.text().startswith(COMPILING))
    assert status.bar.isVisible()


def test_an_unfinished_run_resumes_on_reopening_and_a_finished_one_is_reused(
    user, short_demo, tmp_path
):
    settings, path = Settings(heights=QUICK.heights), tmp_path / "p.crowdview"
    session = user.open(short_demo.video, short_demo.truth)
    run = DetectedRun.prepare(settings, session.project.file.fingerprint)
    with (
        open_footage(short_demo.video) as footage,
        DetectionRunner(footage, FramePipeline(settings)) as direct,
    ):
        final = list(direct.results(range(1, 7)))
    for result in final:
        run.put(result._replace(detections=result.detections.take(slice(0))))
    session.runs.add(run)
    user.press("Ctrl+S")
    user.choose(path)
    user.press("Ctrl+W")

    user.drop(path)
    user.wait(lambda: user.session.runs.shown.finished)
    user.press("Ctrl+W")
    session = user.open(path, settings=lambda: settings)
    (run,) = session.runs.all
    assert (run.finished, session.detection.stage) == (True, "")
    for result in final:
        assert_same_rows(run.hypotheses(result.frame), result.detections)

    scored = CliRunner().invoke(
        app, ["eval", str(path), str(path), "--by", "detector"], catch_exceptions=False
    )
    assert (scored.exit_code, "full-body" in scored.output) == (0, True), scored.output
    (imported,) = user.open(short_demo.video, detections=[path]).runs.all
    assert all("detector" in given for given in imported.labels().boxes.attributes)


def test_the_dialog_offers_the_models_that_suit_the_method(user, numbered_clip, tmp_path):
    session, started = user.open(numbered_clip), []
    session.detection.start = lambda settings: started.append(settings().source)

    def dialog():
        user.menu("New run…")
        return user.shown(DetectDialog)

    shown = dialog()
    user.pick(shown.method, "paper")
    assert (shown.model.count(), shown.model.currentText()) == (1, "dpm")
    user.pick(shown.method, "crowd")
    user.push("Detect", shown)
    user.pick((shown := dialog()).model, "dpm")
    user.push("Detect", shown)

    (mine := tmp_path / "mine.onnx").touch()
    user.push("Browse…", shown := dialog())
    assert "*.onnx" in user.shown(QFileDialog).nameFilters()[0]
    user.choose(mine)
    user.push("Detect", shown)
    assert started == ["network", "dpm", mine]
