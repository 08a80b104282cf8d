"""Running the audit in the background, and working through its queue."""

import time
from collections.abc import Sequence
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from crowdview.audit.background import BackgroundCheck
from crowdview.audit.finding import Finding, FindingKind, to_record
from crowdview.audit.fixes import Add, Move, tracks_of
from crowdview.core.boxes import iou
from crowdview.core.errors import CrowdviewError, window_text
from crowdview.core.progress import cancellable
from crowdview.core.table import NO_TRACK
from crowdview.draw.scene import Pick
from crowdview.gui.annotate.audit.entries import (
    ProposedFix,
    QueueEntry,
    dismissed_entries,
    open_entries,
    propose,
    with_surroundings,
)
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.following import Follower
from crowdview.gui.review.flags import Flags
from crowdview.gui.review.records import RecordCache
from crowdview.gui.tasks import Task
from crowdview.pipeline.runs import Run
from crowdview.project import Truth

_MILLISECONDS_AFTER_AN_EDIT, _MILLISECONDS_WHILE_DETECTING = 150, 5000
_SECONDS_AFTER_A_DRAG, _SECONDS_AT_A_STRETCH = 0.3, 0.001
TITLE = "Audit"
_SHARE_OF_VIEW, _SAME_BOX = 0.45, 0.5


class Auditor(QObject):
    """Audits the truth against every run in the background, while the queue is in view."""

    changed = Signal()

    def __init__(self, editor: Editor) -> None:
        super().__init__(editor)
        self.findings: list[Finding] = []
        self.truth: Truth | None = None
        """That which `findings` are about. It may be some edits behind."""
        self.audited = 0
        """How many frames had both truth and detections."""
        self.problem = ""
        self.is_watched = False
        self._session = session = editor.session
        self._is_due = True
        self._task = Task(self)
        self._background = BackgroundCheck(session.footage)
        self._rests_until = self._went_on = 0.0
        self._soon = QTimer(self, singleShot=True)
        self._soon.timeout.connect(self._start)
        for signal in (editor.edited, session.runs.listed, session.detection.finished):
            signal.connect(self._start_over)
        session.runs.filled.connect(self._catch_up)
        session.truth.edited.connect(self._rest)

    @property
    def busy(self) -> bool:
        return self._task.busy or self._soon.isActive()

    def watch(self, is_watched: bool) -> None:
        self.is_watched = is_watched
        if self._is_due or self.busy:
            self._start_over()
        else:
            self.changed.emit()

    def _start_over(self) -> None:
        self._is_due = True
        self._task.cancel()
        self._soon.stop()
        if self.is_watched:
            self._soon.start(_MILLISECONDS_AFTER_AN_EDIT)
        self.changed.emit()

    def _catch_up(self) -> None:
        """New detections spoil nothing, so an audit that is under way may finish."""
        self._is_due = True
        if self.is_watched and not self.busy:
            self._soon.start(_MILLISECONDS_WHILE_DETECTING)

    def _start(self) -> None:
        self._is_due = False
        truth, runs = self._session.project.truth, list(self._session.runs.all)
        if truth is None or truth.is_blank or not runs:
            self._keep(truth, [])
            return

        def failed(error: CrowdviewError) -> None:
            self._keep(truth, [], problem=window_text(error))

        self._task.submit(
            lambda: self._audit(truth, runs), lambda found: self._keep(truth, *found), failed
        )

    def _audit(self, truth: Truth, runs: Sequence[Run]) -> tuple[list[Finding], int]:
        from crowdview.audit.ranking import audit, audited_frames

        labels, detections = truth.labels(), [run.labels() for run in runs]
        frames = audited_frames(labels, detections, self._background.footage.frame_count)
        with cancellable(self._give_way):
            return audit(labels, detections, self._background), len(frames)

    def _rest(self) -> None:
        """Each step of a drag comes here."""
        self._rests_until = time.monotonic() + _SECONDS_AFTER_A_DRAG

    def _give_way(self) -> None:
        """Even a sleep of no length hands the interpreter's lock to the window."""
        if (now := time.monotonic()) > self._went_on + _SECONDS_AT_A_STRETCH:
            time.sleep(max(self._rests_until - now, 0))
            self._went_on = time.monotonic()
        self._task.stop_if_cancelled()

    def _keep(
        self, truth: Truth | None, findings: list[Finding], audited: int = 0, problem: str = ""
    ) -> None:
        self.truth, self.findings, self.problem = truth, findings, problem
        self.audited = audited
        if self._is_due:
            self._catch_up()
        self.changed.emit()


class AuditQueue(QObject):
    """The audit's entries and the current one, which can be applied or dismissed."""

    listed = Signal()
    changed = Signal()

    def __init__(self, editor: Editor, follower: Follower) -> None:
        super().__init__(editor)
        self.session, self.auditor = editor.session, Auditor(editor)
        self.dismissals = RecordCache(self.session, "dismissal")
        self.entries: list[QueueEntry] = []
        self.shows_dismissed = False
        self.kind: FindingKind | None = None
        """The only kind that is listed, if one is chosen."""
        self.current: QueueEntry | None = None
        self.proposal: ProposedFix | None = None
        """For `current` and the present truth. None while it is being worked out."""
        self._editor, self._flags, self._task = editor, Flags.of(self.session), Task(self)
        self._follower = follower
        self._is_aside = False
        """Whether the user has turned to somebody else since going to `current`."""
        self._its_tracks: set[int] = set()
        self._index = 0
        """Where `current` is in the list, or was before it left."""
        self._moves_on = False
        """Whether to go to the entry at `_index` as soon as there is none in hand."""
        self._applied: list[tuple[QueueEntry, str]] = []
        editor.edited.connect(self._follow_edit)
        for signal in (self.auditor.changed, self._flags.changed, self.dismissals.changed):
            signal.connect(self._list)
        editor.selection.changed.connect(self._notice_other_work)
        follower.changed.connect(self._notice_other_work)
        self.changed.connect(self.session.changed)

    @property
    def active_entry(self) -> QueueEntry | None:
        """The current entry, or None while the queue is out of sight or the user is elsewhere."""
        return self.current if self.auditor.is_watched and not self._is_aside else None

    def can_apply(self) -> bool:
        return bool(self.active_entry and self.proposal and self.proposal.edit)

    def can_dismiss(self) -> bool:
        return bool(self.active_entry) and not self.shows_dismissed

    def go_to(self, entry: QueueEntry) -> None:
        if self._follower.awaits_verdict:
            self._editor.refuse("Accept the followed track with P, or reject it with Esc, first.")
            self.changed.emit()
            return
        self._moves_on, self._is_aside = False, True
        point_at(self._editor, entry.finding)
        self._its_tracks = {*self._editor.selection.tracks, entry.finding.track}
        self._is_aside = False
        self._hold(entry)

    def step(self, way: int) -> None:
        was_active = self.active_entry is not None
        self.session.view.panel_wanted.emit(TITLE)
        if self.entries:
            index = self._index + (way if was_active else 0)
            self.go_to(self.entries[min(max(index, 0), len(self.entries) - 1)])
        else:
            self._is_aside = self._follower.awaits_verdict
            self._moves_on = not self._is_aside

    def apply(self) -> None:
        if not (proposal := self.proposal) or not (edit := proposal.edit):
            return
        if self._editor.do(lambda _: edit):
            self._applied.append((proposal.entry, edit.label))
            self.session.project.when_idle(self._move_on)

    def dismiss(self) -> None:
        """Dismiss the current entry.

        Its flag goes into the dismissal, to be brought back with it.
        """
        if entry := self.current:
            record = to_record(entry.finding)
            if entry.flag is not None:
                record["flag"] = self._flags.values[entry.flag]
            self.dismissals.add(record)
            if entry.flag is not None:
                self._flags.remove(entry.flag)
            self._move_on()

    def bring_back(self) -> None:
        """Restore the current dismissed entry, or else the one dismissed last."""
        chosen = self.current.dismissal if self.current else None
        key = max(self.dismissals.values) if chosen is None else chosen
        record = self.dismissals.values[key]
        (gone,) = dismissed_entries({key: record})
        back = QueueEntry(
            gone.finding, flag=self._flags.add(record["flag"]) if "flag" in record else None
        )
        self.dismissals.remove(key)
        self.show_dismissed(False)
        if not back.again_in(self.entries):
            self.show_kind(None)
        self.session.view.panel_wanted.emit(TITLE)
        if entry := back.again_in(self.entries):
            self.go_to(entry)

    def show_dismissed(self, shows: bool) -> None:
        if shows != self.shows_dismissed:
            self.shows_dismissed, self._index = shows, 0
            self._moves_on = False
            self._hold(None)
            self._list()

    def show_kind(self, kind: FindingKind | None) -> None:
        """List only the findings of one kind, or all, and go to the first."""
        if kind is not self.kind:
            self.kind, self._index = kind, 0
            self._hold(None)
            self._moves_on = not self._follower.awaits_verdict
            self._list()

    def _notice_other_work(self) -> None:
        """Set the entry aside, or Enter would change a person who is out of sight."""
        others = set(self._editor.selection.tracks) - self._its_tracks
        if (others or self._follower.awaits_verdict) and not self._is_aside:
            self._is_aside, self._moves_on = True, False
            self.changed.emit()

    def _move_on(self) -> None:
        """A flag stays after its fix, until it is dismissed too."""
        self.current, self._moves_on = None, True
        self._list()

    def _follow_edit(self) -> None:
        self._moves_on = False
        if self._applied and self._applied[-1][1] == self.session.project.redo_label:
            undone, _ = self._applied.pop()
            if self.auditor.is_watched and not self._follower.awaits_verdict:
                self.go_to(undone)
        self._hold(self.current)

    def _list(self) -> None:
        auditor, dismissals = self.auditor, self.dismissals.values
        if self.shows_dismissed:
            gone = dismissed_entries(dismissals)
            self.entries = [each for each in gone if self.kind in (None, each.finding.kind)]
        else:
            applied = {entry.finding for entry, _ in self._applied}
            findings = (each for each in auditor.findings if each not in applied)
            flags = self._flags.values
            self.entries = open_entries(findings, auditor.truth, flags, dismissals, self.kind)
        self.listed.emit()
        again = self.current.again_in(self.entries) if self.current else None
        if not again and self._moves_on and self.entries and auditor.is_watched:
            self.go_to(self.entries[min(self._index, len(self.entries) - 1)])
            self._moves_on = auditor.busy
        elif again or not auditor.busy:
            self._hold(again)
        self.changed.emit()

    def _hold(self, entry: QueueEntry | None) -> None:
        self.current, known, truth = entry, self.proposal, self._editor.truth
        self._task.cancel()
        if not (entry and known and known.entry.finding is entry.finding and known.truth is truth):
            self.proposal = None
        if entry in self.entries:
            self._index = self.entries.index(entry)
        if entry and truth and self.auditor.is_watched and not self.proposal:
            work = partial(propose, entry, truth, self.session.playhead.frame_count)
            self._task.submit(work, self._offer)
        self.changed.emit()

    def _offer(self, proposal: ProposedFix) -> None:
        self.proposal = proposal
        self.changed.emit()


def point_at(editor: Editor, finding: Finding) -> None:
    """Seek, zoom and select, so that a finding and its fix are both in view."""
    session, boxes = editor.session, finding.box[None]
    if isinstance(finding.fix, Move):
        boxes = np.r_[boxes, finding.fix.boxes[finding.frames == finding.frame]]
    session.playhead.seek(finding.frame)
    session.camera.close_in_on(with_surroundings(boxes, session.footage.height), _SHARE_OF_VIEW)
    if session.camera.zoom <= 1 or finding.is_of_whole_file:
        session.camera.fit()
    _select(editor, finding)


def _select(editor: Editor, finding: Finding) -> None:
    """What is in question, so that it can be put right by hand."""
    selection, truth = editor.selection, editor.truth
    selection.clear()
    if truth is None or isinstance(finding.fix, Add) or finding.is_of_whole_file:
        return
    rows = truth.on_frame(finding.frame)
    fit = iou(rows.box, finding.box)
    if fit.max(initial=0) <= _SAME_BOX:
        return
    if (track := int(rows.track[fit.argmax()])) == NO_TRACK:
        editor.session.view.select([Pick("truth", int(rows.id[fit.argmax()]))])
    else:
        selection.select_tracks([*tracks_of(finding.fix), track])
