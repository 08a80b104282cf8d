"""Moments worth a look, from simple rules."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from crowdview.analytics.clock import duration_text
from crowdview.analytics.counts import Counts, ZoneCount
from crowdview.analytics.people import frame_seconds, long_gaps
from crowdview.core.arrays import Boxes, Floats, Ints
from crowdview.core.boxes import from_corners, iou, to_corners
from crowdview.core.table import NO_TRACK

RuleKind = Literal["more", "enters", "stays", "crosses"]

LONGEST_GAP = 3.0
"""Seconds of a lull, or of frames that are not analysed, that one event reaches over."""
_LEEWAY = 1.0
"""Seconds by which an event may shift, as analysis goes on, and still be the one reviewed."""


@dataclass(frozen=True)
class Rule:
    """What counts as an event."""

    kind: RuleKind
    place: str = ""
    """The name of a zone or line. Empty means the whole picture."""
    amount: float = 0
    """People for `more`, seconds for `stays`."""

    @property
    def text(self) -> str:
        where = self.place or "view"
        if self.kind == "more":
            many = f"More than {self.amount:g} {'person' if self.amount == 1 else 'people'}"
            return f"{many if self.amount else 'Someone'} in {where}"
        if self.kind == "stays":
            return f"Someone stays in {where} over {duration_text(self.amount)}"
        return f"Someone {self.kind} {self.place or 'the picture'}"


ANYONE = Rule("more")


@dataclass(frozen=True, eq=False)
class Event:
    """One occurrence of a rule, from frame `first` to `last`."""

    rule: Rule
    first: int
    last: int
    detail: str
    best_frame: int
    box: Boxes
    """Around whoever it is about, on `best_frame`."""

    def mark(self) -> dict[str, Any]:
        """JSON values by which `match_marks` finds it again, as track numbers do not last."""
        box = self.box.tolist()
        return {"rule": vars(self.rule), "first": self.first, "last": self.last, "box": box}


def find_events(counts: Counts, rules: Sequence[Rule]) -> list[Event]:
    """Apply the rules, and return their events in order of time."""
    events = [event for rule in dict.fromkeys(rules) for event in _events(counts, rule)]
    return sorted(events, key=lambda event: event.first)


def match_marks(events: Sequence[Event], marks: dict[int, Any], times: Floats) -> dict[Event, int]:
    """Match events to stored `Event.mark`s, and return the key of each reviewed event's mark.

    An event that has grown since it was marked is not matched.
    """
    slack = round(_LEEWAY / (frame_seconds(times) or 1))
    firsts = np.array([event.first for event in events])
    result: dict[Event, int] = {}
    for key, mark in marks.items():
        is_spell = mark["rule"]["kind"] == "more"
        latest = mark["last"] if is_spell else mark["first"] + slack
        near = slice(*np.searchsorted(firsts, [mark["first"] - slack, latest + 1]))
        alike = [
            event
            for event in events[near]
            if event not in result
            and vars(event.rule) == mark["rule"]
            and event.last <= mark["last"] + slack
        ]
        overlaps = [float(iou(event.box, np.array(mark["box"]))) for event in alike]
        if is_spell:
            result |= dict.fromkeys(alike, key)
        elif max(overlaps, default=0) > 0:
            result[alike[int(np.argmax(overlaps))]] = key
    return result


def _events(counts: Counts, rule: Rule) -> Iterator[Event]:
    boxes = counts.people.paths.box
    zone = counts.zones.get(rule.place) if rule.place else counts.picture
    if rule.kind == "crosses":
        for each in line.crossings if (line := counts.lines.get(rule.place)) else ():
            way = "forward" if each.forward else "backward"
            detail = way + ", added by hand" * (each.person == NO_TRACK)
            yield Event(rule, each.frame, each.frame, detail, each.frame, each.box)
    elif zone and rule.kind == "more":
        yield from _crowds(counts, rule, zone)
    elif zone:
        for visit in zone.visits:
            if rule.kind == "enters" or visit.seconds > rule.amount:
                stay = duration_text(visit.seconds)
                yield Event(rule, visit.first, visit.last, stay, visit.first, boxes[visit.row])


def _crowds(counts: Counts, rule: Rule, zone: ZoneCount) -> Iterator[Event]:
    seen, times = np.flatnonzero(zone.present > rule.amount) + 1, counts.people.times
    if not len(seen):
        return
    frames = _with_unanalysed(seen, counts)
    for spell in np.split(frames, np.flatnonzero(long_gaps(frames, times, LONGEST_GAP)) + 1):
        present = zone.present[spell - 1]
        fullest = spell[present == present.max()]
        first, last, best = int(spell[0]), int(spell[-1]), int(fullest[len(fullest) // 2])
        corners = to_corners(counts.people.everyone.between(best, best).box)
        box = from_corners(np.append(corners[:, :2].min(axis=0), corners[:, 2:].max(axis=0)))
        seconds = times[last - 1] - times[first - 1] + frame_seconds(times)
        is_sure = counts.analysed[first - 1 : last].all()
        length = duration_text(seconds) if is_sure else f"about {duration_text(np.ceil(seconds))}"
        most = "1 person" if present.max() == 1 else f"up to {present.max()} people"
        yield Event(rule, first, last, f"{length}, {most}", best, box)


def _with_unanalysed(frames: Ints, counts: Counts) -> Ints:
    """A spell may reach into the frames beside it that nobody has looked at. With them in, an
    event from the coarse pass only shrinks as analysis goes on, and so stays reviewed."""
    times, looked = counts.people.times, np.flatnonzero(counts.analysed) + 1
    looked, when = np.concatenate([[0], looked, [len(times) + 1]]), times[frames - 1]
    before = looked[np.searchsorted(looked, frames) - 1]
    after = looked[np.searchsorted(looked, frames, "right")]
    starts = np.maximum(before, np.searchsorted(times, when - LONGEST_GAP))
    stops = np.minimum(after - 1, np.searchsorted(times, when + LONGEST_GAP, "right"))
    opened, closed = (np.bincount(each, minlength=len(times) + 1) for each in (starts, stops))
    return np.flatnonzero((opened - closed).cumsum()) + 1
