import cv2
import numpy as np
import pytest
from PySide6.QtCore import QPoint
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QDialog, QLabel

from crowdview.gui.debug.frame_panel import SelectionDetails
from crowdview.gui.debug.inspector import Inspector
from crowdview.gui.debug.steps_panel import StepsPanel
from crowdview.gui.debug.why_panel import WhyPanel
from tests.gui.debug.support import open_tab, save_as
from tests.gui.labels import centre
from tests.gui.user import LEFT


@pytest.mark.parametrize("method", ["crowd", "paper", "full-body"])
def test_the_keys_walk_the_trace_that_made_the_run(user, debugging, method):
    session = debugging(method)
    plain = user.pixels()
    user.press("]")
    panel = user.shown(StepsPanel)
    trace = panel.controller.trace
    assert np.array_equal(trace.detections.box, session.scene().detections.box)
    assert panel.title.text() == "Responses"
    assert not np.array_equal(user.pixels(), plain)

    last = trace.step_count - 1
    for key, index in (("]", 1), ("[", 0), ("[", 0), ("}", last), ("]", last), ("{", 0)):
        user.press(key)
        assert panel.sentence.text() == trace.step(index).sentence
        assert panel.position.text() == f"Step {index + 1} of {last + 1}"
        assert sorted(panel.table.rows.ids) == sorted(trace.step(index).candidates)

    user.press("\\")
    user.wait(lambda: panel.slider.value() == 1)
    user.press("F")
    assert panel.controller.trace is not trace
    boxes = panel.controller.trace.detections.box, session.scene().detections.box
    assert sorted(boxes[0].tolist()) == sorted(boxes[1].tolist())


def test_the_table_the_canvas_and_the_inspector_are_tied(user, debugging, tmp_path):
    session = debugging("paper")
    user.press("]")
    panel = user.shown(StepsPanel)
    table, trace = panel.table, panel.controller.trace
    header = table.header()
    assert np.all(np.diff(table.rows.columns["score"]) <= 0)
    QTest.mouseClick(header.viewport(), LEFT, pos=QPoint(header.sectionPosition(1) + 12, 8))
    assert np.all(np.diff(table.rows.columns["score"]) >= 0)

    user.push("Last step")
    subject = trace.step(trace.step_count - 1).subject
    assert list(table.rows.columns) == ["attraction", "score", "part weights", "exclusion", "total"]
    assert session.camera.zoom > 1
    user.press("Esc")
    assert not table.selectedIndexes()
    user.click(*centre(trace.hypotheses.box[subject - 1]))
    assert table.rows.ids[table.currentIndex().row()] == subject

    user.menu("Save this step as a picture…")
    save_as(user, tmp_path / "step.png")
    picture, image = cv2.imread(str(tmp_path / "step.png")), session.playhead.still.image
    assert picture.shape == image.shape
    assert picture.mean() < 0.8 * image.mean()

    user.press("{")
    QTest.mouseClick(table.viewport(), LEFT, pos=table.visualRect(table.rows.index(2, 0)).center())
    chosen = int(table.rows.ids[2])
    user.press("I")
    inspector, verdict = user.shown(Inspector), trace.verdict(chosen)
    assert inspector.verdict.text() == verdict.sentence
    assert (len(inspector.blocks.bars), len(inspector.part_types.bars)) == (15, 6)
    summed = sum(bar.value for bar in inspector.blocks.bars if bar.counts)
    assert summed == pytest.approx(trace.hypotheses.score[chosen - 1], abs=1e-3)
    user.push("Go to its step")
    assert user.shown(StepsPanel).slider.value() == verdict.step


def test_the_network_is_inspected_by_its_parts_visibility(user, debugging):
    session = debugging("crowd")
    found = session.scene().hypotheses
    best = found.score.argmax()
    session.view.select([p for p in session.scene().picks() if p.id % 2**32 == found.id[best]][:1])
    open_tab(user, "Frame")
    assert "of 8 parts in view" in user.shown(SelectionDetails).text.text()
    user.press("W")
    assert "in view" in " ".join(w.text() for w in user.shown(WhyPanel).findChildren(QLabel))
    user.press("I")
    inspector = user.shown(Inspector)
    assert inspector.blocks_title.text() == "Chance of being in view"
    assert [bar.value for bar in inspector.blocks.bars] == pytest.approx(found.visibility[best])

    user.pick(inspector.maps, "Full body")
    heat = inspector.controller.traces.heat
    x, y = (int(v * heat.height() / session.footage.height) for v in centre(found.box[best]))
    assert heat.pixelColor(x, y).red() > heat.pixelColor(2, 2).red() + 100


def test_a_score_map_is_bright_on_a_person_and_the_model_is_pictured(user, debugging):
    session = debugging("full-body")
    open_tab(user, "Inspect")
    inspector = user.shown(Inspector)
    user.pick(inspector.maps, "Full body")
    heat, found = inspector.controller.traces.heat, session.scene().detections
    scale = heat.height() / session.footage.height
    x, y = (int(value * scale) for value in centre(found.box[found.score.argmax()]))
    assert heat.pixelColor(x, y).red() > heat.pixelColor(2, 2).red() + 100

    user.push("Model…")
    dialog = user.shown(QDialog)
    assert dialog.findChild(QLabel).pixmap().width() > 500
    dialog.close()


def test_nothing_is_decided_during_playback_or_for_a_file(user, debugging, short_demo):
    session = debugging("full-body")
    open_tab(user, "Steps")
    panel = user.shown(StepsPanel)
    seen = []
    session.playhead.moved.connect(
        lambda: session.playhead.playing and seen.append((panel.controller.busy, panel.hint.text()))
    )
    user.press("Space")
    user.wait(lambda: not session.playhead.playing and panel.controller.trace)
    assert set(seen) == {(False, "Pause to see how a frame was decided.")}

    user.open(short_demo.video, detections=[short_demo.truth])
    open_tab(user, "Steps")
    assert "have no record" in user.shown(StepsPanel).hint.text()


def test_the_canvas_and_why_agree_with_the_inspector_after_stepping(user, debugging):
    session = debugging("paper")
    user.press("I", "Tab")
    inspector, (selected,) = user.shown(Inspector), session.view.selection
    own, before = inspector.title.text(), user.pixels()
    user.press("}", "0", "I")
    assert inspector.title.text() != own
    assert list(session.view.selection) == [selected]
    assert not np.array_equal(user.pixels(), before)

    user.press("W")
    user.push("Inspect", user.shown(WhyPanel))
    assert inspector.title.text() == own
    assert np.array_equal(user.pixels(), before)
