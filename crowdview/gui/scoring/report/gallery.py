"""A grid of crops, any of which opens its frame."""

from typing import Any, NamedTuple

import numpy as np
from PySide6.QtCore import QModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QStandardItemModel
from PySide6.QtWidgets import QListView, QStyle, QStyledItemDelegate

from crowdview.core.arrays import Boxes, Image
from crowdview.core.table import BoxTable
from crowdview.diagnose.stretches import Stretches, frame_by_frame
from crowdview.diagnose.track_errors import TrackErrors
from crowdview.draw import strokes
from crowdview.draw.colours import NO_TYPE, TRUTH_COLOUR, TYPE_COLOURS
from crowdview.draw.pictures import to_qimage
from crowdview.draw.scene import Kind, Pick
from crowdview.gui import theme
from crowdview.gui.scoring.error_lane import TRACKS, reveal
from crowdview.gui.session import Session
from crowdview.gui.thumbnails import Thumbnails, view_around
from crowdview.pipeline.runs import DetectedRun

_SIZE, _GAP, _BOX_SHARE = (92, 128), 4, 0.72
_MOST_IN_VIEW = 150


class Crop(NamedTuple):
    """One tile of the gallery: a box on a frame, and its caption."""

    frame: int
    box: Boxes
    pick: Pick
    caption: str

    @property
    def view(self) -> Boxes:
        return view_around(self.box, _SIZE, _BOX_SHARE)

    def box_within(self, tile: QRectF) -> Boxes:
        size = self.box[2:] * tile.width() / self.view[2]
        return np.array([[*((tile.center().x(), tile.center().y()) - size / 2), *size]])


class Gallery(QListView):
    """A grid of crops, any of which opens its frame."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self._kind: Kind = "truth"
        self._exhibits = frame_by_frame(BoxTable.build())
        self._track_errors: TrackErrors | None = None
        self._thumbnails = Thumbnails(self, session, _SIZE, _MOST_IN_VIEW)
        # Empty rows in Qt's own model: laying out a Python one calls back for every row.
        self._model = QStandardItemModel(0, 1, self)
        self.setModel(self._model)
        self.setItemDelegate(_Tile(self))
        self.setFlow(QListView.Flow.LeftToRight)
        self.setWrapping(True)
        self.setEditTriggers(QListView.EditTrigger.NoEditTriggers)
        self.setUniformItemSizes(True)
        self.setResizeMode(QListView.ResizeMode.Adjust)
        self.setVerticalScrollMode(QListView.ScrollMode.ScrollPerPixel)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self._thumbnails.arrived.connect(self.viewport().update)
        self.clicked.connect(self._open)

    def exhibit(self, kind: Kind, exhibits: Stretches) -> None:
        """Show these boxes, keeping the scroll position."""
        self._kind, self._exhibits, self._track_errors = kind, exhibits, None
        self._model.setRowCount(len(exhibits.boxes))
        self.viewport().update()

    def exhibit_track_errors(self, errors: TrackErrors) -> None:
        self.exhibit("truth", Stretches(errors.boxes, np.ones(len(errors.boxes), np.int64)))
        self._track_errors = errors

    def rewind(self) -> None:
        self.setCurrentIndex(QModelIndex())
        self.scrollToTop()

    def crop(self, row: int) -> Crop:
        shown, length = self._exhibits.boxes, self._exhibits.lengths[row]
        frame = int(shown.frame[row])
        if self._track_errors:
            caption = self._track_errors.errors[row].caption
        elif self._kind == "truth":
            caption = f"{length:,} frames" if length > 1 else f"frame {frame}"
        else:
            caption = f"{length:,} fr" if length > 1 else f"fr {frame}"
            caption += f" · {shown.score[row]:.2f}"
        pick = Pick(self._kind, int(shown.id[row]))
        return Crop(frame, shown.box[row], pick, caption)

    def picture(self, crop: Crop) -> Image | None:
        return self._thumbnails.get(crop.frame, crop.view)

    def colour(self, crop: Crop) -> str:
        """Return the colour that the box has on the canvas."""
        if crop.pick.kind == "truth":
            return TRUTH_COLOUR
        run = self._session.runs.shown
        if run and (found := run.hypotheses(crop.frame)):
            ids = run.on_frame(crop.frame).id.tolist()
            types = dict(zip(ids, found.part_type.tolist(), strict=False))
            return TYPE_COLOURS[types.get(crop.pick.id, NO_TYPE)]
        return TYPE_COLOURS[NO_TYPE]

    def draw_boxes(self, painter: QPainter, tile: QRectF, crop: Crop) -> None:
        stroke = strokes.MISSED if crop.pick.kind == "truth" else strokes.FALSE_ALARM
        strokes.draw_boxes(painter, crop.box_within(tile), self.colour(crop), stroke)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.currentIndex().isValid():
            self._open(self.currentIndex())
        else:
            super().keyPressEvent(event)

    def _open(self, index: QModelIndex) -> None:
        session, crop = self._session, self.crop(index.row())
        explained = self._track_errors or isinstance(session.runs.shown, DetectedRun)
        # Someone who is correcting the truth wants the box, not another workspace.
        if explained and session.view.workspace != "Annotate":
            session.view.switch_to("Debug")
        reveal(session, crop.frame, crop.pick)
        if explained:
            session.view.panel_wanted.emit(TRACKS if self._track_errors else "Why")
        if session_view := self.window().parentWidget():
            session_view.window().raise_()
            session_view.activateWindow()


class _Tile(QStyledItemDelegate):
    def __init__(self, gallery: Gallery) -> None:
        super().__init__(gallery)
        self._gallery = gallery

    def sizeHint(self, option: Any, index: Any) -> QSize:
        return QSize(*_SIZE) + QSize(2 * _GAP, 2 * _GAP + self._gallery.fontMetrics().height())

    def paint(self, painter: QPainter, option: Any, index: Any) -> None:
        gallery, colours, cell = self._gallery, theme.current(), QRectF(option.rect)
        crop = gallery.crop(index.row())
        tile = QRectF(cell.left() + _GAP, cell.top() + _GAP, *_SIZE)
        chosen = option.state & QStyle.StateFlag.State_Selected
        if chosen:
            painter.fillRect(cell, QColor(colours.accent))
        painter.fillRect(tile, QColor(colours.raised))
        if (picture := gallery.picture(crop)) is not None:
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(tile, to_qimage(picture))
            gallery.draw_boxes(painter, tile, crop)
        painter.setPen(QColor(colours.on_accent if chosen else colours.muted))
        cell.setTop(tile.bottom())
        painter.drawText(cell, Qt.AlignmentFlag.AlignCenter, crop.caption)
