"""A user in the Annotate workspace."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractSpinBox

from crowdview.gui.annotate.edits.operations import NumberDialog
from tests.gui.labels import centre, write_detections, write_mot
from tests.gui.user import LEFT, NO_KEYS

SHIFT = Qt.KeyboardModifier.ShiftModifier


class Annotator:
    def __init__(self, user, clip, folder):
        self.user, self._clip, self._folder = user, clip, folder

    def __getattr__(self, name):
        return getattr(self.user, name)

    def start(self, tracks=None, *, detections=False, footage=None):
        """`tracks` gives each track's boxes by frame."""
        rows = [(f, t, box, 1) for t, boxes in (tracks or {}).items() for f, box in boxes.items()]
        truth = write_mot(self._folder / "gt.txt", rows) if rows else None
        found = [write_detections(self._folder / "det.txt")] if detections else []
        self.user.open(footage or self._clip, truth, found)
        self.session.view.switch_to("Annotate")
        self.settle()

    @property
    def truth(self):
        return self.session.project.truth

    def box(self, track, frame=None):
        (box,) = self.truth.track(track).on_frame(frame or self.session.playhead.frame).box
        return box

    def is_near(self, track, box, frame=None):
        return np.allclose(self.box(track, frame), box, atol=0.4)

    def selected(self):
        scene = self.session.scene()
        return sorted(scene.truth.track[row] for p, row in scene.selected() if p.kind == "truth")

    def select(self, *tracks):
        self.press("Esc")
        for index, track in enumerate(tracks):
            self.click(*centre(self.box(track)), SHIFT if index else NO_KEYS)

    def go_to(self, frame):
        self.session.playhead.seek(frame)
        self.wait(lambda: self.session.playhead.frame == frame)

    def point_at(self, x, y):
        QTest.mouseMove(self.session_view.canvas, self.on_canvas(x, y))

    def hold(self, start, end, modifiers=NO_KEYS):
        """A drag that has not been let go."""
        QTest.mousePress(self.session_view.canvas, LEFT, modifiers, self.on_canvas(*start))
        self.point_at(*end)
        self.settle()

    def let_go(self, end):
        QTest.mouseRelease(self.session_view.canvas, LEFT, NO_KEYS, self.on_canvas(*end))
        self.settle()

    def answer(self, *values):
        question = self.shown(NumberDialog)
        for box, value in zip(question.findChildren(QAbstractSpinBox), values, strict=False):
            self.type(box, str(value))
        QTest.keyClick(question, Qt.Key.Key_Return)
        self.settle()

    def ap(self):
        self.settle()
        return self.session.score.evaluation(self.session.runs.shown).ap

    def last_note(self):
        return self.session.notes.all[-1]


def still(box, frames=range(1, 121)):
    return dict.fromkeys(frames, box)
