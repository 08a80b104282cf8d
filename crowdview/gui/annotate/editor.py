"""Carries out commands on the session's project, and previews them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from enum import Enum
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from crowdview.core.arrays import Boxes, Ints
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.frames import ALL_FRAMES
from crowdview.core.table import BoxTable
from crowdview.gui.annotate.selection import Selection
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.project import Edit, Truth, commands
from crowdview.project.blocks import joined

Command = Callable[[Truth], Edit]
_NO_FRAMES: Ints = np.zeros(0, np.int64)


class Scope(Enum):
    """The frames of the selected tracks to which a flag, a class or a visibility applies."""

    FRAME = "This frame"
    TO_KEYFRAME = "Until the next keyframe"
    TAIL = "From this frame on"
    TRACK = "The whole track"
    RANGE = "Frames…"


class Editor(QObject):
    """Runs commands on the project's truth, as undo steps or as previews."""

    edited = Signal()
    """The saved truth has changed."""

    def __init__(self, session: Session, parent: QWidget) -> None:
        super().__init__(parent)
        self.session = session
        self.widget = parent
        """The parent for dialogs."""
        self.selection = Selection(session, self)
        self.scope, self.scope_range = Scope.FRAME, range(1, 2)
        self._previewed = _NO_FRAMES
        self._slow = Task(self)
        self._known = self.truth
        self._waiting: list[tuple[int, Callable[[], object]]] = []
        session.project.changed.connect(self._notice_edit)
        session.playhead.moved.connect(self._catch_up)

    @property
    def truth(self) -> Truth | None:
        """The truth as saved, without any preview."""
        return self.session.project.truth

    @property
    def frame(self) -> int:
        return self.session.playhead.frame

    def on_arrival(self, run: Callable[[], object]) -> None:
        """Call `run` once the frame that is being sought is in view, as a quick key press means."""
        self._waiting.append((self.session.playhead.wanted, run))
        self._catch_up()

    def do(self, command: Command, *, select_new: bool = False) -> bool:
        """Apply a command as one undo step. If it is refused, tell the user and return False."""
        if (truth := self.truth) is None:
            return False
        project = self.session.project
        self.session.playhead.pause()
        try:
            if project.busy:
                raise CrowdviewError("The last change is still being saved. Try again in a moment.")
            edit = command(truth)
            if edit and self.frame in edit.frames:
                edit = replace(edit, go_to=self.frame)
            project.apply(edit)
        except CrowdviewError as error:
            self.refuse(window_text(error))
            return False
        finally:
            self.end_preview()
        if select_new and len(new := edit.boxes.added.take(edit.boxes.added.frame == self.frame)):
            project.when_idle(lambda: self.selection.select_rows(new))
        return True

    def do_slowly(self, command: Command, then: Callable[[], object]) -> None:
        """Apply a command that is slow to work out, such as one over all tracks."""
        if (truth := self.truth) is not None:
            self._slow.submit(
                lambda: command(truth),
                lambda edit: self._apply_then(edit, then),
                lambda error: self.refuse(window_text(error)),
            )

    def do_in_scope(self, command: Callable[[Truth, BoxTable], Edit]) -> None:
        self.do(lambda truth: command(truth, self.in_scope(truth)))

    def in_scope(self, truth: Truth) -> BoxTable:
        """Return the selected tracks' boxes on the frames that `scope` names."""
        rows, frame = self.selection.rows(), self.frame
        if self.scope is Scope.FRAME:
            return rows
        if self.scope is Scope.TO_KEYFRAME:
            parts = []
            for index, track in enumerate(rows.track.tolist()):
                stop = truth.keyframes_around(track, frame)[1] or frame + 1
                parts.append(truth.along(rows.take(np.array([index])), range(frame, stop)))
            return joined(parts)
        spans = {
            Scope.TAIL: range(frame, ALL_FRAMES.stop),
            Scope.TRACK: ALL_FRAMES,
            Scope.RANGE: self.scope_range,
        }
        chosen = truth.along(self.selection.owners(), spans[self.scope])
        if not len(chosen):
            raise CrowdviewError("The selection has no boxes on those frames.")
        return chosen

    def preview(self, command: Command) -> None:
        """Show a command's result on the canvas and in the score, without saving it."""
        if (truth := self.truth) is None:
            return
        try:
            edit = command(truth)
        except CrowdviewError:
            return  # A box with no width, on its way through. The release reports what remains.
        frames = np.union1d(self._previewed, edit.frames)
        self._previewed = edit.frames
        self.session.truth.edit(truth.after(edit), frames)

    def end_preview(self) -> None:
        frames, self._previewed = self._previewed, _NO_FRAMES
        if len(frames) and (truth := self.truth):
            if truth.is_blank:
                self.session.truth.replace(None, self.session.truth.name)
            else:
                self.session.truth.edit(truth, frames)

    def refuse(self, reason: str) -> None:
        self.session.notes.say(reason)

    def _apply_then(self, edit: Edit, then: Callable[[], object]) -> None:
        if self.do(lambda _: edit):
            self.session.project.when_idle(then)

    def _catch_up(self) -> None:
        while due := [entry for entry in self._waiting if entry[0] == self.frame]:
            self._waiting.remove(due[0])
            due[0][1]()
        if self._waiting and self.session.playhead.wanted == self.frame:
            self.refuse(f"Frame {self._waiting[0][0]} was skipped, so nothing was changed there.")
            self._waiting = []

    def _notice_edit(self) -> None:
        if self.truth is not self._known:
            self._known = self.truth
            self.edited.emit()
            self.session.changed.emit()


def moved_to(
    truth: Truth, frame: int, rows: BoxTable, boxes: Boxes, *, adopt: bool = False
) -> Edit:
    """Move `rows` to `boxes` (n, 4). A row from another frame gives its track a keyframe here."""
    here = rows.frame == frame
    move = commands.snap if adopt else commands.move
    add = commands.adopt if adopt else commands.add
    steps: list[Command] = [
        partial(add, frame=frame, box=box, track=track)
        for box, track in zip(boxes[~here], rows.track[~here].tolist(), strict=True)
    ]
    if here.any():
        steps.append(partial(move, rows=rows.take(here), boxes=boxes[here]))
    return as_one(truth, "Place boxes", steps)


def as_one(truth: Truth, label: str, steps: Sequence[Command]) -> Edit:
    """Combine commands into one edit. A lone one keeps its own label."""
    return steps[0](truth) if len(steps) == 1 else commands.combine(truth, label, *steps)
