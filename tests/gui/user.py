"""Drives the real window with the mouse and keys."""

import numpy as np
from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent, QDropEvent, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QFileDialog,
    QLineEdit,
    QMenu,
    QMessageBox,
)

from crowdview.gui.files.request import OpenRequest, open_request
from crowdview.gui.shell.window import MainWindow
from crowdview.gui.tasks import Task
from crowdview.project.files import own_locks_released

LEFT, NO_KEYS = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
PATIENCE = 120_000
"""In milliseconds: enough for the kernels to compile on a first run."""


class User:
    def __init__(self, qtbot):
        self.qtbot = qtbot
        self.window = MainWindow()
        self.window.showNormal()
        self.window.resize(1366, 740)
        self.window.show_welcome()
        self.focus()

    @property
    def session_view(self):
        return self.window.session_view

    @property
    def session(self):
        return self.session_view.session

    def open(self, footage, truth=None, detections=(), settings=None, **options):
        """As from the command line, but detecting only if `settings` are given."""
        request = OpenRequest(footage, truth, tuple(detections), settings=settings, **options)
        self.window.show_footage(open_request(request))
        self.settle()
        return self.session

    def wait(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE)

    def settle(self):
        """Until no task is at work."""
        QApplication.processEvents()
        self.wait(lambda: not any(task.busy for task in self.window.findChildren(Task)))

    def focus(self):
        self.window.activateWindow()
        self.wait(self.window.isActiveWindow)

    def press(self, *keys):
        self.focus()
        for key in keys:
            QTest.keySequence(self.window.focusWidget() or self.window, QKeySequence(key))
        self.settle()

    def close_footage(self):
        """And wait for the project's last save, which is made in the background."""
        self.press("Ctrl+W")
        with own_locks_released():
            pass

    def type(self, widget, text):
        """In place of what is there, and then Tab."""
        # A field commits on losing the focus, which it never has while its window is inactive.
        widget.activateWindow()
        self.wait(widget.isActiveWindow)
        widget.setFocus()
        widget.selectAll()
        QTest.keyClicks(widget, text)
        QTest.keyClick(widget, Qt.Key.Key_Tab)
        self.settle()

    def pick(self, combo, text):
        combo.showPopup()
        view = combo.view()
        view.setCurrentIndex(
            combo.model().index(combo.findText(text, Qt.MatchFlag.MatchStartsWith), 0)
        )
        QTest.keyClick(view, Qt.Key.Key_Return)
        self.settle()
        assert combo.currentText().startswith(text)

    def menu(self, text):
        menus = self.window.findChildren(QMenu)
        (action,) = [a for m in menus for a in m.actions() if a.isVisible() and a.text() == text]
        assert action.isEnabled()
        action.trigger()
        self.settle()

    def push(self, text, within=None):
        def matching():
            buttons = (within or self.window).findChildren(QAbstractButton)
            return [b for b in buttons if b.isVisible() and b.text().replace("&", "") == text]

        # Qt shows a widget that was just added to a layout only in a later event.
        self.wait(matching)
        (button,) = matching()
        QTest.mouseClick(button, LEFT)
        self.settle()

    def on_canvas(self, x, y):
        """From the frame's pixels."""
        return self.session.camera.viewport().point(x, y).toPoint()

    def click(self, x, y, modifiers=NO_KEYS):
        QTest.mouseClick(self.session_view.canvas, LEFT, modifiers, self.on_canvas(x, y))

    def drag(self, start, end, widget=None, button=LEFT):
        """On the canvas in the frame's pixels, or on another widget in its own."""
        start, end = (QPoint(*p) if widget else self.on_canvas(*p) for p in (start, end))
        widget = widget or self.session_view.canvas
        QTest.mousePress(widget, button, NO_KEYS, start)
        for share in np.linspace(0.1, 1, 10).tolist():
            QTest.mouseMove(widget, start + (end - start) * share)
        QTest.mouseRelease(widget, button, NO_KEYS, end)
        self.settle()

    def wheel(self, widget, point, notches):
        turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
        place, buttons = QPointF(point), Qt.MouseButton.NoButton
        event = QWheelEvent(place, place, QPoint(), turn, buttons, NO_KEYS, phase, False)
        QApplication.sendEvent(widget, event)

    def drop(self, *paths):
        data = QMimeData()
        data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
        for kind in (QDragEnterEvent, QDropEvent):
            event = kind(QPoint(9, 9), Qt.DropAction.CopyAction, data, LEFT, NO_KEYS)
            QApplication.sendEvent(self.window, event)
        self.settle()

    def shown(self, kind):
        """The one visible widget or dialog of this class, once it is there."""

        def visible():
            return [each for each in self.window.findChildren(kind) if each.isVisible()]

        self.wait(visible)
        (widget,) = visible()
        return widget

    def choose(self, path):
        """In the file dialog that is open."""
        dialog = self.shown(QFileDialog)
        dialog.findChild(QLineEdit, "fileNameEdit").setText(str(path))
        dialog.accept()
        self.settle()

    def dismiss_message(self):
        box = self.shown(QMessageBox)
        text = box.text()
        self.push("OK", box)
        return text

    def pixels(self):
        """What the canvas shows, as red, green and blue."""
        picture = self.session_view.canvas.grab().toImage()
        values = np.array(picture.constBits()).reshape(picture.height(), picture.width(), 4)
        return values[..., 2::-1]
