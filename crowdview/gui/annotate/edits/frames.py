"""What the keys and buttons do to the marks of checked frames."""

from functools import partial

import numpy as np

from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.edits.asking import ask_frames
from crowdview.project import commands


class FrameEdits:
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
