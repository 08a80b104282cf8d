"""The state of the Review workspace."""

from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QObject, Signal

from crowdview.analytics.clock import Clock, parse_start
from crowdview.analytics.corrections import Anchor
from crowdview.analytics.events import LONGEST_GAP, Event
from crowdview.analytics.privacy import needed_frames
from crowdview.core.boxes import iou
from crowdview.gui.review.chosen import ChosenPerson
from crowdview.gui.review.flags import Flags
from crowdview.gui.review.history import RecordHistory
from crowdview.gui.review.live_counts import LiveCounts
from crowdview.gui.review.records import PlaceRecords, RecordCache, RuleRecords
from crowdview.gui.review.subjects import Subjects
from crowdview.gui.session import Session

NAME = "Review"
_LEAD_IN = 1.0
"""Seconds around people that are not skipped, and around an event that its clip takes."""


@dataclass
class ClipOptions:
    """What an export shows."""

    boxes: bool = False
    clock: bool = True
    pixelate: bool = False
    spare: bool = False
    """Whether the chosen person is left clear."""


class ReviewModel(QObject):
    """The state of the Review workspace: its records, counts, current event and clip."""

    picked = Signal()
    """Another event or place is the current one."""
    clip_changed = Signal()

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self.session = session
        self.rules, self._marks = RuleRecords(session), RecordCache(session, "reviewed")
        self.corrections = RecordCache(session, "correction")
        self.places = PlaceRecords(session, self.rules, self._marks, self.corrections)
        self.bookmarks, self.covers = (
            RecordCache(session, "bookmark"),
            RecordCache(session, "cover"),
        )
        self.flags = Flags.of(session)
        self.tally = LiveCounts(session, self.places, self.rules, self._marks, self.corrections)
        self.person = ChosenPerson(session, self.tally)
        self.subjects, self.history = Subjects(session, self.tally), RecordHistory(session.notes)
        self.joining: Anchor | None = None
        """The person who is waiting to be joined with the next one clicked."""
        self.current: Event | None = None
        self.place_key: int | None = None
        self.clip: range | None = None
        self.choices = ClipOptions(pixelate=bool(self.covers.values))
        self.skips = self.shows_heat = self.previews = False
        self._start = RecordCache(session, "start")
        self._start.changed.connect(self._set_clock)
        self._set_clock()
        self.tally.changed.connect(self._follow_tally)
        session.view.workspace_changed.connect(self._follow_workspace)
        self.picked.connect(session.changed)

    def time_text(self, frame: int) -> str:
        playhead = self.session.playhead
        return playhead.clock.text(playhead.times[min(frame, playhead.frame_count) - 1])

    def seconds_of(self, first: int, last: int) -> float:
        """How long these frames last."""
        playhead = self.session.playhead
        return float(playhead.times[last - 1] - playhead.times[first - 1] + 1 / playhead.fps)

    def set_start(self, typed: str) -> None:
        self._start.put(1, str(parse_start(typed)) if typed.strip() else None)

    def go_to_time(self, typed: str) -> None:
        playhead = self.session.playhead
        playhead.seek(playhead.frame_at(playhead.clock.seconds(typed, playhead.times[-1])))

    def toggle(self, switch: str) -> None:
        setattr(self, switch, not getattr(self, switch))
        self._set_skipped()
        self.session.changed.emit()

    def pick_place(self, key: int | None) -> None:
        self.place_key = key
        self.picked.emit()

    def go_to(self, event: Event) -> None:
        self.current = event
        self.session.playhead.seek(event.first)
        self.session.view.panel_wanted.emit("Events")
        self.picked.emit()

    def step(self, way: int) -> None:
        """Go to the next or previous event, from the current one if the playhead is still in it."""
        events, frame = self.tally.events, self.session.playhead.wanted
        if event := self._event_in_view():
            place = events.index(event) + way
        else:
            place = sum(event.first < frame for event in events) + min(way, 0)
        if 0 <= place < len(events):
            self.go_to(events[place])

    def mark_and_go_on(self) -> None:
        """Mark the current event as reviewed, if there is one, and go to the next that is not."""
        tally = self.tally
        if self.current and self.current not in tally.reviewed:
            self._marks.add(self.current.mark())
        place = tally.events.index(self.current) if self.current else 0
        in_turn = tally.events[place:] + tally.events[:place]
        if waiting := next((event for event in in_turn if event not in tally.reviewed), None):
            self.go_to(waiting)
        elif tally.counts and tally.counts.analysed.all():
            self.session.notes.say("Every event is reviewed.")
        else:
            self.session.notes.say("No event is waiting, but not everything is analysed yet.")

    def unmark(self) -> None:
        if self.current in self.tally.reviewed and self.current:
            self._marks.remove(self.tally.reviewed[self.current])

    def cut(self, *, start: bool) -> None:
        """Start or end the clip on the frame in view."""
        frame, count = self.session.playhead.wanted, self.session.playhead.frame_count
        first, last = (self.clip[0], self.clip[-1]) if self.clip else (1, count)
        if start:
            self.set_clip(range(frame, (last if last >= frame else count) + 1))
        else:
            self.set_clip(range(first if first <= frame else 1, frame + 1))

    def set_clip(self, frames: range | None) -> None:
        self.clip = frames
        self.clip_changed.emit()

    def frames_to_export(self) -> range:
        """The clip that is marked, or else the event in view, or else everything."""
        playhead = self.session.playhead
        if not self.clip and (event := self._event_in_view()):
            return self._around(event, _LEAD_IN)
        return self.clip or range(1, playhead.frame_count + 1)

    def _event_in_view(self) -> Event | None:
        """The current one, unless the playhead is further from it than it can have shrunk."""
        event, frame = self.current, self.session.playhead.wanted
        return event if event and frame in self._around(event, LONGEST_GAP) else None

    def _around(self, event: Event, seconds: float) -> range:
        frames = range(event.first, event.last + 1)
        return needed_frames(frames, self.session.playhead.times, seconds)

    def _set_clock(self) -> None:
        start = self._start.values.get(1)
        self.session.playhead.set_clock(Clock(parse_start(start) if start else None))

    def _follow_workspace(self) -> None:
        self.tally.set_awake(self.session.view.workspace == NAME)

    def _follow_tally(self) -> None:
        if (old := self.current) and old not in self.tally.events:
            reach = round(_LEAD_IN * self.session.playhead.fps)
            alike = [
                event
                for event in self.tally.events
                if event.rule == old.rule
                and event.first - reach <= (old.last if old.rule.kind == "more" else old.first)
                and old.first <= event.last + reach
            ]
            self.current = min(
                alike, key=lambda e: (abs(e.first - old.first), -iou(e.box, old.box)), default=None
            )
        self._set_skipped()

    def _set_skipped(self) -> None:
        playhead, counts = self.session.playhead, self.tally.counts
        playhead.skipped = None
        if self.skips and counts:
            times, worth = playhead.times, (counts.picture.present > 0) | ~counts.analysed
            ends = np.searchsorted(times[worth], [times - _LEAD_IN, times + _LEAD_IN])
            playhead.skipped = ends[0] == ends[1]
