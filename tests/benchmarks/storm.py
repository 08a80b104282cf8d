"""Random clicks, keys, seeks and file opens during detection. It needs a display.

python -m tests.benchmarks.storm [SEED] [MINUTES]

It fails on an exception, a hang, a leaked thread or process, or growing memory.
"""

import faulthandler
import multiprocessing
import os
import random
import sys
import tempfile
import threading
import time
import traceback
from collections import Counter, deque
from pathlib import Path

import numpy as np
import psutil
from PySide6.QtCore import QPoint, Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QApplication,
    QDialog,
    QFileDialog,
    QLineEdit,
    QWidget,
)

from crowdview.demo import cached_demo
from crowdview.gui.actions import ActionTable
from crowdview.gui.files.request import OpenRequest
from tests.benchmarks.growth import new_user
from tests.benchmarks.peer import DATA, footage_path, truth_path
from tests.benchmarks.window import is_idle, run_until

HANG_SECONDS, MOST_GROWTH = 30, 1.15
BUTTONS = [Qt.MouseButton.LeftButton] * 6 + [Qt.MouseButton.RightButton]
MODIFIERS = [Qt.KeyboardModifier.NoModifier] * 6 + [
    Qt.KeyboardModifier.ControlModifier,
    Qt.KeyboardModifier.ShiftModifier,
]
PLAIN_KEYS = ["Return", "Escape", "Tab", "Up", "Down", "Space", "Delete", "1", "7", "X"]


class Storm(QTimer):
    def __init__(self, user, folder, seed):
        super().__init__(interval=20)
        # Not from the timer itself, which would wait for a dialog that Qt opens inside a move.
        self.timeout.connect(lambda: QTimer.singleShot(0, self.act))
        self.user, self.window, self.folder = user, user.window, folder
        self.random, self.done, self.latest = random.Random(seed), Counter(), deque(maxlen=8)
        demo, names = cached_demo(), ("tud-stadtmitte", "tud-campus", "caviar-corridor")
        self.inputs = [(demo.video, demo.truth)] + [
            (footage_path(name), truth_path(name)) for name in names if DATA.exists()
        ]
        (folder / "broken.mp4").write_bytes(bytes(999))

    def act(self):
        if not self.isActive():
            return
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        top = QApplication.activePopupWidget() or QApplication.activeModalWidget()
        if isinstance(top, QFileDialog):
            moves = {self.choose_file: 1}
        elif top:
            moves = {self.click: 3, self.key: 2, self.push: 3, self.dismiss: 1}
        elif self.window.session_view:
            top = self.random.choice([self.window] * 3 + self.open_windows())
            moves = {self.click: 150, self.drag: 100, self.wheel: 20, self.push: 40, self.key: 60}
            moves |= {self.shortcut: 250, self.menu: 25, self.seek: 40, self.detect: 10}
            moves |= {self.open: 2, self.switch: 8, self.dismiss: 5}
        else:
            moves = {self.open: 1}
        (move,) = self.random.choices(list(moves), list(moves.values()))
        self.done[move.__name__] += 1
        self.latest.append(move.__name__)
        move(top or self.window)

    def open_windows(self):
        return [w for w in self.window.findChildren(QWidget) if w.isWindow() and w.isVisible()]

    def spot(self, widget):
        return QPoint(*(self.random.randrange(max(side, 1)) for side in widget.size().toTuple()))

    def target(self, top):
        point = self.spot(top)
        widget = top.childAt(point) or top
        return widget, widget.mapFrom(top, point)

    def click(self, top):
        widget, point = self.target(top)
        if widget is not self.window.menuBar():
            click = self.random.choice([QTest.mouseClick] * 5 + [QTest.mouseDClick])
            click(widget, self.random.choice(BUTTONS), self.random.choice(MODIFIERS), point)

    def drag(self, top):
        widget, point = self.target(top)
        if widget is not self.window.menuBar():
            modifier = self.random.choice(MODIFIERS)
            QTest.mousePress(widget, BUTTONS[0], modifier, point)
            for _ in range(3):
                point += QPoint(self.random.randint(-40, 40), self.random.randint(-40, 40))
                QTest.mouseMove(widget, point)
            QTest.mouseRelease(widget, BUTTONS[0], modifier, point)

    def wheel(self, top):
        self.user.wheel(*self.target(top), self.random.randint(-3, 3))

    def push(self, top):
        if buttons := [b for b in top.findChildren(QAbstractButton) if b.isVisible()]:
            QTest.mouseClick(self.random.choice(buttons), BUTTONS[0])

    def key(self, top):
        key = getattr(Qt.Key, f"Key_{self.random.choice(PLAIN_KEYS)}")
        QTest.keyClick(top.focusWidget() or top, key)

    def action(self):
        found = self.window.findChild(ActionTable).findChildren(QAction)
        usable = [a for a in found if a.isVisible() and a.isEnabled() and a.text() != "Quit"]
        action = self.random.choice(usable)
        # Leaving too often would keep every project young.
        leaves = action.text().startswith(("Open", "Close", os.sep))
        return self.action() if leaves and self.random.random() < 0.9 else action

    def shortcut(self, _):
        self.window.activateWindow()
        if keys := self.action().shortcuts():
            QTest.keySequence(self.window.focusWidget() or self.window, keys[0])

    def menu(self, _):
        self.action().trigger()

    def seek(self, _):
        playhead = self.user.session.playhead
        playhead.seek(self.random.randint(1, playhead.frame_count))

    def switch(self, _):
        self.user.session.view.switch_to(
            self.random.choice(list(self.user.session_view.workspaces))
        )

    def detect(self, _):
        detection = self.user.session.detection
        if run := detection.resumable():
            detection.resume(run)

    def open(self, _):
        footage, truth = self.random.choice(self.inputs)
        self.window.opener.open(OpenRequest(footage, self.random.choice([truth, truth, None])))

    def dismiss(self, top):
        if top is not self.window:
            top.reject() if isinstance(top, QDialog) else top.close()

    def choose_file(self, dialog):
        """Anything that is written goes to a new name in the scratch folder."""
        field = dialog.findChild(QLineEdit, "fileNameEdit")
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            path = self.folder / f"{self.done.total()}.{dialog.defaultSuffix()}"
        elif dialog.fileMode() == QFileDialog.FileMode.Directory:
            path = self.folder
        else:
            path = self.random.choice([each for each in self.folder.iterdir() if each.is_file()])
        field.setText(str(path))
        dialog.accept() if self.random.random() < 0.7 else dialog.reject()


def wait(seconds, condition=lambda: False):
    end = time.monotonic() + seconds
    run_until(lambda: condition() or time.monotonic() > end, beat=50)


def main(folder, seed=0, minutes=10):
    user, failures, memory = new_user(), Counter(), []
    storm, threads = Storm(user, folder, seed), set(threading.enumerate())

    def note(error):
        text = "".join(traceback.format_exception(error))
        if text not in failures:
            print(f"After {list(storm.latest)}:\n{text}", flush=True)
        failures[text] += 1

    sys.excepthook = lambda _, error, __: note(error)
    threading.excepthook = lambda failure: note(failure.exc_value)
    storm.start()
    while len(memory) < 60 * minutes:
        wait(1)
        memory.append(psutil.Process().memory_info().rss / 1e6)
    storm.stop()
    faulthandler.cancel_dump_traceback_later()
    for window in storm.open_windows():
        storm.dismiss(window)
    user.window.show_welcome()

    def left_over():
        return [*set(threading.enumerate()) - threads, *multiprocessing.active_children()]

    wait(HANG_SECONDS, lambda: is_idle(user.window) and not left_over())
    fifths = [round(np.median(part)) for part in np.array_split(memory, 5)]
    print(f"{storm.done.total():,} moves: {dict(storm.done)}")
    print(f"{failures.total()} exceptions; left over: {left_over()}; MB in each fifth: {fifths}")
    return bool(failures or left_over() or fifths[-1] > MOST_GROWTH * max(fifths[:2]))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for kind in ("CONFIG", "DATA", "STATE"):
            os.environ[f"XDG_{kind}_HOME"] = str(Path(scratch, kind))
        os.chdir(scratch)
        sys.exit(main(Path(scratch), *map(int, sys.argv[1:])))
