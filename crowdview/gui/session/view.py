"""What the user is looking at: the selection, the workspace, and the zoom and pan."""

from collections.abc import Callable, Iterable

import numpy as np
from PySide6.QtCore import QObject, QPointF, Signal

from crowdview.core.arrays import Boxes, Floats
from crowdview.draw.key import Key
from crowdview.draw.scene import Pick, Viewport
from crowdview.gui.session.playhead import Playhead

SIDE_BY_SIDE, DIFFERENCE = "Side by side", "Difference"
COMPARING_WORKSPACE = "Debug"

_LEAST_ZOOM = 0.5
"""Smaller than the fit, to reach boxes that lie past the frame's edge."""
_LARGEST_SCALE = 32


class ViewState(QObject):
    """The selection, hover, hidden part types and workspace in front."""

    filtered = Signal()
    """`hidden_types`, `hidden_groups` or `shows_truth` has changed."""
    selected = Signal()
    hovered = Signal()
    workspace_changed = Signal()
    comparison_changed = Signal()
    panel_wanted = Signal(str)
    """Emit it with the title of a panel, to bring that tab forward."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.hidden_types: frozenset[int] = frozenset()
        self.hidden_groups: frozenset[str] = frozenset()
        """Of those that `key` lists."""
        self.key: Callable[[], Key | None] = lambda: None
        """What the canvas draws in place of the scene's boxes, if anything."""
        self.shows_truth = True
        self.selection: tuple[Pick, ...] = ()
        """It may name boxes on other frames: `Scene.selected` gives those in view."""
        self.hover: Pick | None = None
        self.workspace = ""
        self.comparison = ""
        """How the baseline is shown with the run: `SIDE_BY_SIDE`, `DIFFERENCE`, or not at all."""

    def toggle_type(self, kind: int) -> None:
        self.hidden_types ^= {kind}
        self.filtered.emit()

    def toggle_group(self, group: str) -> None:
        self.hidden_groups ^= {group}
        self.filtered.emit()

    def toggle_truth(self) -> None:
        self.shows_truth = not self.shows_truth
        self.filtered.emit()

    def select(self, picks: Iterable[Pick] = ()) -> None:
        if (selection := tuple(picks)) != self.selection:
            self.selection = selection
            self.selected.emit()

    def select_next(self, picks: list[Pick], step: int = 1) -> None:
        """Select the pick after the selected one, wrapping round, or nothing if there are none."""
        indices = [index for index, pick in enumerate(picks) if pick in self.selection]
        index = indices[0] + step if indices else min(step, 0)
        self.select([picks[index % len(picks)]] if picks else [])

    def set_hover(self, pick: Pick | None) -> None:
        if pick != self.hover:
            self.hover = pick
            self.hovered.emit()

    def compare(self, how: str) -> None:
        self.comparison = how
        if how:
            self.switch_to(COMPARING_WORKSPACE)
        self.comparison_changed.emit()

    def switch_to(self, workspace: str) -> None:
        if workspace != self.workspace:
            self.workspace = workspace
            self.workspace_changed.emit()


class Camera(QObject):
    """The canvas's zoom and pan.

    They are relative to the fitted frame, so they survive resizing and frames of other sizes.
    """

    changed = Signal()

    def __init__(self, parent: QObject, playhead: Playhead) -> None:
        super().__init__(parent)
        self.zoom = 1.0
        self._playhead = playhead
        self._centre: Floats = np.full(2, 0.5)
        self._view: Floats = np.ones(2)

    def set_view_size(self, width: int, height: int) -> None:
        self._view = np.maximum([width, height], 1.0)
        self.changed.emit()

    def viewport(self) -> Viewport:
        """Return the mapping between the frame's pixels and the canvas."""
        scale = self._fit() * self.zoom
        left, top = (self._view / 2 - self._centre * self._frame() * scale).tolist()
        width, height = self._view.tolist()
        return Viewport(width, height, scale, left, top)

    def fit(self) -> None:
        self._set_view(1.0, np.full(2, 0.5))

    def zoom_by(self, factor: float, about: QPointF | None = None) -> None:
        """Multiply the zoom, keeping the canvas point `about` where it is."""
        zoom = self._allowed(self.zoom * factor)
        if self.zoom > 1 >= zoom:
            self.fit()
            return
        offset = np.zeros(2) if about is None else (about.x(), about.y()) - self._view / 2
        shift = offset / (self._frame() * self._fit()) * (1 / self.zoom - 1 / zoom)
        self._set_view(zoom, self._centre + shift)

    def pan_by(self, move: QPointF) -> None:
        shown = self._frame() * self._fit() * self.zoom
        self._set_view(self.zoom, self._centre - (move.x(), move.y()) / shown)

    def look_at(self, box: Boxes, share: float | None = None) -> None:
        """Centre a box and, given `share`, zoom until it fills that much of the view."""
        zoom = self.zoom
        if share is not None:
            zoom = self._allowed(share * (self._view / np.maximum(box[2:], 1)).min() / self._fit())
        self._set_view(zoom, (box[:2] + box[2:] / 2) / self._frame())

    def close_in_on(self, box: Boxes, share: float) -> None:
        """As `look_at`, but off centre where that keeps the view filled with the picture."""
        self.look_at(box, share)
        zoom = max(self.zoom, 1)
        half = np.minimum(self._view / (2 * self._frame() * self._fit() * zoom), 0.5)
        low = np.minimum(box[:2] / self._frame(), 0)
        high = np.maximum((box[:2] + box[2:]) / self._frame(), 1)
        self._set_view(zoom, self._centre.clip(low + half, high - half))

    def _frame(self) -> Floats:
        return np.array(self._playhead.still.image.shape[1::-1], float)

    def _fit(self) -> float:
        return float((self._view / self._frame()).min())

    def _allowed(self, zoom: float) -> float:
        return max(_LEAST_ZOOM, min(zoom, max(1.0, _LARGEST_SCALE / self._fit())))

    def _set_view(self, zoom: float, centre: Floats) -> None:
        self.zoom, self._centre = float(zoom), centre.clip(0, 1)
        self.changed.emit()
