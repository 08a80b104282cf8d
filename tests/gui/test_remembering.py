"""What the next window knows of this one."""

import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import platformdirs
import pytest
from PySide6.QtWidgets import QSplitter

from crowdview.gui import theme
from crowdview.gui.preferences import preferences, recent_footage
from tests.gui.labels import write_truth
from tests.gui.user import User

KILLED = """
import os, sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from crowdview.gui.files.request import OpenRequest, open_request
from crowdview.gui.shell.window import MainWindow

application, window = QApplication([]), MainWindow()
window.show_footage(open_request(OpenRequest(Path(sys.argv[1]), settings=None)))
session = window.session_view.session
session.project.records("bookmark").add({"frame": 9, "note": ""})
session.view.switch_to("Annotate")
session.playhead.seek(77)
session.playhead.moved.connect(lambda: QTimer.singleShot(1300, lambda: os._exit(9)))
application.exec()
"""
NAMES = (b"geometry", b"recent", b"theme", b"keys", b"folder", b"side", b"across", b"workspace")
VALUES = (b"@ByteArray(\\x1\\xd9\\xd0)", b"a, b", b"@Invalid()", b"@Rect(1 2 3 4)", b"a\\0b")
DAMAGED = [
    bytes(range(256)),
    *(b"[General]\n" + b"".join(b"%s=%s\n" % (name, value) for name in NAMES) for value in VALUES),
]


@pytest.fixture(autouse=True)
def _no_detection(monkeypatch):
    monkeypatch.setattr(
        "crowdview.gui.session.detection.DetectionController.start", lambda *_: None
    )


@contextmanager
def next_window(qtbot):
    user = User(qtbot)
    try:
        yield user
    finally:
        user.window.close()
        user.window.deleteLater()


def widths(user):
    return user.session_view.findChild(QSplitter).sizes()


def test_the_layout_comes_back(user, qtbot, numbered_clip, tmp_path):
    truth = write_truth(tmp_path / "gt.txt")
    user.open(numbered_clip, truth)
    user.press("Ctrl+3")
    usual = widths(user)
    user.drag((0, 200), (-150, 200), user.session_view.findChild(QSplitter).handle(1))
    chosen = widths(user)
    user.window.close()
    with next_window(qtbot) as later:
        assert later.open(numbered_clip, truth).view.workspace == "Annotate"
        assert widths(later) == chosen != usual


@pytest.mark.parametrize("damage", DAMAGED, ids=range(len(DAMAGED)))
def test_damaged_preferences_do_no_harm(user, qtbot, numbered_clip, damage):
    path = Path(preferences().fileName())
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(damage)
    theme.apply()
    with next_window(qtbot) as later:
        later.open(numbered_clip)
        later.press("F")
        assert later.session.playhead.frame == 2
        assert min(widths(later)) > 100
        assert recent_footage()[0] == numbered_clip


def test_restored_work_opens_where_it_was_left(user, numbered_clip):
    last_seen = platformdirs.user_state_path("crowdview", ensure_exists=True) / "last-seen.json"
    last_seen.write_bytes(b"\xff[damaged")
    assert subprocess.run([sys.executable, "-c", KILLED, numbered_clip]).returncode == 9
    user.open(numbered_clip)
    user.push("Restore")
    assert (user.session.playhead.frame, user.session.view.workspace) == (77, "Annotate")
