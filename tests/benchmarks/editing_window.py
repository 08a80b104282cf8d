"""The window's part of `editing`: from a key or a move of the mouse to the repainted canvas."""

import os
import time

import cv2
import numpy as np
from PySide6.QtCore import QEvent, QEventLoop, QObject, QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from crowdview.draw.scene import Pick
from crowdview.footage import open_footage
from crowdview.gui.files.request import OpenedFootage, OpenRequest
from crowdview.gui.shell.application import IdleCollector, set_up_application
from crowdview.gui.shell.window import MainWindow
from crowdview.gui.tasks import Task
from crowdview.pipeline.runs import ImportedRun
from crowdview.project import Project


class Stopwatch(QObject):
    def __init__(self, session_view):
        super().__init__(session_view)
        self._session, self._painted = session_view.session, False
        session_view.canvas.installEventFilter(self)

    def eventFilter(self, watched, event):
        self._painted |= event.type() == QEvent.Type.Paint
        return False

    def time(self, act, *arguments):
        """Milliseconds until the canvas is repainted, and until the score has followed too."""
        session, self._painted = self._session, False
        before, start = session.score.evaluation(session.runs.shown), time.perf_counter()
        act(*arguments)
        wait(lambda: self._painted)
        painted = time.perf_counter()
        wait(lambda: session.score.evaluation(session.runs.shown) is not before)
        return 1000 * (painted - start), 1000 * (time.perf_counter() - start)


def wait(condition):
    while not condition():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)


def rest(window):
    """Until the crops, lanes and panels have caught up."""
    for _ in range(2):
        until = time.perf_counter() + 0.2
        while time.perf_counter() < until or any(task.busy for task in window.findChildren(Task)):
            QApplication.processEvents()
            time.sleep(0.002)


def full_hd_footage(folder, frames):
    """One picture under many names."""
    folder.mkdir()
    noise = np.random.default_rng(0).integers(256, size=(54, 96, 3), dtype=np.uint8)
    cv2.imwrite(str(folder / "000001.jpg"), cv2.resize(noise, (1920, 1080)))
    for frame in range(2, frames + 1):
        os.link(folder / "000001.jpg", folder / f"{frame:06}.jpg")
    return open_footage(folder)


def open_window(path, detections):
    if not QApplication.instance():
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        os.environ["XDG_CONFIG_HOME"] = str(path.parent)
        set_up_application(QApplication([]))
    footage = full_hd_footage(path.with_suffix(""), int(detections.boxes.frame[-1]))
    window, request = MainWindow(), OpenRequest(footage.path, settings=None)
    IdleCollector(window)
    window.showNormal()
    window.resize(1366, 740)
    window.show_footage(OpenedFootage(request, footage, footage.read(1), Project.open(path)))
    window.session_view.session.view.switch_to("Annotate")
    window.session_view.session.runs.add(ImportedRun("detections", detections))
    window.activateWindow()
    rest(window)
    return window


def measure_window(path, detections, frames, target):
    window = open_window(path, detections)
    session, canvas, watch = (
        window.session_view.session,
        window.session_view.canvas,
        Stopwatch(window.session_view),
    )
    nudges, moves, left = [], [], Qt.MouseButton.LeftButton
    for frame in frames[:20]:
        session.playhead.seek(frame)
        wait(lambda: session.playhead.frame == session.playhead.wanted)
        rows = session.project.truth.on_frame(frame)
        session.view.select([Pick("truth", int(rows.id[0]))])
        rest(window)
        control = Qt.KeyboardModifier.ControlModifier
        nudges.append(watch.time(QTest.keyClick, canvas, Qt.Key.Key_Right, control))
        rest(window)
        place = session.camera.viewport().rect(rows.box[0]).center().toPoint()
        QTest.mousePress(canvas, left, pos=place)
        for _ in range(3):
            place += QPoint(4, 0)
            moves.append(watch.time(QTest.mouseMove, canvas, place))
        QTest.mouseRelease(canvas, left, pos=place)
        assert not session.project.problem
    for title, times in (("a nudge saved and", nudges), ("a step of a drag", moves)):
        (painted, whole), slow = np.median(times, axis=0), np.percentile(times, 95, axis=0)[1]
        print(
            f"  in the window, {title} repainted in {painted:.1f} ms, and rescored in "
            f"{whole:.1f} ms in all (95% within {slow:.1f}; target {target})"
        )
    window.close_session()
    window.close()
