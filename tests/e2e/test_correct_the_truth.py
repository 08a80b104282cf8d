"""An annotator's whole job, on the first half second of the demo scene.

The part before the kill runs in a process of its own: this module, run as a program.
"""

import os
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication
from pytestqt.qt_compat import qt_api
from pytestqt.qtbot import QtBot

from crowdview.cli.audit import detect_all
from crowdview.core.boxes import iou
from crowdview.core.labels import Labels
from crowdview.demo import camera, save_demo
from crowdview.footage import open_footage
from crowdview.formats import read_labels, write_labels
from crowdview.gui.annotate.audit.queue import AuditQueue
from crowdview.gui.files.exporter import ExportDialog
from crowdview.gui.files.importer import ImportDialog
from crowdview.pipeline.settings import Settings
from tests.gui.user import User

FRAMES, SWITCH = 12, 7


def open_queue(user):
    user.press("Ctrl+3", "F7")
    queue = user.session_view.findChild(AuditQueue)
    user.wait(lambda: not queue.auditor.busy)
    user.settle()
    return queue


def step_to(user, title):
    queue = open_queue(user)
    place = [entry.title for entry in queue.entries].index(title)
    while (way := place - queue.entries.index(queue.current)) != 0:
        user.press("Down" if way > 0 else "Up")


def work_until_killed(video, labels, detections):
    qt_api.set_qt_api("pyside6")
    _application, user = QApplication([]), User(QtBot(None))
    user.open(video, detections=[detections])
    user.press("Ctrl+I")
    user.choose(labels)
    user.push("Import", user.shown(ImportDialog))
    for title, key in (("Unlabelled", "Return"), ("Identity switch", "Return"), ("Duplicate", "X")):
        step_to(user, title)
        user.press(key)
    os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))


def spoilt(right):
    """The most visible person is left out, the next two are switched, and one has two boxes."""
    lengths = np.bincount(right.track, right.visibility * right.box[:, 3])
    lost, first, second, twice = np.argsort(-lengths)[:4]
    switched = np.isin(right.track, [first, second]) & (right.frame >= SWITCH)
    wrong = replace(right, track=np.where(switched, first + second - right.track, right.track))
    copy = right.take(right.track == twice)
    copy = replace(copy, track=copy.track + 1000, box=copy.box + 1)
    return type(right).concatenate([wrong.take(right.track != lost), copy]).in_frame_order()


def test_from_cvml_through_the_queue_and_a_kill_to_cvat_and_coco(user, tmp_path, monkeypatch):
    monkeypatch.setattr(camera, "FRAME_COUNT", FRAMES)
    demo = save_demo(tmp_path / "demo")
    right = read_labels(demo.truth, role="truth").labels.boxes
    right = replace(
        right.take(~right.ignore), class_index=np.zeros((~right.ignore).sum(), np.int32)
    )
    write_labels(Labels(spoilt(right)), tmp_path / "truth.xml", "cvml")
    with open_footage(demo.video) as footage:
        write_labels(detect_all(footage, Settings(model="dpm")), tmp_path / "det.txt", "mot")
    files = [demo.video, tmp_path / "truth.xml", tmp_path / "det.txt"]
    command = [sys.executable, "-m", __name__, *files]
    killed = subprocess.run(command, cwd=Path(__file__).parents[2], timeout=300)
    assert killed.returncode not in (0, 1)

    user.window.show_welcome()
    user.push("Restore")
    user.wait(lambda: user.session_view and user.session.project.truth and user.session.runs.shown)
    queue = open_queue(user)
    assert not {"Identity switch", "Duplicate"} & {entry.title for entry in queue.entries}
    user.press("Shift+X")
    user.press("Return")

    for title, name in (("CVAT", "cvat.xml"), ("COCO", "coco.json")):
        user.press("Ctrl+E")
        dialog = user.shown(ExportDialog)
        user.pick(dialog.format, title)
        user.type(dialog.path, str(tmp_path / name))
        user.push("Export", dialog)
        written = read_labels(tmp_path / name, role="truth").labels.boxes
        assert len(written) == len(right)
        for track in np.unique(written.track):
            own = written.take(written.track == track)
            fits = iou(own.box[:, None], right.box) * (own.frame[:, None] == right.frame)
            assert fits.max(axis=1).min() > 0.5
            assert len(set(right.track[fits.argmax(axis=1)])) == 1


if __name__ == "__main__":
    work_until_killed(*map(Path, sys.argv[1:]))
