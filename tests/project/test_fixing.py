"""Each kind of error is found, and its fix gives back the truth."""

from dataclasses import replace

import numpy as np
import pytest

from crowdview.audit.background import BackgroundCheck
from crowdview.audit.ranking import audit
from crowdview.core.boxes import iou
from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.footage import open_footage
from crowdview.project import Truth, commands
from crowdview.project.fixing import fixed, is_stale
from tests.benchmarks.planting import KINDS, plant

FRAMES = np.arange(1, 121)
RIGHT = BoxTable.build(
    np.tile(FRAMES, 2),
    [(x + pace * f, y, 14, 32) for x, pace, y in ((15, 1.2, 8), (160, -1.2, 55)) for f in FRAMES],
    track=np.repeat([1, 2], 120),
)
FOUND = Labels(replace(RIGHT, score=np.full(240, 0.9)))


@pytest.fixture(scope="module")
def background(numbered_clip):
    with open_footage(numbered_clip) as footage:
        yield BackgroundCheck(footage)


def mended(labels, background):
    truth = Truth.of(labels)
    return truth.after(fixed(truth, audit(labels, [FOUND], background)[0].fix))


def assert_right(truth, frames=FRAMES):
    tracks = [truth.track(track) for track in truth.tracks().track.tolist()]
    assert len(tracks) == 2
    for own, right in zip(sorted(tracks, key=lambda own: own.box[0, 1]), (1, 2), strict=True):
        assert own.frame.tolist() == frames.tolist()
        assert iou(own.box, RIGHT.box[RIGHT.track == right][frames - 1]).min() > 0.7


@pytest.mark.parametrize("kind", KINDS)
def test_the_first_fix_undoes_a_planted_error(kind, background):
    spoilt, planted = plant(Labels(RIGHT), [kind], (192, 96), np.random.default_rng(0))
    assert planted
    assert_right(mended(spoilt, background))


def test_a_broken_track_is_merged(background):
    broken = replace(RIGHT, track=np.where((RIGHT.track == 1) & (RIGHT.frame > 60), 3, RIGHT.track))
    assert_right(mended(Labels(broken), background))


def test_a_whole_file_is_moved_in_time_or_scaled(background):
    late = replace(RIGHT, frame=RIGHT.frame + 5).take(RIGHT.frame <= 115)
    assert_right(mended(Labels(late), background), FRAMES[:115])
    assert_right(mended(Labels(replace(RIGHT, box=RIGHT.box / 2)), background))


def test_a_fix_adds_no_box_to_frames_that_nobody_has_labelled(background):
    frames = np.r_[1:30, 40:70, 90:121]
    partly = Labels(RIGHT.take(np.isin(RIGHT.frame, frames) & (RIGHT.track == 1)), covered=frames)
    assert_right(mended(partly, background), frames)


def test_only_a_change_nearby_makes_a_finding_stale(background):
    then = Truth.of(Labels(RIGHT.take(RIGHT.track == 1)))
    finding = audit(then.labels(), [FOUND], background)[0]
    elsewhere = then.after(commands.delete(then, then.on_frame(5)))
    labelled = then.after(commands.add(then, finding.frame, finding.box))
    assert [is_stale(finding, then, now) for now in (elsewhere, labelled)] == [False, True]
