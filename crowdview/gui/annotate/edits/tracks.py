"""What the keys and buttons do to the selected tracks."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from crowdview.core.table import BoxTable
from crowdview.formats.values import counted
from crowdview.gui.annotate.editor import Command, Editor, as_one, moved_to
from crowdview.gui.annotate.edits.asking import ask_frame, ask_tolerance
from crowdview.project import Edit, Truth, commands
from crowdview.project.commands.building import build


class TrackEdits:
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
        """`what` is `hidden` or `locked`."""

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
