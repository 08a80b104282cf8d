"""The timeline's lanes for tracks and for checked frames."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter

from crowdview.draw.strokes import faded
from crowdview.gui import theme
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.views.survey import Survey
from crowdview.gui.timeline.lane import Axis, Lane

_ROW, _FEW, _MANY = 12, 3, 16


class TrackLanes(Lane):
    """A row each for the selected tracks, and for those nearest to the frame in view."""

    title = "Tracks"
    height = _FEW * _ROW

    def __init__(self, editor: Editor, survey: Survey) -> None:
        super().__init__(editor)
        self.shown: list[int] = []
        self._editor, self._survey = editor, survey
        survey.changed.connect(self._choose)
        editor.selection.changed.connect(self._choose)
        editor.session.playhead.moved.connect(self._keep_up)

    def is_tall(self) -> bool:
        return self.height > _FEW * _ROW

    def toggle_height(self) -> None:
        self.height = _ROW * (_FEW if self.is_tall() else _MANY)
        self._choose()

    def paint(self, painter: QPainter, area: QRectF, axis: Axis) -> None:
        colours = theme.current()
        for place, track in enumerate(self.shown):
            line = QRectF(area.left(), area.top() + place * _ROW, area.width(), _ROW)
            selected = track in self._editor.selection.tracks
            behind = QColor(colours.selected if selected else colours.panel)
            painter.fillRect(line, behind)
            if (outline := self._survey.outline(track)) and len(outline.frames):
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

    def press(self, frame: int, place: QPointF) -> None:
        if (index := int(place.y() // _ROW)) < len(self.shown):
            self._editor.selection.select_tracks([self.shown[index]])

    def _nearest(self) -> list[int]:
        listed, frame = self._survey.tracks, self._editor.frame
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
    title = "Checked"
    height = 11

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self._editor = editor
        self._checked: object = self
        editor.edited.connect(self._follow)

    def paint(self, painter: QPainter, area: QRectF, axis: Axis) -> None:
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
    if (truth := editor.truth) is None:
        return ""
    checked, is_empty = truth.is_checked([frame])[0], not len(truth.on_frame(frame))
    if checked:
        return "Checked: nobody here" if is_empty else "Checked"
    return "Not labelled yet, so not scored" if is_empty else "Not checked yet"
