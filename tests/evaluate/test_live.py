import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from crowdview.core.labels import Labels
from crowdview.core.table import BoxTable
from crowdview.evaluate import (
    NO_MATCH,
    PROTOCOLS,
    Evaluation,
    LiveScore,
    MatchOutcome,
    match_labels,
)
from tests.evaluate.cases import ELSEWHERE, at, labels, random_crowd

VERSIONS = [random_crowd(seed, frames=6, people=3, detections=4) for seed in range(3)]
TRUTHS, RUNS = ([*(pair[side].boxes for pair in VERSIONS), BoxTable.build()] for side in (0, 1))

changes = st.tuples(
    st.booleans(),
    st.lists(st.integers(1, 7), max_size=4),
    st.integers(0, len(TRUTHS) - 1),
    st.integers(0, len(RUNS) - 1),
)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@given(st.lists(changes, max_size=10))
def test_after_any_edits_the_live_score_equals_a_fresh_one(protocol, changes):
    live, state = LiveScore(protocol), {}
    for keep, frames, truth, run in changes:
        if keep:
            live.set_frames(frames, TRUTHS[truth], RUNS[run])
            state |= {n: (TRUTHS[truth].on_frame(n), RUNS[run].on_frame(n)) for n in frames}
        else:
            live.drop_frames(frames)
            state = {frame: tables for frame, tables in state.items() if frame not in frames}

    frames = np.array(sorted(state), np.int64)
    truth, detections = (
        Labels(
            BoxTable.concatenate([TRUTHS[-1], *(state[n][side] for n in frames)]), covered=frames
        )
        for side in (0, 1)
    )
    matches = match_labels(truth, detections, protocol=protocol)
    ours, fresh = live.evaluation(), Evaluation.of(matches)
    assert (ours.ap, ours.at(0.5), ours.description) == (fresh.ap, fresh.at(0.5), fresh.description)
    assert np.array_equal(ours.scores, fresh.scores)
    assert np.array_equal(ours.outcomes, fresh.outcomes)
    missed, strays = matches.truth.frame[matches.missed(0.5)], matches.false_alarms(0.5)
    counts = [np.bincount(f, minlength=8)[1:] for f in (missed, matches.detections.frame[strays])]
    assert np.array_equal(live.frame_counts().errors(0.5, 7), counts)
    for frame in range(1, 8):
        if frame in state:
            assert np.array_equal(live.matches(frame).truth_row, matches.on_frame(frame).truth_row)
        else:
            assert live.matches(frame) is None


def test_marks_at_any_cutoff():
    live = LiveScore()
    truth = labels(at(0), at(100), at(200), at(300), ignore=[0, 0, 0, 1])
    detections = labels(at(100), ELSEWHERE, at(0), at(300), score=[0.2, 0.5, 0.9, 0.9])
    live.set_frames([1], truth.boxes, detections.boxes)
    marks = live.matches(1)
    assert marks.outcome.tolist() == [
        MatchOutcome.HIT,
        MatchOutcome.FALSE_ALARM,
        MatchOutcome.HIT,
        MatchOutcome.IGNORED,
    ]
    assert marks.truth_row.tolist() == [1, NO_MATCH, 0, NO_MATCH]
    assert marks.missed(0.2).tolist() == [False, False, True, False]
    assert marks.missed(0.3).tolist() == [False, True, True, False]
    assert [marks.false_alarms(cutoff).sum() for cutoff in (0.5, 0.6)] == [1, 0]


def test_an_evaluation_is_not_changed_by_later_edits():
    live, detections = LiveScore(), labels(at(0)).boxes
    live.set_frames([1], labels(at(0)).boxes, detections)
    before = live.evaluation()
    live.set_frames([1], labels(ELSEWHERE).boxes, detections)
    assert (before.ap, live.evaluation().ap) == (1, 0)
    live.drop_frames([1])
    assert live.evaluation().ap is None
