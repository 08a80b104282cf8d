"""What the keys and buttons do to the selected boxes and tracks, and to checked frames."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QDoubleSpinBox, QSpinBox, QWidget

from crowdview.core.arrays import Boxes
from crowdview.core.errors import CrowdviewError
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.formats.values import counted
from crowdview.gui.annotate.editor import Command, Editor, as_one, moved_to
from crowdview.gui.annotate.edits.tool import DrawMode, EditTool
from crowdview.gui.widgets import STRETCH, column, label, open_dialog, row
from crowdview.project import Edit, Truth, commands
from crowdview.project.commands.building import build

SetFlag = Callable[[Truth, BoxTable, bool], Edit]


class BoxEdits:
    """The commands that draw, move, copy, delete and flag the selected boxes."""

    def __init__(self, editor: Editor, tool: EditTool) -> None:
        self.copied: Labels | None = None
        self._editor, self._tool, self._selection = editor, tool, editor.selection

    def draw_person(self) -> None:
        editor = self._editor
        draw_mode = DrawMode(
            "Draw a new person", lambda truth, box: commands.add(truth, editor.frame, box)
        )
        self._tool.set_draw_mode(None if self._tool.draw_mode else draw_mode)

    def redraw(self) -> None:
        self._tool.set_draw_mode(
            DrawMode(
                "Draw the selected box anew",
                lambda truth, box: moved_to(truth, self._editor.frame, self._one(), box[None]),
                selects=False,
            )
        )

    def draw_region(self) -> None:
        def set_draw_mode(frames: range) -> None:
            def add(truth: Truth, box: Boxes) -> Edit:
                return commands.add_region(truth, frames[0], frames[-1], box)

            self._tool.set_draw_mode(DrawMode("Draw the area to ignore", add, previews=False))

        last = self._editor.session.playhead.frame_count
        ask_frames(self._editor, "Ignore an area", "Draw", range(1, last + 1), set_draw_mode)

    def draw_visible_part(self) -> None:
        def cut(truth: Truth, box: Boxes) -> Edit:
            full = self._one().box[0]
            return commands.set_visible_box(truth, self._editor.in_scope(truth), box, full)

        self._tool.set_draw_mode(DrawMode("Draw the part that can be seen", cut, selects=False))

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
        """Paste, beside any box that the copy would exactly cover, so that it can be seen."""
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
        """Set a flag on the selection, or clear it if every selected box has it."""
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


class TrackEdits:
    """The commands that change the selected tracks and their keyframes."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._selection = editor, editor.selection
        self._playhead = editor.session.playhead

    def toggle_keyframe(self) -> None:
        rows, ghosts = self._selection.rows(), self._selection.sheet().ghosts
        if len(ghosts):
            self._editor.do(lambda truth: moved_to(truth, self._editor.frame, ghosts, ghosts.box))
        else:
            self._editor.do(lambda truth: commands.toggle_keyframe(truth, rows))

    def toggle_outside(self) -> None:
        self._each_track("Switch outside", commands.toggle_outside, frame=self._editor.frame)

    def fill_gaps(self) -> None:
        self._each_track("Fill gaps", commands.fill_gaps)

    def split(self) -> None:
        rows = self._selection.rows()
        if self._each_track("Split tracks", commands.split, frame=self._editor.frame):
            self._select_again(rows)

    def swap(self) -> None:
        if len(tracks := self._selection.tracks) == 2:
            self._editor.do(
                lambda truth: commands.swap(truth, tracks[0], tracks[1], self._editor.frame)
            )
        else:
            self._editor.refuse("Select two tracks to swap: click one, and Shift+click the other.")

    def merge(self) -> None:
        owners = self._selection.owners()
        if len(owners) < 2:
            self._editor.refuse(
                "Select two or more tracks to merge: click one, go to a frame of the other, and "
                "Shift+click it."
            )
        elif self._editor.do(lambda truth: commands.merge(truth, owners)):
            self._select_again(owners)

    def propagate(self) -> None:
        rows = self._selection.rows()

        def hold_until(frame: int) -> None:
            self._editor.do(lambda truth: commands.propagate(truth, rows, frame))

        ask_frame(self._editor, "Propagate", self._editor.frame + 10, hold_until)

    def thin(self, *, every: bool) -> None:
        editor, tracks = self._editor, self._selection.tracks

        def thin(truth: Truth, tolerance: float) -> Edit:
            return commands.thin(
                truth, truth.tracks().track.tolist() if every else tracks, tolerance
            )

        def report() -> None:
            if editor.truth:
                listed = editor.truth.tracks()
                left = int(listed.keyframes[np.isin(listed.track, tracks) | every].sum())
                editor.session.notes.say(f"Thinned to {counted(left, 'keyframe')}.")

        ask_tolerance(editor, lambda most: editor.do_slowly(partial(thin, tolerance=most), report))

    def toggle_locked(self) -> None:
        rows = self._selection.owners()
        self._editor.do(lambda t: commands.set_locked(t, rows, not t.is_locked(rows).all()))

    def toggle_hidden(self) -> None:
        rows = self._selection.owners()
        self._editor.do(lambda t: commands.set_hidden(t, rows, not t.is_hidden(rows).all()))

    def release_all(self, what: str, label: str) -> None:
        """Show or unlock every track. `what` is `hidden` or `locked`."""

        def release(truth: Truth) -> Edit:
            state = replace(truth.state, **{what: frozenset()})  # type: ignore[arg-type]
            return build(truth, label, self._editor.frame, state=state)

        self._editor.do(release)

    def go_to_keyframe(self, *, later: bool) -> None:
        if truth := self._editor.truth:
            now = self._playhead.wanted
            keys = (truth.keyframes_around(track, now)[later] for track in self._selection.tracks)
            if found := [key for key in keys if key]:
                self._playhead.seek(min(found) if later else max(found))

    def _each_track(self, label: str, command: Callable[..., Edit], **given: int) -> bool:
        steps: list[Command] = [partial(command, track=t, **given) for t in self._selection.tracks]
        return self._editor.do(lambda truth: as_one(truth, label, steps))

    def _select_again(self, rows: BoxTable) -> None:
        """The same boxes, under the tracks that they now have."""

        def select() -> None:
            if truth := self._editor.truth:
                now = truth.boxes.on_frames(rows.frame)
                self._selection.select_rows(now.take(np.isin(now.id, rows.id)))

        self._editor.session.project.when_idle(select)


class FrameEdits:
    """The commands that mark frames as checked."""

    def __init__(self, editor: Editor) -> None:
        self._editor, self._playhead = editor, editor.session.playhead

    def is_checked(self) -> bool:
        truth = self._editor.truth
        return bool(truth and truth.is_checked([self._editor.frame])[0])

    def toggle_checked(self) -> None:
        self._check(range(self._editor.frame, self._editor.frame + 1), not self.is_checked())

    def check_and_go_on(self) -> None:
        self._check(range(self._editor.frame, self._editor.frame + 1), True)
        self._playhead.seek(self._editor.frame + 1)

    def check_frames(self, value: bool) -> None:
        title = f"Mark as {'checked' if value else 'not checked'}"
        so_far = range(1, self._editor.frame + 1)
        ask_frames(self._editor, title, "Mark", so_far, partial(self._check, value=value))

    def go_to_unchecked(self) -> None:
        if truth := self._editor.truth:
            frames = np.roll(self._playhead.all_frames(), -self._playhead.wanted)
            if len(left := frames[~truth.is_checked(frames)]):
                self._playhead.seek(int(left[0]))
            else:
                self._editor.refuse("Every frame is checked.")

    def _check(self, frames: range, value: bool) -> None:
        count = self._playhead.frame_count
        self._editor.do(lambda truth: commands.mark_checked(truth, frames, value, count))


class NumberDialog(QDialog):
    """A small dialog that asks for a number or two in one line."""

    def __init__(self, editor: Editor, title: str, verb: str, *parts: QWidget | str) -> None:
        super().__init__(editor.widget)
        editor.session.playhead.pause()
        self.setWindowTitle(title)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton(verb, QDialogButtonBox.ButtonRole.AcceptRole).setDefault(True)
        buttons.accepted.connect(self.accept)
        buttons.rejected.connect(self.reject)
        line = row(*(label(part) if isinstance(part, str) else part for part in parts), STRETCH)
        self.setLayout(column(line, buttons, margin=14, spacing=14))

    def ask(self, first: QSpinBox | QDoubleSpinBox, then: Callable[[], object]) -> None:
        self.accepted.connect(then)
        first.setFocus()
        first.selectAll()
        open_dialog(self)


def ask_frame(editor: Editor, verb: str, frame: int, then: Callable[[int], object]) -> None:
    box = frame_box(editor, frame)
    question = NumberDialog(editor, verb, verb, "Hold the selection still as far as frame", box)
    question.ask(box, lambda: then(box.value()))


def ask_frames(
    editor: Editor, title: str, verb: str, frames: range, then: Callable[[range], object]
) -> None:
    first, last = frame_box(editor, frames[0]), frame_box(editor, frames[-1])
    question = NumberDialog(editor, title, verb, f"{title}, from frame", first, "to", last)
    question.ask(first, lambda: then(frames_between(first, last)))


def ask_tolerance(editor: Editor, then: Callable[[float], object]) -> None:
    box = QDoubleSpinBox(decimals=1, maximum=100, singleStep=0.5, value=1, suffix=" px")
    question = NumberDialog(
        editor, "Thin to keyframes", "Thin", "Let no edge move by more than", box
    )
    question.ask(box, lambda: then(box.value()))


def frame_box(editor: Editor, frame: int) -> QSpinBox:
    box = QSpinBox(minimum=1, maximum=editor.session.playhead.frame_count)
    box.setValue(frame)
    return box


def frames_between(first: QSpinBox, last: QSpinBox) -> range:
    start, end = sorted((first.value(), last.value()))
    return range(start, end + 1)
