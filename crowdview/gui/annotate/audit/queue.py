"""Working through the queue: the entry in hand, and applying or dismissing it."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from crowdview.audit.places import to_record
from crowdview.gui.annotate.audit.auditor import Auditor
from crowdview.gui.annotate.audit.entries import Entry, dismissed_entries, open_entries
from crowdview.gui.annotate.audit.pointing import point_at
from crowdview.gui.annotate.audit.proposal import Proposal, propose
from crowdview.gui.annotate.editor import Editor
from crowdview.gui.annotate.following.follower import Follower
from crowdview.gui.review.flags import Flags
from crowdview.gui.review.kept import Kept
from crowdview.gui.tasks import Task

TITLE = "Audit"


class Queue(QObject):
    listed = Signal()
    changed = Signal()

    def __init__(self, editor: Editor, follower: Follower) -> None:
        super().__init__(editor)
        self.session, self.auditor = editor.session, Auditor(editor)
        self.dismissals = Kept(self.session, "dismissal")
        self.entries: list[Entry] = []
        self.shows_dismissed = False
        self.current: Entry | None = None
        self.proposal: Proposal | None = None
        """For `current` and the present truth. None while it is being worked out."""
        self._editor, self._flags, self._task = editor, Flags.of(self.session), Task(self)
        self._follower = follower
        self._is_aside = False
        """Whether the user has turned to somebody else since going to `current`."""
        self._its_tracks: set[int] = set()
        self._place = 0
        """Where `current` is in the list, or was before it left."""
        self._moves_on = False
        """Whether to go to the entry at `_place` as soon as there is none in hand."""
        self._applied: list[tuple[Entry, str]] = []
        editor.edited.connect(self._follow_edit)
        for signal in (self.auditor.changed, self._flags.changed, self.dismissals.changed):
            signal.connect(self._list)
        editor.selection.changed.connect(self._notice_other_work)
        follower.changed.connect(self._notice_other_work)
        self.changed.connect(self.session.changed)

    @property
    def in_hand(self) -> Entry | None:
        """None while the queue is out of sight, or the user is at other work."""
        return self.current if self.auditor.is_watched and not self._is_aside else None

    def can_apply(self) -> bool:
        return bool(self.in_hand and self.proposal and self.proposal.edit)

    def can_dismiss(self) -> bool:
        return bool(self.in_hand) and not self.shows_dismissed

    def go_to(self, entry: Entry) -> None:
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
        was_in_hand = self.in_hand is not None
        self.session.view.panel_wanted.emit(TITLE)
        if self.entries:
            place = self._place + (way if was_in_hand else 0)
            self.go_to(self.entries[min(max(place, 0), len(self.entries) - 1)])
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
        """A flag goes into the record of its dismissal, from where it can be brought back."""
        if entry := self.current:
            record = to_record(entry.finding)
            if entry.flag is not None:
                record["flag"] = self._flags.values[entry.flag]
            self.dismissals.add(record)
            if entry.flag is not None:
                self._flags.remove(entry.flag)
            self._move_on()

    def bring_back(self) -> None:
        """The dismissed entry in hand, or else the one dismissed last."""
        chosen = self.current.dismissal if self.current else None
        key = max(self.dismissals.values) if chosen is None else chosen
        record = self.dismissals.values[key]
        (gone,) = dismissed_entries({key: record})
        back = Entry(
            gone.finding, flag=self._flags.add(record["flag"]) if "flag" in record else None
        )
        self.dismissals.remove(key)
        self.show_dismissed(False)
        self.session.view.panel_wanted.emit(TITLE)
        if entry := back.again_in(self.entries):
            self.go_to(entry)

    def show_dismissed(self, shows: bool) -> None:
        if shows != self.shows_dismissed:
            self.shows_dismissed, self._place = shows, 0
            self._moves_on = False
            self._hold(None)
            self._list()

    def _notice_other_work(self) -> None:
        """Or Enter would change a person who is out of sight, and crops could not be seen."""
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
            self.entries = dismissed_entries(dismissals)
        else:
            applied = {entry.finding for entry, _ in self._applied}
            findings = (each for each in auditor.findings if each not in applied)
            self.entries = open_entries(findings, auditor.truth, self._flags.values, dismissals)
        self.listed.emit()
        again = self.current.again_in(self.entries) if self.current else None
        if not again and self._moves_on and self.entries and auditor.is_watched:
            self.go_to(self.entries[min(self._place, len(self.entries) - 1)])
            self._moves_on = auditor.busy
        elif again or not auditor.busy:
            self._hold(again)
        self.changed.emit()

    def _hold(self, entry: Entry | None) -> None:
        self.current, known, truth = entry, self.proposal, self._editor.truth
        self._task.cancel()
        if not (entry and known and known.entry.finding is entry.finding and known.truth is truth):
            self.proposal = None
        if entry in self.entries:
            self._place = self.entries.index(entry)
        if entry and truth and self.auditor.is_watched and not self.proposal:
            work = partial(propose, entry, truth, self.session.playhead.frame_count)
            self._task.submit(work, self._offer)
        self.changed.emit()

    def _offer(self, proposal: Proposal) -> None:
        self.proposal = proposal
        self.changed.emit()
