"""Where a tracker lost people or took them for others: identity switches and broken tracks."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.evaluate import Matches
from crowdview.evaluate.tracking import match_tracks


class TrackErrorKind(IntEnum):
    SWITCH = 0
    """A person is found under another track than last time, as CLEAR MOT counts it."""
    BREAK = 1
    """A person is missed between two frames on which they are found."""

    def counted(self, number: int) -> str:
        one, many = (("switch", "switches"), ("broken track", "broken tracks"))[self]
        return f"{number:,} {one if number == 1 else many}"


@dataclass(frozen=True)
class TrackError:
    """Something that happened to a person between two frames on which they are found."""

    kind: TrackErrorKind
    frame: int
    """Where it shows: on `found_again` for a switch, and on the first miss for a break."""
    truth_id: int
    """Of the person's box on that frame."""
    person: int
    last_found: int
    found_again: int
    missed: int
    """On how many labelled frames in between."""
    old_track: int
    new_track: int
    earlier_person: int
    """Whom the new track last followed, or `NO_TRACK` for nobody."""

    @property
    def caption(self) -> str:
        if self.kind is TrackErrorKind.SWITCH:
            return f"{self.old_track} \N{RIGHTWARDS ARROW} {self.new_track}"
        return _frames(self.missed)

    @property
    def title(self) -> str:
        if self.kind is TrackErrorKind.SWITCH:
            return f"Person {self.person} switches from track {self.old_track} to {self.new_track}"
        return f"Track {self.old_track} loses person {self.person} for {_frames(self.missed)}"

    @property
    def sentence(self) -> str:
        start = f"Track {self.old_track} had them on frame {self.last_found:,}"
        if self.new_track == self.old_track:
            return f"{start}, and has them again on frame {self.found_again:,}."
        past = {NO_TRACK: "had followed nobody", self.person: "had followed them before"}.get(
            self.earlier_person, f"had followed person {self.earlier_person}"
        )
        end = f"has them on frame {self.found_again:,}"
        return f"{start}. Track {self.new_track}, which {past}, {end}."


@dataclass(frozen=True, eq=False)
class TrackErrors:
    """All of one run's, in frame order."""

    errors: list[TrackError]
    boxes: BoxTable
    """The person's box for each."""

    def of_kind(self, kind: TrackErrorKind, *, worst_first: bool = False) -> "TrackErrors":
        """The worst are those where the person is missed for longest."""
        rows = [row for row, error in enumerate(self.errors) if error.kind is kind]
        if worst_first:
            rows.sort(key=lambda row: -self.errors[row].missed)
        return TrackErrors([self.errors[row] for row in rows], self.boxes.take(np.array(rows, int)))

    def on_frame(self, frame: int) -> list[TrackError]:
        return self.errors[slice(*np.searchsorted(self.boxes.frame, [frame, frame + 1]))]


def find_track_errors(
    matches: Matches, classes: Sequence[str], cutoff: float
) -> TrackErrors | None:
    """By the matching behind MOTA. None unless both the truth and the run have tracks."""
    if (matched := match_tracks(matches, classes, cutoff)) is None:
        return None
    people, tracked, hits = matched
    track_of, earlier_person = np.full((2, len(people)), NO_TRACK)
    track_of[hits.first] = tracked.track[hits.second]
    by_track = hits.first[np.lexsort((people.frame[hits.first], track_of[hits.first]))]
    goes_on = np.diff(track_of[by_track]) == 0
    earlier_person[by_track[1:][goes_on]] = people.track[by_track[:-1][goes_on]]

    by_person = np.lexsort((people.frame, people.track))
    found = np.flatnonzero(
        (track_of[by_person] != NO_TRACK) & (people.track[by_person] != NO_TRACK)
    )
    before, after, missed = by_person[found[:-1]], by_person[found[1:]], np.diff(found) - 1
    same_person = people.track[before] == people.track[after]
    cases = [
        (TrackErrorKind.SWITCH, track_of[before] != track_of[after], after),
        (TrackErrorKind.BREAK, missed > 0, by_person[found[:-1] + 1]),
    ]
    places = sorted(
        (int(shown[pair]), kind, pair)
        for kind, happens, shown in cases
        for pair in np.flatnonzero(happens & same_person)
    )
    errors = [
        TrackError(
            kind,
            frame=int(people.frame[row]),
            truth_id=int(people.id[row]),
            person=int(people.track[row]),
            last_found=int(people.frame[before[pair]]),
            found_again=int(people.frame[after[pair]]),
            missed=int(missed[pair]),
            old_track=int(track_of[before[pair]]),
            new_track=int(track_of[after[pair]]),
            earlier_person=int(earlier_person[after[pair]]),
        )
        for row, kind, pair in places
    ]
    return TrackErrors(errors, people.take(np.array([place[0] for place in places], int)))


def _frames(number: int) -> str:
    return f"{number:,} {'frame' if number == 1 else 'frames'}"
