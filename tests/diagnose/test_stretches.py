import numpy as np

from crowdview.core.table import NO_TRACK, BoxTable
from crowdview.diagnose.stretches import best_score_first, longest_first

EVERY_TENTH = np.arange(10, 200, 10)


def table(*rows):
    """Rows of frame, track, height and score."""
    frame, track, height, score = np.array(rows, float).reshape(-1, 4).T
    box = np.column_stack([np.zeros((len(frame), 2)), height / 2, height])
    return BoxTable.build(frame=frame.astype(int), track=track.astype(int), box=box, score=score)


def listed(stretches):
    boxes = stretches.boxes
    return list(zip(boxes.track, boxes.frame, stretches.lengths, strict=True))


def test_a_stretch_follows_one_track_until_a_scored_frame_is_free_of_it():
    people = table(*((n, 1, 50, 0) for n in (10, 20, 30, 50)), (60, 2, 90, 0))
    assert listed(longest_first(people, EVERY_TENTH)) == [(1, 20, 3), (2, 60, 1), (1, 50, 1)]


def test_false_alarms_are_shown_at_their_surest_and_untracked_ones_stand_alone():
    loose = [(10, NO_TRACK, 50, 0.9), (20, NO_TRACK, 50, 0.1)]
    found = table(*loose, (10, 4, 50, 0.2), (20, 4, 50, 0.3), (30, 4, 50, 0.7))
    expected = [(NO_TRACK, 10, 1), (4, 30, 3), (NO_TRACK, 20, 1)]
    assert listed(best_score_first(found, EVERY_TENTH)) == expected


def test_no_errors_make_no_stretches():
    for rank in (longest_first, best_score_first):
        assert listed(rank(table(), EVERY_TENTH)) == []
