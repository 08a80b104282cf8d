import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.diagnose.track_errors import TrackErrorKind, find_track_errors
from crowdview.evaluate import PROTOCOLS
from crowdview.evaluate.matching import match
from crowdview.evaluate.tracking import score_tracks


def matched(*walks):
    """For each person, the track that is on them frame by frame, or 0 for none."""
    tracks = np.array(walks).T
    frame, person = np.indices(tracks.shape).reshape(2, -1) + 1
    boxes = np.outer(person, [100, 0, 0, 0]) + np.array([0, 0, 30, 90])
    found = BoxTable.build(frame, boxes, track=tracks.ravel(), score=np.ones(len(frame)))
    truth = BoxTable.build(frame, boxes, track=person)
    return match(truth, found.take(found.track > 0), np.unique(frame), PROTOCOLS["paper"])


def test_switches_and_breaks_say_who_had_whom():
    errors = find_track_errors(matched([0, 7, 0, 0, 8, 8, 0], [8, 8, 8, 9, 9, 9, 9]), (), 0.5)
    lost, renamed, swapped = errors.errors
    assert (lost.frame, lost.title) == (3, "Track 7 loses person 1 for 2 frames")
    assert (renamed.frame, renamed.earlier_person) == (4, NO_TRACK)
    assert (swapped.frame, swapped.title) == (5, "Person 1 switches from track 7 to 8")
    assert "Track 8, which had followed person 2, has them on frame 5" in swapped.sentence
    assert errors.on_frame(4) == [renamed]
    assert errors.of_kind(TrackErrorKind.SWITCH, worst_first=True).boxes.track.tolist() == [1, 2]


@given(st.lists(st.permutations([0, 0, 1, 2, 3]), min_size=2, max_size=9))
def test_there_are_as_many_switches_as_the_score_counts(frames):
    matches = matched(*np.array(frames).T[:3])
    score, errors = score_tracks(matches, (), 0.5), find_track_errors(matches, (), 0.5)
    switches = errors and len(errors.of_kind(TrackErrorKind.SWITCH).errors)
    assert switches == (score and score.identity_switches)
