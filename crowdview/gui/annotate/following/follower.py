"""Draw once: follow the selected person, and hold the proposal until it is judged."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from crowdview.core.errors import CrowdviewError
from crowdview.core.table import BoxTable
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.tasks import Task
from crowdview.project import Edit, Truth
from crowdview.project.commands.following import next_own_key
from crowdview.project.state import owners
from crowdview.tracking.following import FollowedPath

if TYPE_CHECKING:
    from crowdview.pipeline.following import FollowResult

_MILLISECONDS_BETWEEN_REPORTS = 200


@dataclass(frozen=True, eq=False)
class Offer:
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
        """Worked out again only if something else was edited meanwhile."""
        return self.edit if self.edit.revision == truth.revision else self.proposal.edit(truth)


class Follower(QObject):
    changed = Signal()
    offered = Signal()
    """An offer has come or gone."""

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.offer: Offer | None = None
        self.trails: tuple[FollowedPath, ...] = ()
        """Back and on. Where one is unsure they outlast the offer, to say where to carry on."""
        self.reached = 0
        """The frame that is being read."""
        self._editor, self._session, self._task = editor, editor.session, Task(self)
        self._start = BoxTable.build()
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

    def accept(self) -> None:
        offer, trails = self.offer, self.trails
        if offer is None:
            return
        self._basis = None
        if self._editor.do(offer.edit_for):
            self._editor.selection.select_tracks([offer.track])
            self._show(None, trails if any(trail.stop.is_unsure for trail in trails) else ())
        elif truth := self._editor.truth:
            self._basis = _basis(truth, self._start)

    def drop(self) -> None:
        """Cancel or reject."""
        self._task.cancel()
        self._basis = None
        self._show(None, ())

    def go_to_stop(self) -> None:
        """In turn to where it is unsure or, if it never is, to its ends."""
        trails = [trail for trail in self.trails if trail.stop.is_unsure] or self.trails
        stops, playhead = [trail.stop_frame for trail in trails], self._session.playhead
        playhead.seek(next((frame for frame in stops if frame > playhead.wanted), stops[0]))

    def _follow(self) -> None:
        truth, start = self._editor.truth, self._editor.selection.rows()
        if truth is None:
            return
        if problem := self._problem(truth, start):
            self._editor.refuse(problem)
            return
        footage, run = self._session.footage, self._session.runs.shown

        def on_frame(frame: int) -> None:
            self.reached = frame

        def work() -> tuple["FollowResult", Offer | None]:
            from crowdview.pipeline.following import follow

            with footage.reopen() as reader:
                proposal = follow(truth, start, reader, run, on_frame)
            if not (edit := proposal.edit(truth)):
                return proposal, None
            after, frames = truth.after(edit), proposal.frames
            rows = after.along(
                after.pick(start.frame[0], start.id), range(frames[0], frames[-1] + 1)
            )
            return proposal, Offer(proposal, edit, after, rows)

        self._session.playhead.pause()
        self._start, self._basis, self.reached = start, _basis(truth, start), int(start.frame[0])
        self._task.submit(work, self._arrive, self._fail)
        self._show(None, ())
        self._reports.start()

    def _problem(self, truth: Truth, start: BoxTable) -> str:
        if not len(start) and len(self._editor.selection.sheet().ghosts):
            return "Drag the dashed box onto the person, and follow from there."
        if len(start) != 1:
            return "Select one box to follow."
        if start.region[0]:
            return "An area to ignore cannot be followed."
        return "This box is locked. Unlock it first." if truth.is_locked(start)[0] else ""

    def _arrive(self, result: tuple["FollowResult", Offer | None]) -> None:
        proposal, offer = result
        if offer is None:
            self._basis = None
            self._editor.refuse("Following found nothing to add.")
        self._show(offer, (proposal.back, proposal.on))

    def _fail(self, error: CrowdviewError) -> None:
        self.drop()
        self._session.notes.fail(error)

    def _show(self, offer: Offer | None, trails: tuple[FollowedPath, ...]) -> None:
        self._reports.stop()
        before, self.offer, self.trails = self.offer, offer, trails
        self._editor.selection.shows_ghosts = offer is None
        if offer is not before:
            self.offered.emit()
        self.changed.emit()
        self._session.changed.emit()

    def _notice_edit(self) -> None:
        truth = self._editor.truth
        if self._basis and truth and _basis(truth, self._start) != self._basis:
            self.drop()
            self._editor.refuse("The track has changed, so its proposal was dropped.")

    def _notice_selection(self) -> None:
        if self.trails and not self.offer:
            self.drop()


def _basis(truth: Truth, start: BoxTable) -> object:
    """What a proposal rests on: its first box, and the annotator's keyframe on either side."""
    now = truth.pick(start.frame[0], start.id)
    rows = [now, *(next_own_key(truth, now, way) for way in (-1, 1) if len(now))]
    return [(each.track.tolist(), each.frame.tolist(), each.box.tolist()) for each in rows]
