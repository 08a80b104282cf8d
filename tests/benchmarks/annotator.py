"""A scripted annotator who knows the truth. An edit is a box drawn or moved, or a track cut."""

from dataclasses import replace

import numpy as np

from crowdview.audit.evidence import Evidence
from crowdview.audit.follow import follow
from crowdview.core.boxes import iou
from crowdview.core.table import BoxTable
from crowdview.project import Truth, commands
from crowdview.project.fixing import fixed

WANTED = 0.95


def by_keyframes(labels):
    """The two ends of each track, and then keyframes where they are needed."""
    work = _Work(labels)
    for track, own in work.people.items():
        for row in sorted({0, len(own) - 1}):
            work.place(track, own.frame[row])
    return work.finish()


def by_following(labels, found, footage):
    """One box where each person is least hidden, and then the same corrections."""
    work, size = _Work(labels), (footage.width, footage.height)
    frames = np.arange(1, footage.frame_count + 1)
    known = Evidence(labels, found.boxes, frames, size)
    for track, own in work.people.items():
        visible = known.visible[known.truth.track == track]
        rest = work.truth.labels()
        work.place(track, own.frame[np.argmax(visible - 0.1 * abs(np.linspace(-1, 1, len(own))))])
        if proposal := follow(Evidence(rest, found.boxes, frames, size), work.truth.track(track)):
            work.truth = work.truth.after(fixed(work.truth, proposal.fix))
    return work.finish()


class _Work:
    def __init__(self, labels):
        people = labels.boxes.take(labels.is_person() & ~labels.boxes.ignore)
        self.people = {t: people.take(people.track == t) for t in np.unique(people.track).tolist()}
        self.truth = Truth.of(replace(labels, boxes=BoxTable.build()))
        self.edits, self.allowed = 0, (1 - WANTED) * len(people)

    def place(self, track, frame):
        self.truth, self.edits = self._placed(self.truth, track, frame), self.edits + 1

    def finish(self):
        """Always the correction that mends most boxes per edit. A box too many counts as wrong."""
        wrong = {track: len(self._wrong(self.truth, track)) for track in self.people}
        best = {track: self._best(track) for track in self.people}
        while sum(wrong.values()) > self.allowed:
            track = max(best, key=lambda track: best[track][0])
            _, steps = best[track]
            for step in steps:
                self.truth, self.edits = step(self.truth), self.edits + 1
            wrong[track], best[track] = len(self._wrong(self.truth, track)), self._best(track)
        return self.edits

    def _best(self, track):
        wrong, own = self._wrong(self.truth, track), self.people[track]
        if not len(wrong):
            return -np.inf, []
        run = max(np.split(wrong, np.flatnonzero(np.diff(wrong) > 1) + 1), key=len)
        inside, choices = np.intersect1d(run, own.frame), []

        def cut(frames):
            return lambda truth: truth.after(commands.delete(truth, truth.track(track, frames)))

        def key(frame):
            return lambda truth: self._placed(truth, track, frame)

        if len(inside):
            choices += [[key(inside[row])] for row in (0, len(inside) // 2, -1)]
        drawn = self.truth.track(track).frame
        if np.isin(run, drawn).any() and not np.isin(drawn, run).all():
            away = cut(range(run[0], run[-1] + 1))
            choices.append([away])
            if len(inside):
                choices += [[away, key(inside[row])] for row in (0, len(inside) // 2, -1)]

        def gain(steps):
            truth = self.truth
            for step in steps:
                truth = step(truth)
            return (len(wrong) - len(self._wrong(truth, track))) / len(steps)

        return max(((gain(steps), steps) for steps in choices), key=lambda choice: choice[0])

    def _placed(self, truth, track, frame):
        box, here = self.people[track].on_frame(frame).box, truth.track(track).on_frame(frame)
        if len(here):
            return truth.after(commands.move(truth, here, box))
        return truth.after(commands.add(truth, frame, box, track=track))

    def _wrong(self, truth, track):
        own, drawn = self.people[track], truth.track(track)
        shared, a, b = np.intersect1d(own.frame, drawn.frame, return_indices=True)
        right = shared[iou(own.box[a], drawn.box[b]) >= 0.5]
        return np.setdiff1d(np.union1d(own.frame, drawn.frame), right)
