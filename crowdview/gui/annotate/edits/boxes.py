"""What the keys and buttons do to the selected boxes."""

from collections.abc import Callable
from functools import partial

import numpy as np

from crowdview.core.arrays import Boxes
from crowdview.core.errors import CrowdviewError
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.gui.annotate.editor import Editor, moved_to
from crowdview.gui.annotate.edits.asking import ask_frames
from crowdview.gui.annotate.edits.tool import EditTool, Pen
from crowdview.project import Edit, Truth, commands

SetFlag = Callable[[Truth, BoxTable, bool], Edit]


class BoxEdits:
    def __init__(self, editor: Editor, tool: EditTool) -> None:
        self.copied: Labels | None = None
        self._editor, self._tool, self._selection = editor, tool, editor.selection

    def draw_person(self) -> None:
        editor = self._editor
        pen = Pen("Draw a new person", lambda truth, box: commands.add(truth, editor.frame, box))
        self._tool.take_pen(None if self._tool.pen else pen)

    def redraw(self) -> None:
        self._tool.take_pen(
            Pen(
                "Draw the selected box anew",
                lambda truth, box: moved_to(truth, self._editor.frame, self._one(), box[None]),
                selects=False,
            )
        )

    def draw_region(self) -> None:
        def take_pen(frames: range) -> None:
            def add(truth: Truth, box: Boxes) -> Edit:
                return commands.add_region(truth, frames[0], frames[-1], box)

            self._tool.take_pen(Pen("Draw the area to ignore", add, previews=False))

        last = self._editor.session.playhead.frame_count
        ask_frames(self._editor, "Ignore an area", "Draw", range(1, last + 1), take_pen)

    def draw_visible_part(self) -> None:
        def cut(truth: Truth, box: Boxes) -> Edit:
            full = self._one().box[0]
            return commands.set_visible_box(truth, self._editor.in_scope(truth), box, full)

        self._tool.take_pen(Pen("Draw the part that can be seen", cut, selects=False))

    def clear_visible_part(self) -> None:
        self._editor.do_in_scope(lambda truth, rows: commands.set_visible_box(truth, rows, None))

    def nudge(self, change: tuple[int, int, int, int]) -> None:
        rows = self._selection.movable()
        boxes = rows.box + change
        boxes[:, 2:] = np.maximum(boxes[:, 2:], np.minimum(rows.box[:, 2:], 1))
        self._editor.do(lambda truth: moved_to(truth, self._editor.frame, rows, boxes))

    def copy(self) -> None:
        if truth := self._editor.truth:
            self.copied = commands.copy(truth, self._selection.rows())

    def cut(self) -> None:
        self.copy()
        self.delete()

    def paste(self) -> None:
        """Beside any box that it would exactly cover, so that the copy can be seen."""
        if (copied := self.copied) and (truth := self._editor.truth):
            frame, offset = self._editor.frame, np.zeros(2)
            taken = truth.on_frame(frame).box[:, None, :2]
            while np.isclose(taken, copied.boxes.box[:, :2] + offset).all(axis=2).any():
                offset += max(copied.boxes.box[:, 2].min() / 4, 2)
            paste = partial(commands.paste, frame=frame, copied=copied, offset=offset)
            self._editor.do(paste, select_new=True)

    def delete(self) -> None:
        self._editor.do(lambda truth: commands.delete(truth, self._selection.rows()))

    def delete_tail(self) -> None:
        self._delete_along(range(self._editor.frame, ALL_FRAMES.stop))

    def delete_tracks(self) -> None:
        if self._delete_along(ALL_FRAMES):
            self._selection.clear()

    def toggle(self, column: str, set_flag: SetFlag) -> None:
        """On for all, unless it is on for all that are in view."""
        value = not getattr(self._selection.owners(), column).all()
        self._editor.do_in_scope(lambda truth, rows: set_flag(truth, rows, value))

    def select_all(self) -> None:
        self._selection.select_rows(self._selection.sheet().rows)

    def _one(self) -> BoxTable:
        if len(rows := self._selection.movable()) != 1:
            raise CrowdviewError("Select one box first.")
        return rows

    def _delete_along(self, frames: range) -> bool:
        owners = self._selection.owners()
        return self._editor.do(lambda truth: commands.delete(truth, truth.along(owners, frames)))
