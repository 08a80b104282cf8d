"""The list of tracks and the outline of each, worked out in the background."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter

from crowdview.core.arrays import Ints
from crowdview.draw.strokes import faded
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.tasks import Task
from crowdview.gui.timeline.lane import Axis
from crowdview.project import Truth
from crowdview.project.blocks import TrackList
from crowdview.project.swap import NO_ROWS

_MILLISECONDS_AFTER_AN_EDIT = 60
"""So that the edit's own repaint goes first."""
_ROOM_FOR_A_DIAMOND = 7


@dataclass(frozen=True, eq=False)
class Outline:
    frames: Ints
    keys: Ints
    occluded: Ints
    step: int

    @classmethod
    def of(cls, truth: Truth, track: int) -> "Outline":
        rows = truth.track(track)
        return cls(rows.frame, rows.frame[rows.keyframe], rows.frame[rows.occluded], truth.step)

    def paint(self, painter: QPainter, area: QRectF, axis: Axis, colour: str) -> None:
        """A bar with its gaps, pale where occluded, and a diamond or a ridge for keyframes."""
        middle, clear = area.center().y(), np.setdiff1d(self.frames, self.occluded, True)
        painter.setPen(Qt.PenStyle.NoPen)
        for frames, opacity in ((self.occluded, 0.25), (clear, 0.7)):
            for left, right in _spans(frames, axis, self.step):
                painter.fillRect(
                    QRectF(left, middle - 1.5, right - left, 3), faded(colour, opacity)
                )
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setBrush(QColor(colour))
        for left, right in _spans(self.keys, axis, 0, _ROOM_FOR_A_DIAMOND / 2):
            left, right = left + axis.frame_width / 2, max(left, right - axis.frame_width / 2)
            top, bottom = middle - 4, middle + 4
            corners = [(left - 4, middle), (left, top), (right, top), (right + 4, middle)]
            corners += [(right, bottom), (left, bottom)]
            painter.drawPolygon([QPointF(*corner) for corner in corners])


class Survey(QObject):
    changed = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.tracks = TrackList.of(NO_ROWS)
        self._editor = editor
        self._outlines: dict[int, Outline] = {}
        self._fresh: set[int] = set()
        self._wanted: set[int] = set()
        self._task = Task(self)
        self._soon = QTimer(self, singleShot=True, interval=_MILLISECONDS_AFTER_AN_EDIT)
        self._soon.timeout.connect(self._work)
        editor.edited.connect(self._spoil)
        editor.session.view.workspace_changed.connect(self._spoil)

    def outline(self, track: int) -> Outline | None:
        """The last one known. If it is out of date, `changed` will follow."""
        if track not in self._fresh and track not in self._wanted:
            self._wanted.add(track)
            self._soon.start()
        return self._outlines.get(track)

    def _spoil(self) -> None:
        self._task.cancel()
        self._fresh = set()
        if self._editor.selection.in_front:
            self._soon.start()

    def _work(self) -> None:
        if truth := self._editor.truth:
            wanted = set(self._wanted)
            self._task.submit(
                lambda: (truth.tracks(), {track: Outline.of(truth, track) for track in wanted}),
                self._store,
            )

    def _store(self, found: tuple[TrackList, dict[int, Outline]]) -> None:
        self.tracks, outlines = found
        self._outlines |= outlines
        self._fresh |= outlines.keys()
        self._wanted -= outlines.keys()
        self.changed.emit()


def _spans(frames: Ints, axis: Axis, step: int, near: float = 1) -> list[tuple[float, float]]:
    """Left and right of each group of frames that are within `step` frames or `near` pixels."""
    frames = frames[(frames >= axis.first - step) & (frames <= axis.last + step)]
    if not len(frames):
        return []
    breaks = np.flatnonzero(np.diff(frames) > max(step, near / axis.frame_width))
    firsts, lasts = (
        frames[np.append(0, breaks + 1)].tolist(),
        frames[np.append(breaks, -1)].tolist(),
    )
    return [(axis.x(first), axis.x(last + 1)) for first, last in zip(firsts, lasts, strict=True)]
