"""The mouse in Annotate: selecting, moving, resizing and drawing boxes."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QPainter

from crowdview.core.arrays import Boxes, Flags, Floats, Ints
from crowdview.core.boxes import area, from_corners, share_inside, to_corners
from crowdview.core.table import BoxTable
from crowdview.draw.editing import paint_crosshair, paint_rubber_band
from crowdview.draw.scene import Pick, Scene, Viewport
from crowdview.gui.annotate.editor import Command, Editor, moved_to
from crowdview.gui.canvas.tool import Pointer, SelectTool
from crowdview.project import Edit, Truth
from crowdview.project.blocks import joined

Grip = tuple[bool, bool, bool, bool]
"""Whether the left, top, right and bottom edges follow the pointer."""
WHOLE: Grip = (True, True, True, True)
_REACH = 5
_DRAG_DISTANCE = 3
_SMALLEST_SIDE = 3
"""All three are in screen units."""
_ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier


def within(boxes: Boxes, at: tuple[float, float], reach: float) -> Flags:
    """Return whether each box (n, 4) contains the point, or is within `reach` pixels of it."""
    corners = to_corners(boxes)
    return np.all((corners[:, :2] - reach <= at) & (at <= corners[:, 2:] + reach), axis=1)


def grip_at(box: Boxes, at: tuple[float, float], reach: float) -> Grip:
    """Return the edges that a point near a box takes hold of. Even a tiny box has a middle."""
    corners, inward = to_corners(box), np.minimum(reach, box[2:] / 4)
    left, top = (at <= corners[:2] + inward).tolist()
    right, bottom = (at >= corners[2:] - inward).tolist()
    return (left, top, right, bottom) if left or top or right or bottom else WHOLE


def dragged(boxes: Boxes, grip: Grip, shift: Floats) -> Boxes:
    """Return boxes (n, 4) with the gripped edges moved by `shift`, an x and a y."""
    if grip == WHOLE:
        return boxes + np.append(shift, [0, 0])
    return from_corners(to_corners(boxes) + np.tile(shift, 2) * grip)


def cursor_for(grip: Grip) -> Qt.CursorShape:
    left, top, right, bottom = grip
    shape = Qt.CursorShape
    if grip == WHOLE:
        return shape.SizeAllCursor
    if (left or right) and (top or bottom):
        return shape.SizeFDiagCursor if left == top else shape.SizeBDiagCursor
    return shape.SizeHorCursor if left or right else shape.SizeVerCursor


@dataclass(frozen=True)
class DrawMode:
    """What the next box that is drawn will become."""

    prompt: str
    command: Callable[[Truth, Boxes], Edit]
    selects: bool = True
    previews: bool = True
    """False where the edit may span too many frames to follow the pointer."""


@dataclass(frozen=True, eq=False)
class _Hold:
    rows: BoxTable
    grip: Grip
    is_selected: bool


class EditTool(SelectTool):
    """Selects, moves, resizes and draws truth boxes with the mouse."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor.session)
        self.draw_mode: DrawMode | None = None
        self.pointer: Pointer | None = None
        self.show_menu: Callable[[], object] = lambda: None
        self.on_cancel: Callable[[], object] = lambda: None
        self._editor, self._selection = editor, editor.selection
        self._start: Pointer | None = None
        """Where a box or a band was begun, or a box taken hold of."""
        self._hold: _Hold | None = None
        self._dragging = False
        self.session.playhead.moved.connect(self._let_go)
        editor.edited.connect(self._let_go)

    def set_draw_mode(self, draw_mode: DrawMode | None) -> None:
        """Start drawing a box, or with None stop."""
        self._let_go()
        self.draw_mode = draw_mode
        self.session.playhead.pause()
        self.session.view.set_hover(None)
        if draw_mode and not self.session.view.shows_truth:
            self.session.view.toggle_truth()
        self.session.changed.emit()

    def paint(self, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
        if self.pointer and self.draw_mode:
            paint_crosshair(painter, viewport, self.pointer.at)
        if self.pointer and self._start and not self._hold:
            paint_rubber_band(painter, viewport, _between(self._start, self.pointer))

    def picks_at(self, pointer: Pointer) -> list[Pick]:
        """Truth of every class, smallest first, and then detections."""
        rows = self._selection.sheet().rows
        ids = rows.id[_pile(rows, pointer)].tolist()
        detections = [pick for pick in super().picks_at(pointer) if pick.kind == "detection"]
        return [*(Pick("truth", id) for id in ids), *detections]

    def tab_order(self, scene: Scene) -> list[Pick]:
        rows = self._selection.sheet().rows
        return [Pick("truth", id) for id in rows.id[np.argsort(rows.box[:, 0])].tolist()]

    def click(self, pointer: Pointer) -> None:
        if picks := self.picks_at(pointer):
            self.session.view.select_next(picks)
        else:
            self._selection.clear()

    def press(self, pointer: Pointer) -> None:
        self.pointer = pointer
        if self.draw_mode or pointer.modifiers & _ADDING:
            self._start = self._start or pointer
        elif hold := self._hold_at(pointer):
            self.session.playhead.pause()
            self._start, self._hold = pointer, hold
        else:
            super().press(pointer)

    def move(self, pointer: Pointer) -> None:
        self.pointer = pointer
        if self.draw_mode:
            self.cursor = Qt.CursorShape.CrossCursor
            if self._start and self.draw_mode.previews:
                self._editor.preview(self._drawing(self.draw_mode, self._start, pointer))
            self.session.changed.emit()
        elif self._start:
            self._drag(self._start, pointer)
        elif self._held_at is not None:
            super().move(pointer)
        else:
            self._hover(pointer)

    def release(self, pointer: Pointer) -> None:
        start, hold, dragging = self._start, self._hold, self._dragging
        if start is None:
            if self._held_at is not None and not self._panning:
                self.click(pointer)
            super().cancel()
        elif self.draw_mode:
            self._finish_drawing(self.draw_mode, start, pointer)
        else:
            self._start, self._hold, self._dragging = None, None, False
            if hold and dragging:
                self._editor.do(self._moving(hold, start, pointer))
            elif dragging:
                self._add_within(_between(start, pointer))
            elif not hold:
                self._toggle(pointer)
            elif hold.rows.frame[0] == self._editor.frame:
                self.click(pointer)
            self._hover(pointer)

    def double_click(self, pointer: Pointer) -> None:
        (self.press if self.draw_mode else super().double_click)(pointer)

    def context_menu(self, pointer: Pointer) -> None:
        if self.draw_mode or self._start:
            self.set_draw_mode(None)
            return
        picks = self.picks_at(pointer)
        if picks and not set(picks) & set(self.session.view.selection):
            self.session.view.select(picks[:1])
        self.show_menu()

    def cancel(self) -> None:
        super().cancel()
        self._let_go()
        self.draw_mode = None
        self.on_cancel()
        self._selection.clear()

    def _let_go(self) -> None:
        self._start, self._hold, self._dragging = None, None, False
        self._editor.end_preview()

    def _hold_at(self, pointer: Pointer) -> _Hold | None:
        """What is selected goes first, so that a box deep in a pile can be dragged."""
        sheet = self._selection.sheet()
        chosen = joined([sheet.rows.take(sheet.selected & ~sheet.locked), sheet.ghosts])
        others = sheet.rows.take(~sheet.locked & ~sheet.rows.region)
        for rows in (chosen, others):
            if len(first := _pile(rows, pointer)[:1]):
                grip = grip_at(rows.box[first[0]], pointer.at, _REACH / pointer.scale)
                together = rows is chosen and grip == WHOLE
                return _Hold(rows if together else rows.take(first), grip, rows is chosen)
        return None

    def _hover(self, pointer: Pointer) -> None:
        hold, picks = self._hold_at(pointer), self.picks_at(pointer)
        self.cursor = cursor_for(hold.grip) if hold else Qt.CursorShape.ArrowCursor
        if hold:
            held = [pick for pick in picks if pick.kind == "truth" and pick.id in hold.rows.id]
            picks = held or picks
        self.session.view.set_hover(next(iter(picks), None))

    def _drag(self, start: Pointer, pointer: Pointer) -> None:
        self._dragging |= (pointer.screen - start.screen).manhattanLength() >= _DRAG_DISTANCE
        if self._dragging and (hold := self._hold):
            if not hold.is_selected:
                self._hold = replace(hold, is_selected=True)
                self._selection.select_rows(hold.rows)
            self._editor.preview(self._moving(hold, start, pointer))
        else:
            self.session.changed.emit()

    def _moving(self, hold: _Hold, start: Pointer, end: Pointer) -> Command:
        boxes = dragged(hold.rows.box, hold.grip, np.subtract(end.at, start.at).round(2))
        return lambda truth: moved_to(truth, self._editor.frame, hold.rows, boxes)

    def _drawing(self, draw_mode: DrawMode, start: Pointer, end: Pointer) -> Command:
        return lambda truth: draw_mode.command(truth, _between(start, end))

    def _finish_drawing(self, draw_mode: DrawMode, start: Pointer, end: Pointer) -> None:
        """A mere click sets the first corner, and the next click the second."""
        if _between(start, end)[2:].min() * end.scale >= _SMALLEST_SIDE:
            self.draw_mode, self._start = None, None
            self._editor.do(self._drawing(draw_mode, start, end), select_new=draw_mode.selects)
            self._hover(end)
            self.session.changed.emit()

    def _toggle(self, pointer: Pointer) -> None:
        """Add the first box of the pile that is not selected or, if all are, drop the first."""
        picks, chosen = self.picks_at(pointer), self.session.view.selection
        truth = [pick for pick in picks if pick.kind == "truth"]
        if picks := truth or picks:
            new = [pick for pick in picks if pick not in chosen][:1]
            self._selection.extend([*chosen, *new] if new else [p for p in chosen if p != picks[0]])

    def _add_within(self, band: Boxes) -> None:
        rows = self._selection.sheet().rows
        ids = rows.id[share_inside(rows.box, band) > 0.5].tolist()
        picks = [*self.session.view.selection, *(Pick("truth", id) for id in ids)]
        self._selection.extend(list(dict.fromkeys(picks)))
        self.session.changed.emit()


def _between(start: Pointer, end: Pointer) -> Boxes:
    return from_corners(np.array([*start.at, *end.at])).round(2)


def _pile(rows: BoxTable, pointer: Pointer) -> Ints:
    """The rows under the pointer, smallest first."""
    under = np.flatnonzero(within(rows.box, pointer.at, _REACH / pointer.scale))
    return under[np.argsort(area(rows.box[under]), kind="stable")]
