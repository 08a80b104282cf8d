"""Draw once: following the selected person, and showing the proposed track for a verdict."""

from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QIcon, QPainter, QPen
from PySide6.QtWidgets import QWidget

from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.draw.scene import Scene, Viewport
from crowdview.draw.strokes import INK, Stroke, draw_boxes, draw_tag, faded
from crowdview.formats.values import counted
from crowdview.gui import theme
from crowdview.gui.actions import Action
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.edits.operations import ask_frames
from crowdview.gui.session import Session
from crowdview.gui.tasks import Task
from crowdview.gui.widgets import column, label, panel_button, row
from crowdview.project import Edit, Truth
from crowdview.project.commands.following import next_own_key
from crowdview.project.edit import owners
from crowdview.tracking.following import FollowedPath, StopReason

if TYPE_CHECKING:
    from crowdview.pipeline.following import FollowResult

_MILLISECONDS_BETWEEN_REPORTS = 200
_REASONS = {
    StopReason.FOOTAGE: "end of the footage",
    StopReason.EDGE: "edge of the picture",
    StopReason.KEY: "your keyframe",
    StopReason.STRETCH: "end of the stretch",
    StopReason.LOST: "lost from sight",
    StopReason.TAKEN: "meets someone labelled",
    StopReason.GUESSED: "unseen, so guessed",
}
_COLOUR = "#B6FF3C"
_PROPOSED = Stroke(2, (4, 2), halo=0.7, fill=0.1)
_PATH_FRAMES = 250
"""The path is drawn for so many frames on either side."""


@dataclass(frozen=True, eq=False)
class ProposedTrack:
    """A followed track that waits to be accepted or rejected."""

    proposal: "FollowResult"
    edit: Edit
    truth: Truth
    """As it would be."""
    rows: BoxTable
    """The boxes that were followed, as they would be."""

    @property
    def track(self) -> int:
        return int(self.rows.track[0])

    def edit_for(self, truth: Truth) -> Edit:
        """Return the edit, worked out again if the truth has changed meanwhile."""
        return self.edit if self.edit.revision == truth.revision else self.proposal.edit(truth)


class Follower(QObject):
    """Follows the selected person in the background, and holds the result until it is judged."""

    changed = Signal()
    offered = Signal()
    """An offer has come or gone."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.offer: ProposedTrack | None = None
        self.trails: tuple[FollowedPath, ...] = ()
        """Back and on. Where one is unsure they outlast the offer, to say where to carry on."""
        self.reached = 0
        """The frame that is being read."""
        self._editor, self._session, self._task = editor, editor.session, Task(self)
        self._start = BoxTable.build()
        self._stretch: range | None = None
        self._basis: object = None
        self._reports = QTimer(self, interval=_MILLISECONDS_BETWEEN_REPORTS)
        self._reports.timeout.connect(self.changed)
        editor.edited.connect(self._notice_edit)
        editor.selection.changed.connect(self._notice_selection)

    @property
    def busy(self) -> bool:
        return self._task.busy

    @property
    def awaits_verdict(self) -> bool:
        return self.busy or self.offer is not None

    def follow_or_accept(self) -> None:
        selected = self._editor.selection.owners()
        is_other = len(selected) and not np.array_equal(owners(self._start), owners(selected))
        if is_other or not self.awaits_verdict:
            self._follow()
        elif self.offer:
            self.accept()

    def follow_again(self) -> None:
        """Ask for a stretch of the selected track, and follow it anew over its keyframes."""
        truth, start = self._editor.truth, self._editor.selection.rows()
        if truth is None:
            return
        if len(start) != 1 or start.track[0] == NO_TRACK:
            self._editor.refuse("Select one box of a track, on a frame where it is right.")
            return
        last = min(int(truth.along(start).frame[-1]), self._session.playhead.frame_count)
        frames = range(int(start.frame[0]), last + 1)
        ask_frames(self._editor, "Follow again", "Follow", frames, self._follow)

    def accept(self) -> None:
        offer, trails = self.offer, self.trails
        if offer is None:
            return
        self._basis = None
        if self._editor.do(offer.edit_for):
            self._editor.selection.select_tracks([offer.track])
            self._show(None, trails if any(trail.stop.is_unsure for trail in trails) else ())
        elif truth := self._editor.truth:
            self._basis = _basis(truth, self._start, self._stretch)

    def drop(self) -> None:
        """Cancel following, or reject its result."""
        self._task.cancel()
        self._basis = None
        self._show(None, ())

    def go_to_stop(self) -> None:
        """Go to the next frame where following was unsure or, if it never was, to its next end."""
        trails = [trail for trail in self.trails if trail.stop.is_unsure] or self.trails
        stops, playhead = [trail.stop_frame for trail in trails], self._session.playhead
        playhead.seek(next((frame for frame in stops if frame > playhead.wanted), stops[0]))

    def _follow(self, stretch: range | None = None) -> None:
        truth, start = self._editor.truth, self._editor.selection.rows()
        if truth is None:
            return
        if problem := self._problem(truth, start, stretch):
            self._editor.refuse(problem)
            return
        footage, run = self._session.footage, self._session.runs.shown

        def on_frame(frame: int) -> None:
            self.reached = frame

        def work() -> tuple["FollowResult", ProposedTrack | None]:
            from crowdview.pipeline.following import follow

            with footage.reopen() as reader:
                proposal = follow(truth, start, reader, run, on_frame, stretch)
            if not (edit := proposal.edit(truth)):
                return proposal, None
            after, frames = truth.after(edit), proposal.frames
            rows = after.along(
                after.pick(start.frame[0], start.id), range(frames[0], frames[-1] + 1)
            )
            return proposal, ProposedTrack(proposal, edit, after, rows)

        self._session.playhead.pause()
        self._start, self._stretch, self.reached = start, stretch, int(start.frame[0])
        self._basis = _basis(truth, start, stretch)
        self._task.submit(work, self._arrive, self._fail)
        self._show(None, ())
        self._reports.start()

    def _problem(self, truth: Truth, start: BoxTable, stretch: range | None) -> str:
        if not len(start) and len(self._editor.selection.sheet().ghosts):
            return "Drag the dashed box onto the person, and follow from there."
        if len(start) != 1:
            return "Select one box to follow."
        if stretch and int(start.frame[0]) not in stretch:
            return f"Following starts from the selected box, so include frame {start.frame[0]}."
        if start.region[0]:
            return "An area to ignore cannot be followed."
        return "This box is locked. Unlock it first." if truth.is_locked(start)[0] else ""

    def _arrive(self, result: tuple["FollowResult", ProposedTrack | None]) -> None:
        proposal, offer = result
        if offer is None:
            self._basis = None
            advice = " To replace its keyframes, choose Track > Follow a stretch again."
            is_hemmed_in = proposal.stretch is None and StopReason.KEY in (
                proposal.back.stop,
                proposal.on.stop,
            )
            self._editor.refuse("Following found nothing to add." + advice * is_hemmed_in)
        self._show(offer, (proposal.back, proposal.on))

    def _fail(self, error: CrowdviewError) -> None:
        self.drop()
        self._session.notes.fail(error)

    def _show(self, offer: ProposedTrack | None, trails: tuple[FollowedPath, ...]) -> None:
        self._reports.stop()
        before, self.offer, self.trails = self.offer, offer, trails
        self._editor.selection.shows_ghosts = offer is None
        if offer is not before:
            self.offered.emit()
        self.changed.emit()
        self._session.changed.emit()

    def _notice_edit(self) -> None:
        truth = self._editor.truth
        if self._basis and truth and _basis(truth, self._start, self._stretch) != self._basis:
            self.drop()
            self._editor.refuse("The track has changed, so its proposal was dropped.")

    def _notice_selection(self) -> None:
        if self.trails and not self.offer:
            self.drop()


def _basis(truth: Truth, start: BoxTable, stretch: range | None) -> object:
    """What a proposal rests on: its first box, and the annotator's keyframe on either side.

    Over a stretch it rests on every box, since it would replace one that was moved meanwhile.
    """
    now = truth.pick(start.frame[0], start.id)
    rows = [now, *(next_own_key(truth, now, way) for way in (-1, 1) if len(now))]
    if stretch:
        rows.append(truth.along(now, stretch))
    return [(each.track.tolist(), each.frame.tolist(), each.box.tolist()) for each in rows]


class FollowingCard(QWidget):
    """Shows following's progress and where it stopped, with buttons to accept or reject."""

    def __init__(self, session: Session, follower: Follower) -> None:
        super().__init__()
        self._session, self._follower = session, follower
        self.title, self.advice = label(role="strong"), label(role="muted", wrap=True)
        self.stops = [panel_button("", partial(self._go_to, end), "card") for end in range(2)]
        self._accept, self._drop = (
            panel_button("Accept", follower.accept, "primary"),
            panel_button("", follower.drop),
        )
        verdicts = row(self._accept, self._drop)
        self.setLayout(column(self.title, *self.stops, self.advice, verdicts, margin=5, spacing=4))
        follower.changed.connect(self._refresh)
        self.hide()

    def _refresh(self) -> None:
        follower, offer = self._follower, self._follower.offer
        if follower.busy:
            title, leave = f"Following, at frame {follower.reached:,}", "Cancel"
        elif offer:
            keys = counted(int(offer.rows.keyframe.sum()), "keyframe")
            title, leave = f"{counted(len(offer.rows), 'box')}, {keys}", "Reject"
        else:
            title, leave = "Where following stopped", "Close"
        self.title.setText(title)
        self._drop.setText(leave)
        self._accept.setVisible(bool(offer))
        for stop, trail in zip(self.stops, follower.trails, strict=False):
            at_start = trail.stop is StopReason.FOOTAGE and stop is self.stops[0]
            reason = "start of the footage" if at_start else _REASONS[trail.stop]
            stop.setText(f"{trail.stop_frame:,}: {reason}")
            stop.setIcon(_icon(trail.stop, back=stop is self.stops[0]))
        for stop in self.stops:
            stop.setVisible(bool(follower.trails))
        first = "Accept" if offer else "Go there"
        self.advice.setText(f"{first}, put a box on the person where they show, and follow again.")
        self.advice.setVisible(any(t.stop.is_unsure for t in follower.trails))
        self.setVisible(follower.busy or bool(follower.trails))

    def _go_to(self, end: int) -> None:
        self._session.playhead.seek(self._follower.trails[end].stop_frame)


def _icon(stop: StopReason, *, back: bool) -> QIcon:
    if stop.is_unsure:
        return theme.icon("alert", "#E69F00")
    return theme.icon("arrow-collapse-left" if back else "arrow-collapse-right")


def paint_offer(follower: Follower, painter: QPainter, viewport: Viewport, scene: Scene) -> None:
    """Paint the proposed track: the path of its feet, and its box on this frame."""
    if (offer := follower.offer) is None:
        return
    rows = offer.rows
    here = int(np.searchsorted(rows.frame, scene.frame))
    near = rows.box[max(here - _PATH_FRAMES, 0) : here + _PATH_FRAMES]
    feet = [viewport.point(x + width / 2, y + height) for x, y, width, height in near.tolist()]
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for pen in (QPen(faded(INK, 0.5), 4), QPen(faded(_COLOUR, 1), 2)):
        painter.setPen(pen)
        painter.drawPolyline(feet)
    painter.restore()
    if scene.frame != offer.proposal.start.frame[0]:
        for box in filter(viewport.shows, rows.on_frame(scene.frame).box):
            draw_boxes(painter, viewport.boxes(box[None]), _COLOUR, _PROPOSED)
            draw_tag(painter, viewport, viewport.rect(box), "Proposed", _COLOUR)


def following_actions(editor: Editor, follower: Follower) -> list[Action]:
    return [
        Action(
            "Track",
            "Follow, or accept the proposal",
            follower.follow_or_accept,
            ("P",),
            "walk",
            "tracks",
            enabled=lambda: editor.selection.has_any() or follower.offer,
            starts_group=True,
            repeats=False,
        ),
        Action(
            "Track",
            "Follow a stretch again…",
            follower.follow_again,
            ("Alt+P",),
            enabled=editor.selection.has_boxes,
        ),
        Action(
            "Track",
            "Go to where following stopped",
            follower.go_to_stop,
            ("Shift+P",),
            enabled=lambda: follower.trails,
        ),
    ]
