"""The widgets that show a frame with overlays: the canvas, and small previews."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import (
    QColor,
    QImage,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPixmap,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QSizePolicy, QWidget

from crowdview.core.arrays import Boxes
from crowdview.draw.overlays import Overlay, paint_overlays
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import draw_tag
from crowdview.gui import theme
from crowdview.gui.canvas.tool import Pointer, Tool
from crowdview.gui.session import Session

_PIXELS_SHOW_FROM = 6
_ZOOM_PER_NOTCH = 1.25
_MARGIN = 0.1


class Canvas(QWidget):
    """Paints the frame in view with its overlays, and passes the mouse to a `Tool`."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self.tool = Tool()
        self.overlays: Sequence[Overlay] = ()
        self._session = session
        self._panning_from: QPointF | None = None
        self._scaled = QPixmap()
        self._scaled_key: object = None
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setMouseTracking(True)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumSize(320, 200)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setAccessibleName("Footage")
        session.changed.connect(self.update)
        session.camera.changed.connect(self.update)

    def equip(self, tool: Tool, overlays: Sequence[Overlay]) -> None:
        """Switch to a workspace's tool and overlays."""
        self.tool.cancel()
        self.tool, self.overlays = tool, overlays
        self.setCursor(tool.cursor)
        self.update()

    def is_awaited(self, scene: Scene) -> bool:
        """Whether to say that the frame has no result yet."""
        return self._session.runs.shown is not None and not scene.analysed

    def paintEvent(self, event: QPaintEvent) -> None:
        viewport, picture = self._session.camera.viewport(), self._session.playhead.still.picture
        whole = viewport.rect(np.array([0, 0, picture.width(), picture.height()]))
        scene = self._session.scene()
        smooth = viewport.scale < _PIXELS_SHOW_FROM
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._scaled_frame(picture, whole, smooth))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
            paint_overlays(painter, viewport, scene, self.overlays)
            if self.is_awaited(scene):
                corner = QRectF(
                    max(whole.left(), 0) + 9, min(whole.bottom(), self.height()) - 5, 0, 0
                )
                draw_tag(painter, viewport, corner, "Not analysed yet", "#D8DDE3")

    def resizeEvent(self, event: QResizeEvent) -> None:
        if not self.isHidden():  # Grabbing the window resizes the comparison's hidden canvas too.
            self._session.camera.set_view_size(self.width(), self.height())

    def wheelEvent(self, event: QWheelEvent) -> None:
        notches = event.angleDelta().y() / 120
        self._session.camera.zoom_by(_ZOOM_PER_NOTCH**notches, event.position())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.MiddleButton:
            self._panning_from = event.position()
        elif event.button() == Qt.MouseButton.RightButton:
            self.tool.context_menu(self._pointer(event))
        elif event.button() == Qt.MouseButton.LeftButton:
            twice = event.type() == QEvent.Type.MouseButtonDblClick
            (self.tool.double_click if twice else self.tool.press)(self._pointer(event))
        self.setCursor(self.tool.cursor)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._panning_from is None:
            self.tool.move(self._pointer(event))
            self.setCursor(self.tool.cursor)
        else:
            self._session.camera.pan_by(event.position() - self._panning_from)
            self._panning_from = event.position()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.MiddleButton:
            self._panning_from = None
        elif event.button() == Qt.MouseButton.LeftButton:
            self.tool.release(self._pointer(event))
        self.setCursor(self.tool.cursor)

    def leaveEvent(self, event: QEvent) -> None:
        self._session.view.set_hover(None)

    def _scaled_frame(self, picture: QImage, whole: QRectF, smooth: bool) -> QPixmap:
        """The scaled frame is kept, since an edit or a hover changes only the overlays."""
        ratio = self.devicePixelRatioF()
        key = (picture.cacheKey(), whole, self.size(), ratio)
        if key != self._scaled_key:
            if self._scaled.size() != self.size() * ratio:
                self._scaled = QPixmap(self.size() * ratio)
            self._scaled_key = key
            self._scaled.setDevicePixelRatio(ratio)
            self._scaled.fill(QColor(theme.STAGE))
            with QPainter(self._scaled) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, smooth)
                painter.drawImage(whole, picture)
        return self._scaled

    def _pointer(self, event: QMouseEvent) -> Pointer:
        viewport, screen = self._session.camera.viewport(), event.position()
        return Pointer(viewport.to_frame(screen), screen, viewport.scale, event.modifiers())


class Preview(QWidget):
    """A small picture of a frame, or of part of it, with overlays."""

    def __init__(self, *overlays: Overlay) -> None:
        super().__init__()
        self.scene = Scene(1)
        self._overlays = overlays
        self._picture = QImage()
        self._part: Boxes | None = None
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def display(self, picture: QImage, scene: Scene, box: Boxes | None = None) -> None:
        """Show the whole picture, or a box of it with a margin."""
        self._picture, self.scene = picture, scene
        self._part = None if box is None else box + _MARGIN * np.append(-box[2:], 2 * box[2:])
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        whole = np.array([0, 0, self._picture.width(), self._picture.height()], float)
        part, size = whole if self._part is None else self._part, np.array(self.size().toTuple())
        scale = float((size / np.maximum(part[2:], 1)).min())
        left, top = size / 2 - (part[:2] + part[2:] / 2) * scale
        viewport = Viewport(self.width(), self.height(), scale, left, top)
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.STAGE))
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(viewport.rect(whole), self._picture)
            paint_overlays(painter, viewport, self.scene, self._overlays)
