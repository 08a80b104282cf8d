"""What Annotate paints, and at what brightness and contrast."""

from functools import partial

import cv2
import numpy as np
from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtGui import QImage, QPainter
from PySide6.QtWidgets import QFormLayout, QSlider, QWidget

from crowdview.core.arrays import Image
from crowdview.draw.editing import paint_editable_truth, paint_faint_detections, paint_tags
from crowdview.draw.overlays import Overlay
from crowdview.draw.pictures import to_qimage
from crowdview.draw.scene import Scene, Viewport
from crowdview.gui.actions import Action
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.views.lanes import TrackLanes
from crowdview.gui.session import Session
from crowdview.gui.widgets import STRETCH, column, label, panel_button, row

_LIMIT = 100


class ImageAdjustment(QObject):
    """The brightness and contrast at which footage is shown, each from -100 to 100."""

    changed = Signal()

    def __init__(self, session: Session, parent: QObject) -> None:
        super().__init__(parent)
        self.brightness = self.contrast = 0
        self._playhead = session.playhead
        self._adjusted: tuple[object, QImage] | None = None
        self.changed.connect(session.changed)

    def set(self, brightness: int, contrast: int) -> None:
        self.brightness, self.contrast = np.clip([brightness, contrast], -_LIMIT, _LIMIT).tolist()
        self.changed.emit()

    def brighten(self, by: int) -> None:
        self.set(self.brightness + by, self.contrast)

    def applied(self, image: Image) -> Image:
        """Adjust an image.

        Brightness is a gamma curve, which lifts shadows and spares highlights.
        """
        levels = np.linspace(0, 1, 256) ** (3 ** (-self.brightness / _LIMIT))
        levels = (levels - 0.5) * 3 ** (self.contrast / _LIMIT) + 0.5
        return np.asarray(cv2.LUT(image, (levels.clip(0, 1) * 255).round().astype(np.uint8)))

    def paint(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        if self.brightness or self.contrast:
            still = self._playhead.still
            key = (still.frame, self.brightness, self.contrast)
            if self._adjusted is None or self._adjusted[0] != key:
                self._adjusted = key, to_qimage(self.applied(still.image))
            whole = np.array([0, 0, still.picture.width(), still.picture.height()])
            painter.drawImage(viewport.rect(whole), self._adjusted[1])


class AdjustmentPanel(QWidget):
    def __init__(self, adjustment: ImageAdjustment) -> None:
        super().__init__()
        self._adjustment = adjustment
        self.brightness, self.contrast = (QSlider(Qt.Orientation.Horizontal) for _ in range(2))
        form = QFormLayout()
        for name, slider in (("Brightness", self.brightness), ("Contrast", self.contrast)):
            slider.setRange(-_LIMIT, _LIMIT)
            slider.setAccessibleName(name)
            slider.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            slider.valueChanged.connect(self._slide)
            form.addRow(label(name), slider)
        reset = panel_button("Reset", lambda: adjustment.set(0, 0))
        note = label("The detector still sees the footage as it is.", "muted", wrap=True)
        self.setLayout(column(form, row(STRETCH, reset), note, STRETCH, margin=10))
        adjustment.changed.connect(self._follow)
        self._follow()

    def _slide(self) -> None:
        self._adjustment.set(self.brightness.value(), self.contrast.value())

    def _follow(self) -> None:
        with QSignalBlocker(self.brightness), QSignalBlocker(self.contrast):
            self.brightness.setValue(self._adjustment.brightness)
            self.contrast.setValue(self._adjustment.contrast)


class AnnotateDisplay:
    """Annotate's overlays, and the View actions that change them."""

    def __init__(self, editor: Editor, adjustment: ImageAdjustment) -> None:
        self._editor, self._adjustment = editor, adjustment
        self._every_id = False

    def overlays(self) -> list[Overlay]:
        return [self._adjustment.paint, paint_faint_detections, self._paint_truth]

    def actions(self, lanes: TrackLanes) -> list[Action]:
        adjustment = self._adjustment
        view = partial(Action, "View")
        return [
            view(
                "Show every track's number",
                self._toggle_ids,
                ("Shift+T",),
                checked=lambda: self._every_id,
                starts_group=True,
            ),
            view("More track lanes", lanes.toggle_height, ("Ctrl+L",), checked=lanes.is_tall),
            view("Brighter", partial(adjustment.brighten, 10), ("Ctrl+.",), starts_group=True),
            view("Darker", partial(adjustment.brighten, -10), ("Ctrl+,",)),
        ]

    def _toggle_ids(self) -> None:
        self._every_id ^= True
        self._editor.session.changed.emit()

    def _paint_truth(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        sheet = self._editor.selection.sheet()
        paint_editable_truth(painter, viewport, scene, sheet)
        paint_tags(painter, viewport, scene, sheet, self._every_id)
