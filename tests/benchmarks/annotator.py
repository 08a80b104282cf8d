"""A scripted annotator who can see the truth. docs/annotating.md states the policy."""

from dataclasses import replace

import numpy as np

from crowdview.core.boxes import iou, share_inside
from crowdview.core.table import BoxTable
from crowdview.project import Truth, commands

WANTED, LEAST_IOU = 0.95, 0.5
_MARGIN = np.array([-3, -3, 6, 6])
STARTS = ("first", "clearest")


class Annotator:
    """`assist(truth, row)` gives the truth after each box is placed. It never sees the answer."""

    def __init__(self, labels, size, start, assist=lambda truth, row: truth):
        everyone = labels.boxes.take(labels.is_person())
        self.scored = everyone.take(~everyone.ignore)
        self.ignored = everyone.take(everyone.ignore)
        tracks = np.unique(self.scored.track).tolist()
        self.people = {track: self.scored.take(self.scored.track == track) for track in tracks}
        self.truth = Truth.of(replace(labels, boxes=BoxTable.build(), covered=None))
        self.picture, self.start, self.assist = np.array([0, 0, *size]), start, assist
        self.boxes = self.cuts = 0

    def fewest_edits(self):
        """One box for each person who cannot be left out."""
        lengths = np.sort([len(own) for own in self.people.values()])
        return int((lengths.cumsum() > (1 - WANTED) * len(self.scored)).sum())

    def work(self):
        """The number of edits. It always mends the longest wrong stretch, with no trial runs."""
        wrong = {track: self._wrong_stretches(track) for track in self.people}
        while sum(len(s) for own in wrong.values() for s in own) > (1 - WANTED) * len(self.scored):
            track = max(wrong, key=lambda track: max(map(len, wrong[track])))
            self._mend(track, max(wrong[track], key=len))
            wrong[track] = self._wrong_stretches(track)
        return self.boxes + self.cuts

    def _overlaps(self, track):
        own, drawn = self.people[track], self.truth.track(track)
        _, true, made = np.intersect1d(own.frame, drawn.frame, return_indices=True)
        overlaps = np.zeros(len(own))
        overlaps[true] = iou(own.box[true], drawn.box[made])
        return overlaps

    def _wrong_stretches(self, track):
        """Frames on which the box is missing or off, and frames with a box too many."""
        own = self.people[track]
        present = np.union1d(own.frame, self.ignored.frame[self.ignored.track == track])
        surplus = np.setdiff1d(self.truth.track(track).frame, present)
        return [
            stretch
            for frames in (own.frame[self._overlaps(track) < LEAST_IOU], surplus)
            for stretch in np.split(frames, np.flatnonzero(np.diff(frames) > 1) + 1)
        ]

    def _mend(self, track, stretch):
        own, truth = self.people[track], self.truth
        if stretch[0] not in own.frame:
            rows = truth.track(track, range(stretch[0], stretch[-1] + 1))
            self.truth, self.cuts = truth.after(commands.delete(truth, rows)), self.cuts + 1
            return
        frame = self._frame_to_draw(track, stretch)
        box, here = own.on_frame(frame).box, truth.track(track).on_frame(frame)
        if len(here):
            truth = truth.after(commands.move(truth, here, box))
        else:
            truth = truth.after(commands.add(truth, frame, box, track=track))
        self.truth = self.assist(truth, truth.track(track).on_frame(frame))
        self.boxes += 1

    def _frame_to_draw(self, track, stretch):
        own, drawn = self.people[track], self.truth.track(track).frame
        if not len(drawn):
            return own.frame[0] if self.start == "first" else self._clearest(own)
        if stretch[-1] > drawn[-1]:
            return stretch[-1]
        if stretch[0] < drawn[0]:
            return stretch[0]
        overlaps = self._overlaps(track)[np.isin(own.frame, stretch)]
        return stretch[np.argmin(overlaps + 0.01 * _off_centre(stretch))]

    def _clearest(self, own):
        """Clear of the picture's edge, least overlapped by anyone, and near the middle."""
        doubts = []
        for frame, box in zip(own.frame, own.box, strict=True):
            here = self.scored.on_frame(frame)
            covered = share_inside(box, here.box[here.track != own.track[0]]).max(initial=0)
            doubts.append(covered + (share_inside(box + _MARGIN, self.picture) < 0.999))
        return own.frame[np.argmin(doubts + 0.1 * _off_centre(own))]


def _off_centre(rows):
    return abs(np.linspace(-1, 1, len(rows)))
