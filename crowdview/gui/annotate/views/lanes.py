"""The outlines of tracks, and the timeline's lanes for tracks and for checked frames."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QPainter

from crowdview.core.arrays import Ints
from crowdview.draw.strokes import faded
from crowdview.gui import theme
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.tasks import Task
from crowdview.gui.timeline.lane import FrameAxis, Lane
from crowdview.project import Truth
from crowdview.project.blocks import TrackList
from crowdview.project.edit import NO_ROWS

_MILLISECONDS_AFTER_AN_EDIT = 60
"""So that the edit's own repaint goes first."""
_ROOM_FOR_A_DIAMOND = 7
_ROW, _FEW, _MANY = 12, 3, 16


@dataclass(frozen=True, eq=False)
class TrackOutline:
    """The frames on which a track has boxes, keyframes and occlusion."""

    frames: Ints
    keys: Ints
    occluded: Ints
    step: int

    @classmethod
    def of(cls, truth: Truth, track: int) -> "TrackOutline":
        rows = truth.track(track)
        return cls(rows.frame, rows.frame[rows.keyframe], rows.frame[rows.occluded], truth.step)

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis, colour: str) -> None:
        """Paint a bar with its gaps, pale where occluded, with diamonds for keyframes."""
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


class TrackOverview(QObject):
    """Keeps the list of tracks and their outlines up to date in the background."""

    changed = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.tracks = TrackList.of(NO_ROWS)
        self._editor = editor
        self._outlines: dict[int, TrackOutline] = {}
        self._fresh: set[int] = set()
        self._wanted: set[int] = set()
        self._task = Task(self)
        self._soon = QTimer(self, singleShot=True, interval=_MILLISECONDS_AFTER_AN_EDIT)
        self._soon.timeout.connect(self._work)
        editor.edited.connect(self._invalidate)
        editor.session.view.workspace_changed.connect(self._invalidate)

    def outline(self, track: int) -> TrackOutline | None:
        """Return a track's last known outline. If it is out of date, `changed` will follow."""
        if track not in self._fresh and track not in self._wanted:
            self._wanted.add(track)
            self._soon.start()
        return self._outlines.get(track)

    def _invalidate(self) -> None:
        self._task.cancel()
        self._fresh = set()
        if self._editor.selection.in_front:
            self._soon.start()

    def _work(self) -> None:
        if truth := self._editor.truth:
            wanted = set(self._wanted)
            self._task.submit(
                lambda: (
                    truth.tracks(),
                    {track: TrackOutline.of(truth, track) for track in wanted},
                ),
                self._store,
            )

    def _store(self, found: tuple[TrackList, dict[int, TrackOutline]]) -> None:
        self.tracks, outlines = found
        self._outlines |= outlines
        self._fresh |= outlines.keys()
        self._wanted -= outlines.keys()
        self.changed.emit()


def _spans(frames: Ints, axis: FrameAxis, step: int, near: float = 1) -> list[tuple[float, float]]:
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


class TrackLanes(Lane):
    """A row each for the selected tracks, and for those nearest to the frame in view."""

    title = "Tracks"
    height = _FEW * _ROW

    def __init__(self, editor: Editor, overview: TrackOverview) -> None:
        super().__init__(editor)
        self.shown: list[int] = []
        self._editor, self._overview = editor, overview
        overview.changed.connect(self._choose)
        editor.selection.changed.connect(self._choose)
        editor.session.playhead.moved.connect(self._keep_up)

    def is_tall(self) -> bool:
        return self.height > _FEW * _ROW

    def toggle_height(self) -> None:
        self.height = _ROW * (_FEW if self.is_tall() else _MANY)
        self._choose()

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis) -> None:
        colours = theme.current()
        for position, track in enumerate(self.shown):
            line = QRectF(area.left(), area.top() + position * _ROW, area.width(), _ROW)
            selected = track in self._editor.selection.tracks
            behind = QColor(colours.selected if selected else colours.panel)
            painter.fillRect(line, behind)
            if (outline := self._overview.outline(track)) and len(outline.frames):
                outline.paint(painter, line, axis, colours.accent if selected else colours.muted)
                width = painter.fontMetrics().horizontalAdvance(str(track)) + 6
                before, after = (
                    axis.x(outline.frames[0]) - width - 4,
                    axis.x(outline.frames[-1] + 1),
                )
                left = before if before >= line.left() else after + 4
                name = QRectF(
                    min(max(left, line.left()), line.right() - width), line.top(), width, _ROW
                )
                painter.fillRect(name, behind)
                painter.setPen(QColor(colours.text))
                painter.drawText(name, Qt.AlignmentFlag.AlignCenter, str(track))

    def press(self, frame: int, position: QPointF) -> None:
        if (index := int(position.y() // _ROW)) < len(self.shown):
            self._editor.selection.select_tracks([self.shown[index]])

    def _nearest(self) -> list[int]:
        listed, frame = self._overview.tracks, self._editor.frame
        distance = np.maximum(np.maximum(listed.first - frame, frame - listed.last), 0)
        # Rows stay where they are for as long as their tracks are as near as any other.
        kept, selected = (
            np.isin(listed.track, t) for t in (self.shown, self._editor.selection.tracks)
        )
        best = np.lexsort((~kept, distance, ~selected))[: self.height // _ROW]
        return sorted(listed.track[best].tolist())

    def _choose(self) -> None:
        self.shown = self._nearest()
        self.changed.emit()

    def _keep_up(self) -> None:
        if self._editor.selection.in_front and self._nearest() != self.shown:
            self._choose()


class CheckedLane(Lane):
    """Shows which frames are marked as checked."""

    title = "Checked"
    height = 11

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._editor = editor
        self._checked: object = self
        editor.edited.connect(self._follow)

    def paint(self, painter: QPainter, area: QRectF, axis: FrameAxis) -> None:
        if truth := self._editor.truth:
            edges, unchecked = axis.columns(~truth.is_checked(np.arange(1, axis.last + 1)))
            turns = np.flatnonzero(np.diff(unchecked, prepend=True, append=True)).reshape(-1, 2)
            for start, stop in turns.tolist():
                bar = QRectF(edges[start], area.top() + 3, edges[stop] - edges[start], 5)
                painter.fillRect(bar, faded(theme.current().accent, 0.7))

    def describe(self, frame: int) -> str:
        return frame_status(self._editor, frame)

    def _follow(self) -> None:
        if (truth := self._editor.truth) and truth.state.checked is not self._checked:
            self._checked = truth.state.checked
            self.changed.emit()


def frame_status(editor: Editor, frame: int) -> str:
    """Say whether a frame is labelled and checked."""
    if (truth := editor.truth) is None:
        return ""
    checked, is_empty = truth.is_checked([frame])[0], not len(truth.on_frame(frame))
    if checked:
        return "Checked: nobody here" if is_empty else "Checked"
    return "Not labelled yet, so not scored" if is_empty else "Not checked yet"
