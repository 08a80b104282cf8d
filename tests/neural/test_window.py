import multiprocessing

import numpy as np
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox, QPushButton

import crowdview
from crowdview.core.parts import NO_PARTS_TYPE
from crowdview.gui.canvas.legend import Legend
from crowdview.gui.debug.inspector import Inspector
from crowdview.gui.debug.steps_panel import StepsPanel
from crowdview.gui.debug.what_if_panel import WhatIfPanel
from crowdview.gui.debug.why_panel import WhyPanel
from crowdview.gui.session.detection import DOWNLOADING
from crowdview.gui.shell.detect_dialog import DetectDialog
from crowdview.pipeline.runs import DetectedRun
from crowdview.pipeline.settings import Settings
from tests.gui.debug.support import open_tab
from tests.gui.user import LEFT
from tests.neural.stand_in import FRAMES, NAME, OVERLOOKED, STANDER


def detect(footage, model):
    with crowdview.open_footage(footage) as opened:
        return crowdview.detect(opened, Settings("neural", model))


def click(user, box):
    user.click(box[0] + box[2] / 2, box[1] + box[3] / 2)
    user.settle()


def test_a_model_is_downloaded_on_a_yes_and_run(user, shapes, model, hub):
    detect(shapes, model)  # The worker has no stand-in network, so it lives on these scans.
    session = user.open(shapes, shapes.parent / "truth.txt")
    user.menu("New run…")
    dialog = user.shown(DetectDialog)
    user.type(dialog.model.lineEdit(), "mine.npz")
    user.pick(dialog.method, "neural")
    assert dialog.model.currentText() == "facebook/detr-resnet-50"
    user.type(dialog.model.lineEdit(), NAME)
    user.push("Detect", dialog)
    assert NAME in user.shown(QMessageBox).text()
    assert not (hub / "requests").exists()
    user.push("Download", user.shown(QMessageBox))
    user.wait(lambda: session.runs.shown and not session.detection.stage)
    assert session.runs.shown.analysed_count == FRAMES
    user.settle()
    chips = user.shown(Legend).types
    assert {kind: c.count for kind, c in chips.items() if c.isVisible()} == {NO_PARTS_TYPE: 2}


def test_a_download_can_be_refused_or_cancelled(user, shapes, hub):
    session = user.open(shapes, settings=lambda: Settings("neural", NAME))
    user.push("Cancel", user.shown(QMessageBox))
    assert not (session.detection.stage)
    assert not (session.runs.all)
    assert not ((hub / "requests").exists())

    (hub / "stalled").touch()
    session.detection.start(lambda: Settings("neural", NAME))
    buttons = user.shown(QMessageBox).findChildren(QPushButton)
    QTest.mouseClick(next(each for each in buttons if each.text() == "Download"), LEFT)
    user.wait((hub / "requests").exists)
    assert session.detection.stage == DOWNLOADING
    user.push("Cancel", user.session_view.top_bar)
    user.wait(lambda: not multiprocessing.active_children())
    assert not (session.detection.stage)
    assert not (session.runs.all)


def test_debug_explains_boxes_that_have_no_parts(user, shapes, model, network):
    session = user.open(shapes, shapes.parent / "truth.txt")
    session.view.switch_to("Debug")
    session.runs.add(detect(shapes, model))
    user.wait(lambda: session.scene().matches)
    click(user, OVERLOOKED)
    why = user.shown(WhyPanel)
    user.wait(lambda: "Nothing scores above its threshold" in why.sentence.text())
    click(user, STANDER)
    user.wait(lambda: "(plain box)" in why.figures.text())

    open_tab(user, "Inspect")
    inspector = user.shown(Inspector)
    assert "(plain box)" in inspector.title.text()
    assert not (inspector.blocks.isVisible())
    assert not (inspector.maps.isVisible())
    user.pixels()

    open_tab(user, "Steps")
    user.press("}")
    assert user.shown(StepsPanel).title.text() == "Tracking"

    open_tab(user, "What if")
    panel, plain = user.shown(WhatIfPanel), user.pixels()
    user.type(panel.numbers["threshold"], "1")
    assert "no change" in panel.summary.text()  # Their tracks fill them in.
    user.type(panel.numbers["longest_gap"], "0")
    assert "2 lost" in panel.summary.text()
    assert not np.array_equal(user.pixels(), plain)
    assert network.calls == FRAMES


def test_debug_scans_no_other_frames_for_an_unfinished_run(user, shapes, model, network):
    session = user.open(shapes)
    session.view.switch_to("Debug")
    run = DetectedRun.prepare(Settings("neural", model))
    session.runs.add(run)
    open_tab(user, "Steps")
    found = user.shown(StepsPanel).controller.trace.detections
    assert (len(found), network.calls) == (2, 1)


def test_an_unexpected_error_ends_the_start(user, shapes, qtbot):
    session = user.open(shapes)
    with qtbot.captureExceptions() as raised:
        session.detection.start(lambda: 1 / 0)
        user.settle()
    assert [kind for kind, *_ in raised] == [ZeroDivisionError]
    assert not session.detection.stage
