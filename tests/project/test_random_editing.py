"""Random edits, undo, redo and reopening, against a plain list of what the truth has been."""

import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from crowdview.core.errors import CrowdviewError
from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.project import commands as c
from crowdview.project.edit import RowDiff
from crowdview.project.keyframes import by_track, needed_keys, reinterpolated, track_frame_keys
from tests.project.support import (
    BOX,
    assert_same_labels,
    assert_same_truth,
    labels_of,
    project_of,
    reopened,
    walk,
)

LAST = 140


def random_edit(truth, random):
    everything, flag = truth.labels().boxes, bool(random.integers(2))
    frame, other = random.integers(1, LAST + 1, 2).tolist()
    box, span = random.uniform(5, 90, 4), range(min(frame, other), max(frame, other) + 1)
    if not len(everything):
        return c.add(truth, frame, box)
    two = everything.take(np.unique(random.integers(len(everything), size=2)))
    one, track = two.take(slice(1)), int(random.choice(two.track))
    here = int(random.choice([frame, *two.frame, *truth.labels().outside.frame[:2]]))
    edits = [
        lambda: c.add(truth, frame, box, track=random.choice([NO_TRACK, c.NEW_TRACK, track])),
        lambda: c.add(truth, [frame, other], [box, BOX], track=track, fill=flag),
        lambda: c.add_region(truth, frame, other, box),
        lambda: c.move(truth, two, two.box + box),
        lambda: c.snap(truth, one, box),
        lambda: c.delete(truth, two if flag else truth.along(one, span)),
        lambda: c.paste(truth, frame, c.copy(truth, two)),
        lambda: c.propagate(truth, two, frame),
        lambda: c.toggle_keyframe(truth, two),
        lambda: c.toggle_outside(truth, track, here),
        lambda: c.fill_gaps(truth, track, span),
        lambda: c.thin(truth, two.track, box[0] / 9),
        lambda: c.split(truth, track, here),
        lambda: c.merge(truth, two),
        lambda: c.swap(truth, two.track[0], two.track[-1], here),
        lambda: c.set_occluded(truth, truth.along(two, span), flag),
        lambda: c.set_ignore(truth, two, flag),
        lambda: c.set_region(truth, two, flag),
        lambda: c.set_class(truth, truth.along(one, span), "car" if flag else "person"),
        lambda: c.set_visibility(truth, two, 0.5 if flag else None),
        lambda: c.set_visible_box(truth, two, one.box[0] + 1 if flag else None),
        lambda: c.set_locked(truth, one, random.random() < 0.3),
        lambda: c.set_hidden(truth, one, flag),
        lambda: c.mark_checked(truth, span, flag, LAST),
        lambda: c.combine(truth, "Both", *[lambda now: random_edit(now, random)] * 2),
    ]
    return edits[random.integers(len(edits))]()


def assert_sound(truth):
    labels = truth.labels()
    rows, marks = by_track(labels.boxes), labels.outside
    tracked = np.concatenate(
        [track_frame_keys(rows)[rows.track != NO_TRACK], track_frame_keys(marks)]
    )
    assert len(np.unique(rows.id)) == len(rows)
    assert len(np.unique(marks.id)) == len(marks)
    assert len(np.unique(tracked)) == len(tracked)
    assert rows.keyframe[needed_keys(rows, 1)].all()
    np.testing.assert_allclose(reinterpolated(rows, 1, np.ones(len(rows), bool)).box, rows.box)
    assert labels.covered is None or np.isin(rows.frame, labels.covered).all()


def assert_reports_its_frames(change, before, after):
    if change.frames is not None:
        frames = np.arange(1, LAST + 1)
        changed = [
            RowDiff.between(before.labels().boxes, after.labels().boxes).frames,
            RowDiff.between(before.labels().outside, after.labels().outside).frames,
            frames[before.is_checked(frames) != after.is_checked(frames)],
        ]
        assert set(np.concatenate(changed)) <= set(change.frames)


class Editing(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        lone = BoxTable.build([3, 64], [BOX, BOX], attributes={"area": 9})
        self.project = project_of(walk(1, LAST), walk(50, 70, 2), walk(90, 99, 3), lone)
        self.truths, self.done = [self.project.truth], 0

    def arrive(self, change, done):
        assert_reports_its_frames(change, self.truths[self.done], self.project.truth)
        self.done = done

    def step(self, change):
        if change:
            self.truths[self.done + 1 :] = [self.project.truth]
            self.arrive(change, self.done + 1)
            assert_sound(self.project.truth)

    @rule(seed=st.integers(0, 2**32), count=st.integers(1, 4))
    def edit(self, seed, count):
        random = np.random.default_rng([seed, len(self.truths)])
        for _ in range(count):
            edit = None
            with suppress(CrowdviewError):
                edit = random_edit(self.project.truth, random)
            self.step(edit is not None and self.project.apply(edit))

    @rule(last=st.integers(1, LAST * 4))
    def sometimes_import(self, last):
        if last <= LAST:
            self.step(self.project.replace_truth(labels_of(walk(1, last, 5))))

    @rule(direction=st.sampled_from([-1, -1, 1]), count=st.integers(1, 3))
    def travel(self, direction, count):
        for _ in range(count):
            change = self.project.undo() if direction < 0 else self.project.redo()
            assert bool(change) == (0 <= self.done + direction < len(self.truths))
            if change:
                self.arrive(change, self.done + direction)

    @rule()
    def reopen(self):
        self.project.save_as(Path(self.folder.name, "p.crowdview"))
        self.project = reopened(self.project)

    @invariant()
    def is_as_it_was(self):
        truth, expected = self.project.truth, self.truths[self.done]
        assert_same_truth(truth, expected)
        assert_same_labels(truth.original.labels(), expected.original.labels())
        assert (self.project.edit_count, self.project.problem) == (self.done, None)

    def teardown(self):
        self.project.discard()
        self.folder.cleanup()


TestEditing = Editing.TestCase
TestEditing.settings = settings(max_examples=30, stateful_step_count=30)


def test_long_runs_of_edits_keep_tracks_sound():
    for seed in range(3):
        random = np.random.default_rng(seed)
        truth = project_of(walk(1, LAST), walk(50, 70, 2), walk(90, 99, 3)).truth
        for _ in range(120):
            with suppress(CrowdviewError):
                edit = random_edit(truth, random)
                assert_same_truth(truth.after(edit).after(edit.inverse()), truth)
                assert_sound(truth := truth.after(edit))
